import gzip
import random

import pytest

from app.catalog.service import delete_item, read_item
from app.core.errors import NotFound, ScaleConflict
from app.core.values import WriteCounts
from app.imports import staging
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from app.imports.staging import finish_imports
from app.imports.tables import import_chunks, imports
from app.ratings.rescaling import set_scale
from app.ratings.service import RatingRow, write_ratings
from app.users.service import erase_user
from models.data.scale import Scale
from tests.app.imports import support
from tests.app.imports.support import interrupt_at, quiet, rows_of, state_of

STARS = Scale(1, 5, 1)
HEADER = "user,item,rating,timestamp\n"
SIX_ROWS = HEADER + "".join(f"u{n},a,{min(n, 5)},\n" for n in range(1, 7))


def import_ratings(database, path, scale, progress):
    return support.import_ratings(database, path, ImportOptions(scale=scale and str(scale)), progress)


def import_items(database, path, progress):
    return support.import_items(database, path, ImportOptions(), progress)


@pytest.fixture
def file(tmp_path):
    def write(content, name="in [1]*.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)


def test_ids_stay_text_and_times_become_microseconds(database, file):
    text = (
        "\ufeffRating,note,item,user,timestamp\r\n"
        "0.5,x,007,NA,1\n"
        '5,,7,"a,""b""\\",1970-01-01T02:00:02.5+02:00\r\n'
        "\n"
        "3,,1e5,名/ x,\n"
        "3,,null,NA,1.25\n"
    )
    summary = import_ratings(database, file(gzip.compress(text.encode()), "r.csv.gz"), None, quiet)
    assert [row[:4] for row in rows_of(database)] == [
        ("NA", "007", 0.5, 1_000_000),
        ("NA", "null", 3, 1_250_000),
        ('a,"b"\\', "7", 5, 2_500_000),
        ("名/ x", "1e5", 3, None),
    ]
    assert (summary.scale.inferred, summary.ignored_columns) == (True, ["note"])
    assert state_of(database).scale == Scale(0.5, 5, 0.5)
    with database.read() as connection:
        assert read_item(connection, "007").title is None


def test_a_second_import_changes_nothing(database, file):
    assert import_ratings(database, file(SIX_ROWS), None, quiet).counts == WriteCounts(added=6)
    before = state_of(database)
    assert import_ratings(database, file(SIX_ROWS), None, quiet).counts == WriteCounts(unchanged=6)
    assert state_of(database) == before


def test_an_import_equals_the_same_writes_through_the_api(database, file, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 7)
    draw = random.Random(0)
    rows = [
        (f"u{draw.randrange(5)}", f"i{draw.randrange(8)}", draw.randint(1, 5), draw.choice([None, 1, 2, 3]))
        for _ in range(120)
    ]
    counts = WriteCounts()
    for half in (rows[:40], rows[40:]):
        text = HEADER + "".join(f"{user},{item},{rating},{time or ''}\n" for user, item, rating, time in half)
        counts += import_ratings(database, file(text), STARS, quiet).counts
    imported = rows_of(database)
    with database.write() as connection:
        for user in {row[0] for row in rows}:
            erase_user(connection, user)
        writes = [RatingRow(*row[:3], row[3] and row[3] * 1_000_000) for row in rows]
        assert write_ratings(connection, writes) == counts
    assert rows_of(database) == imported
    assert min(counts.added, counts.updated, counts.unchanged, counts.stale) > 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b",a,3,,", "cannot be empty"),
        (b"u,..,3,,", "cannot be '.'"),
        (b"u,a\1,3,,", "control characters"),
        (b"u" * 257 + b",a,3,,", "at most 256"),
        (b"u,a,,,", "not a number"),
        (b"u,a,nan,,", "not a number"),
        (b"u,a,1e999,,", "not a number"),
        (b"u,a,0_3,,", "not a number"),
        (b"u,a,3.5,,", "--scale"),
        (b"u,a,3,-99999999999,", "neither a count"),
        (b"u,a,3,soon,", "neither a count"),
        (b"u,a,3,2025-02-30,", "neither a count"),
        (b"u,a", "fewer fields"),
        (b"u,a,3,,,x", "more fields"),
        (b'u,"a,3,,', "quote"),
        (b"u,\xff,3,,", "--encoding"),
        pytest.param(b"u," + b"a" * 2_100_000 + b",3,,", "longer than", id="long"),
    ],
)
def test_the_first_bad_row_is_named_and_nothing_is_stored(database, file, row, reason):
    text = b'user,item,rating,timestamp,note\nu,a,3,,"two\nlines"\n\n' + row + b"\nu,b,bad,,\n"
    with pytest.raises(BadFile, match=f"Line 5: .*{reason}"):
        import_ratings(database, file(text), STARS, quiet)
    assert (rows_of(database), state_of(database).scale) == ([], None)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("content", "name", "reason"),
    [
        ("", "r.csv", "empty"),
        (HEADER, "r.csv", "no rows"),
        ("user,item\n4,5\n", "r.csv", "to hold the rating"),
        ("user,item,rating,Rating\nu,a,1,2\n", "r.csv", "Both"),
        (gzip.compress(SIX_ROWS.encode(), mtime=0)[:-12], "r.gz", "Cannot read"),
        (gzip.compress(SIX_ROWS.encode(), mtime=0)[:-8] + bytes(8), "r.gz", "CRC"),
    ],
)
def test_an_unusable_file_is_refused(database, file, content, name, reason):
    with pytest.raises(BadFile, match=reason):
        import_ratings(database, file(content, name), None, quiet)


def test_the_scale_changes_only_when_given_and_must_hold_what_is_stored(database, file):
    import_ratings(database, file(SIX_ROWS), None, quiet)
    seven = file(HEADER + "v,a,7,\n")
    with pytest.raises(BadFile, match="--scale"):
        import_ratings(database, seven, None, quiet)
    with pytest.raises(ScaleConflict):
        import_ratings(database, seven, Scale(5, 10, 1), quiet)
    assert (len(rows_of(database)), rows_of(database, import_chunks)) == (6, [])
    import_ratings(database, seven, Scale(1, 10, 1), quiet)
    assert (len(rows_of(database)), state_of(database).scale) == (7, Scale(1, 10, 1))


def test_an_import_killed_while_staging_stores_nothing(database, file, small_chunks, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(imports, "delete", lambda: imports.select())  # a killed process tidies nothing
        import_ratings(database, file(SIX_ROWS), None, interrupt_at("Staging"))
    finish_imports(database, quiet)
    assert (rows_of(database), state_of(database).scale) == ([], None)
    assert len(rows_of(database, import_chunks)) == 1
    monkeypatch.setattr(staging, "_ABANDONED_AFTER_SECONDS", 0)
    finish_imports(database, quiet)
    assert rows_of(database, import_chunks) == []


def test_an_import_killed_while_merging_is_finished_later(database, file, small_chunks):
    with pytest.raises(KeyboardInterrupt):
        import_ratings(database, file(SIX_ROWS), None, interrupt_at("Storing"))
    finish_imports(database, quiet, idle_seconds=3_600)
    assert len(rows_of(database)) == 2
    finish_imports(database, quiet)
    assert (len(rows_of(database)), rows_of(database, import_chunks)) == (6, [])


def test_counts_are_whole_when_another_process_takes_over(database, file, small_chunks):
    def take_over(step, done):
        if step == "Storing":
            finish_imports(database, quiet)

    assert import_ratings(database, file(SIX_ROWS), None, take_over).counts == WriteCounts(added=6)


@pytest.mark.parametrize(
    ("before", "narrower", "wider"),
    [
        (STARS, Scale(1, 2, 1), Scale(0, 10, 1)),
        (Scale(1, 5, 0.5), STARS, Scale(1, 5, None)),
        (Scale(1, 5, None), Scale(0, 10, 0.1), Scale(0, 5, None)),
    ],
)
def test_the_scale_can_only_widen_during_a_merge(database, file, small_chunks, before, narrower, wider):
    with pytest.raises(KeyboardInterrupt):
        import_ratings(database, file(SIX_ROWS), before, interrupt_at("Storing"))
    with pytest.raises(ScaleConflict, match="still storing"), database.write() as connection:
        set_scale(connection, narrower)
    with database.write() as connection:
        set_scale(connection, wider)
    finish_imports(database, quiet)
    assert [row[2] for row in rows_of(database)] == [1, 2, 3, 4, 5, 5]
    with database.write() as connection:
        set_scale(connection, STARS)
    assert state_of(database).scale == STARS


def test_items_keep_the_fields_that_a_file_leaves_out_and_stay_deleted(database, file):
    import_items(
        database, file('item,title,categories,hidden\n007,"Salt, Road",A| B,true\nb,Gone,,\n'), quiet
    )
    with database.write() as connection:
        delete_item(connection, "b")
    summary = import_items(database, file("item,subtitle\n007,2019\nb,2020\n"), quiet)
    assert summary.counts == WriteCounts(updated=1, stale=1)
    with database.read() as connection:
        item = read_item(connection, "007")
    assert (item.title, item.subtitle, item.categories, item.hidden) == (
        "Salt, Road",
        "2019",
        ["A", "B"],
        True,
    )


def test_a_bad_item_in_a_late_chunk_stores_nothing(database, file, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", 1)
    with pytest.raises(BadFile, match="Line 3: in the column hidden"):
        import_items(database, file("item,hidden\na,0\nb,perhaps\n"), quiet)
    assert rows_of(database, import_chunks) == []
    with database.read() as connection, pytest.raises(NotFound):
        read_item(connection, "a")
