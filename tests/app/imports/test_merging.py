import random

import pytest
import sqlalchemy as sa

from app.catalog.service import delete_item
from app.catalog.tables import items
from app.core.errors import Conflict
from app.core.values import WriteCounts
from app.imports import staging
from app.imports.options import ImportOptions
from app.imports.tables import import_chunks, imports
from app.ratings.service import RatingRow, write_ratings
from app.ratings.tables import ratings
from app.users.service import erase_user
from tests.app.imports.support import import_items, import_ratings, quiet, rows_of, state_of
from tests.app.support import write_csv

HEADER = ("user", "item", "rating", "timestamp")
SECONDS = 1_700_000_000
IDS = ["\\N", "\\.", "a\\", 'q"', "É", "z", "\U0001f600", "\uffee", "a b", "a", "NULL", "7"]


def ratings_of(database):
    return [(*row, source or "volunteered") for *row, source in rows_of(database, ratings)]


@pytest.mark.parametrize("size", [1, 7, 1_000])
def test_an_import_and_its_preview_equal_the_same_writes_through_the_api(
    database, tmp_path, monkeypatch, size
):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", size)
    draw = random.Random(size)
    times = [None, SECONDS, SECONDS + 1, SECONDS + 2]
    rows = [
        (draw.choice(IDS[:7]), draw.choice(IDS), draw.randint(1, 3), draw.choice(times)) for _ in range(180)
    ]
    new_pairs = list({row[:2]: row for row in rows[:40]}.values())
    # The last file is so sparse that its pairs are looked up one by one.
    files = [
        new_pairs,
        new_pairs,
        rows,
        [min(rows, key=str), max(rows, key=str), ("\U0001f601", "z", 2, None)],
    ]
    counts = []
    for number, part in enumerate(files):
        path = write_csv(tmp_path / f"{number}.csv", part, HEADER)
        before = state_of(database)
        previewed = import_ratings(database, path, ImportOptions(scale="1:5:1", dry_run=True), quiet).counts
        assert state_of(database) == before
        counts.append(import_ratings(database, path, ImportOptions(scale="1:5:1"), quiet).counts)
        assert previewed == counts[-1]
    imported = ratings_of(database)
    assert [row[0] for row in rows_of(database, items)] == sorted(IDS)

    with database.write() as connection:
        for user in {row[0] for row in imported}:
            erase_user(connection, user)
        for part, expected in zip(files, counts, strict=True):
            writes = [RatingRow(*row[:3], row[3] and row[3] * 1_000_000) for row in part]
            assert write_ratings(connection, writes) == expected
    assert ratings_of(database) == imported
    assert min(counts[2].added, counts[2].updated, counts[2].unchanged, counts[2].stale) > 0


def test_a_write_between_chunks_meets_the_write_order(database, tmp_path, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)
    path = write_csv(tmp_path / "r.csv", [(user, item, 3, SECONDS) for user in "uv" for item in "ab"], HEADER)

    def write_once(step, done):
        if (step, done) == ("Storing", 0.5):
            with database.write() as connection:
                write_ratings(connection, [RatingRow("v", "a", 5, (SECONDS + 1) * 1_000_000)])

    summary = import_ratings(database, path, ImportOptions(scale="1:5:1"), write_once)
    assert summary.counts == WriteCounts(added=3, stale=1)
    assert [row[2] for row in rows_of(database, ratings)] == [3, 3, 5, 3]


def test_an_item_that_ratings_add_can_be_searched_for(client, database, tmp_path):
    path = write_csv(tmp_path / "r.csv", [("u", "Éclair", 1), ("u", "b", 5)])
    import_ratings(database, path, ImportOptions(), quiet)
    assert [item["item"] for item in client.get("/v1/items?q=eclair").json()["items"]] == ["Éclair"]


@pytest.mark.parametrize("size", [2, 1_000])
def test_the_preview_of_items_equals_their_import(database, tmp_path, monkeypatch, size):
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", size)
    header = ("item", "title", "deleted")
    first = write_csv(tmp_path / "first.csv", [(item, "Old", "false") for item in "abcd"], header)
    import_items(database, first, ImportOptions(), quiet)
    with database.write() as connection:
        delete_item(connection, "d")
    rows = [
        ("a", "Old", "false"),
        ("b", "New", "false"),
        ("c", "", "true"),
        ("d", "Back", "false"),
        ("e", "New", "false"),
        ("f", "", "true"),
        ("b", "New", "false"),
        ("c", "Back", "false"),
        ("d", "", "true"),
    ]
    path = write_csv(tmp_path / "second.csv", rows, header)
    for dry_run in (True, False):
        counts = import_items(database, path, ImportOptions(dry_run=dry_run), quiet).counts
        assert counts == WriteCounts(added=1, updated=1, unchanged=2, deleted=2)
    with database.read() as connection:
        assert set(connection.scalars(sa.select(items.c.id).where(items.c.deleted))) == set("cdf")


@pytest.mark.parametrize("moment", ["Staging", "Storing"])
def test_a_user_erased_during_an_import_stays_erased(database, tmp_path, monkeypatch, moment):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)
    path = write_csv(
        tmp_path / "r.csv", [(user, item, 3, SECONDS) for user in "uv" for item in "abc"], HEADER
    )

    def erase_once(step, done):
        if (step, done) == (moment, 1 / 3):
            with database.write() as connection:
                erase_user(connection, "v")

    assert import_ratings(database, path, ImportOptions(scale="1:5:1"), erase_once).counts == WriteCounts(
        added=3, stale=3
    )
    assert {row[0] for row in rows_of(database, ratings)} == {"u"}


@pytest.mark.parametrize(
    ("title", "deleted"), [("t" * 1_900, "false"), ("", "true")], ids=["long", "deleted"]
)
def test_costly_items_are_merged_in_smaller_chunks(database, tmp_path, title, deleted):
    rows = [(f"i{number}", title, deleted) for number in range(300)]
    path = write_csv(tmp_path / "i.csv", rows, ("item", "title", "deleted"))
    counts = import_items(database, path, ImportOptions(), quiet).counts
    with database.read() as connection:
        assert connection.scalar(sa.select(imports.c.chunks)) > 1
    assert counts.added + counts.deleted == len(rows)


def chunks_of_last_import(database):
    with database.read() as connection:
        return connection.scalar(sa.select(imports.c.chunks).order_by(imports.c.id.desc()))


def heavy_items(count):
    """Two of them fit in a chunk."""
    categories = "|".join(f"{number:0200}" for number in range(1_000))
    return [(f"i{number}", categories) for number in range(count)]


@pytest.mark.parametrize(("column", "cell"), [("title", "New"), ("categories", ""), ("deleted", "true")])
def test_short_rows_for_large_items_are_merged_in_small_chunks(database, tmp_path, monkeypatch, column, cell):
    heavy = write_csv(tmp_path / "heavy.csv", heavy_items(6), ("item", "categories"))
    import_items(database, heavy, ImportOptions(), quiet)
    assert chunks_of_last_import(database) == 3
    pauses = []
    monkeypatch.setattr(staging, "let_writers_in", pauses.append)
    short = write_csv(tmp_path / "short.csv", [(f"i{number}", cell) for number in range(6)], ("item", column))
    counts = import_items(database, short, ImportOptions(), quiet).counts
    assert (chunks_of_last_import(database), len(pauses), counts.updated + counts.deleted) == (3, 3, 6)


def test_an_item_is_written_once_as_its_last_row_leaves_it(database, tmp_path, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", 6)
    rows = heavy_items(6) + [(f"i{number}", "Drama") for number in range(6)]
    path = write_csv(tmp_path / "i.csv", rows, ("item", "categories"))
    assert import_items(database, path, ImportOptions(), quiet).counts == WriteCounts(added=6)
    assert chunks_of_last_import(database) == 1


def test_ratings_with_long_ids_are_merged_in_smaller_chunks(database, tmp_path):
    rows = [(f"{n // 50:u>250}", f"{n % 50:i>250}", 1 + n % 5) for n in range(5_000)]
    path = write_csv(tmp_path / "r.csv", rows)
    assert import_ratings(database, path, ImportOptions(), quiet).counts == WriteCounts(added=len(rows))
    assert chunks_of_last_import(database) == 2
    assert [row[:3] for row in rows_of(database, ratings)] == sorted(rows)


def test_an_abandoned_import_with_an_erased_user_is_soon_discarded_in_parts(database, tmp_path, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 1)
    monkeypatch.setattr(staging, "_CHUNKS_PER_DELETE", 2)
    monkeypatch.setattr(staging, "_ABANDONED_WITH_ERASURES_AFTER_SECONDS", 0)
    left = []
    monkeypatch.setattr(
        staging, "let_writers_in", lambda _: left.append(len(rows_of(database, import_chunks)))
    )

    def stand_still(step, done):
        staging.discard_abandoned(database)
        if (step, done) == ("Staging", 1):
            with database.write() as connection:
                erase_user(connection, "u")
            staging.discard_abandoned(database)

    path = write_csv(tmp_path / "r.csv", [("u", f"i{rating}", rating) for rating in range(1, 6)])
    with pytest.raises(Conflict, match="discarded"):
        import_ratings(database, path, ImportOptions(), stand_still)
    assert (left, rows_of(database, imports), rows_of(database, ratings)) == ([3, 1], [], [])
