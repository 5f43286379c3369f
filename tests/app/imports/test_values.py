"""Cells as shops and spreadsheets really write them."""

from datetime import datetime

import pytest
from pydantic import ValidationError

from app.catalog.service import read_item
from app.cli.main import run as cli
from app.core.values import WriteCounts, to_microseconds
from app.imports.formats import BadFile
from app.imports.kinds import ratings
from app.imports.options import ImportOptions
from tests.app.imports import support
from tests.app.imports.test_ambiguity import with_ratings, with_times

NOON = to_microseconds(datetime.fromisoformat("2025-07-01T12:00Z"))
VARIANTS = """item,title,categories,image,hidden
pot,Tea pot,Clay|Tea,,true
tray,Tray,,,
pot,,,https://example.org/pot.png,
tray,Oak tray,,,
pot,,,,
"""


def run(importer, database, path, **flags):
    return importer(database, path, ImportOptions(**flags), lambda step, done: None)


@pytest.mark.parametrize("chunk", [1, 2, 100])
def test_an_empty_cell_does_not_clear_what_another_row_gave(database, saved, monkeypatch, chunk):
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", chunk)
    run(support.import_items, database, saved("item,title,categories\ntray,Old,Wood\n"))
    foreseen = run(support.import_items, database, saved(VARIANTS), dry_run=True)
    summary = run(support.import_items, database, saved(VARIANTS))
    assert summary.counts == foreseen.counts == WriteCounts(added=1, updated=1)
    with database.read() as connection:
        pot, tray = read_item(connection, "pot"), read_item(connection, "tray")
    assert (pot.title, pot.categories, pot.hidden) == ("Tea pot", ["Clay", "Tea"], True)
    assert pot.image_url == "https://example.org/pot.png"
    assert (tray.title, tray.categories) == ("Oak tray", [])


def test_a_bad_row_lends_nothing_to_its_item(read_items):
    rows = read_items("item,title,hidden\npot,Good,\npot,Bad,perhaps\npot,,\n", skip_bad_rows=True)
    assert [row["title"] for row in rows] == ["Good"]


@pytest.mark.parametrize(
    "cell",
    [
        "{0}",
        "{0}, {1}",
        "{0},{1},{1}",
        "{0}|{1}",
        "{0}; {1}",
        "{0}\n{1}",
        '["{0}", "{1}"]',
        "['{0}']",
        "{{{0},{1}}}",
        '[{{"src": "{0}"}}]',
    ],
)
def test_the_first_of_several_images_is_taken(read_items, cell):
    first = "https://example.org/w_90,h_90/https://example.org/1.png"
    text = cell.format(first, "http://example.org/2.png").replace('"', '""')
    rows = read_items(f'item,title,image\na,A,"{text}"\nb,B,[]\n')
    assert [row["image_url"] for row in rows] == [first, None]


@pytest.mark.parametrize("rounded", ["4.00638E+12", "4,00638E+12", "4E+12", "1.2345678901234568e+17"])
def test_an_id_that_a_spreadsheet_rounded_is_a_bad_row(read_ratings, read_items, rounded):
    ratings = f"user;item;rating\n1e5;0E8;1\nu;{rounded};2\n{rounded};a;3\n"
    items = f"item;title\n1e5;A\n{rounded};B\n0E8;C\n"
    for read, content in ((read_ratings, ratings), (read_items, items)):
        with pytest.raises(BadFile, match=r"Line 3: .*rounded.*--keep-rounded-ids"):
            read(content)
        assert len(read(content, keep_rounded_ids=True)) == 3
    assert read_ratings(ratings, skip_bad_rows=True) == [("1e5", "0E8", 1, None)]
    assert "kept as written" not in read_ratings.notes
    assert [row["item"] for row in read_items(items, skip_bad_rows=True)] == ["1e5", "0E8"]


def test_words_are_given_their_values(read_ratings):
    content = with_ratings("Great", "poor", "so, so", "★★", 4, "unseen")
    with pytest.raises(BadFile, match=r"Line 2: .*--rating-words"):
        read_ratings(content)
    words = 'great=5, POOR = 1,"so, so=2.5",★★=2'
    with pytest.raises(BadFile, match="Line 7: the rating 'unseen'"):
        read_ratings(content, rating_words=words)
    rows = read_ratings(content, rating_words=words, not_rated=["unseen"])
    assert [row[2] for row in rows] == [5, 1, 2.5, 2, 4]


@pytest.mark.parametrize("words", ["up", "up=high", "=1", "up=nan", "up=1,UP=0", "up=0,5", "u\0p=1"])
def test_words_without_one_value_each_are_refused(words):
    with pytest.raises(ValidationError, match="rating_words"):
        ImportOptions(rating_words=words)
    assert ImportOptions(rating_words="up=1").word_values == {"up": 1}


def test_an_inferred_scale_holds_words_that_no_row_has(database, saved):
    summary = run(
        support.import_ratings, database, saved(with_ratings("up", "up")), rating_words="up=1,down=0"
    )
    assert (summary.scale.min, summary.scale.max) == (0, 1)
    assert [bar.count for bar in summary.histogram] == [0, 2]


@pytest.mark.parametrize("values", [(31, 840, 1502), range(1, 400), (1971, 1988), (-500, -300, 400)])
def test_no_scale_is_inferred_from_ids_or_years(read_ratings, values):
    with pytest.raises(BadFile, match=r"no usual scale.*--columns.*--scale") as caught:
        read_ratings(with_ratings(*values), skip_bad_rows=True)
    assert caught.value.headings == ["user", "item", "rating"]
    assert len(read_ratings(with_ratings(*values), scale="-2000:2000")) == len(values)


@pytest.mark.parametrize(
    "text",
    [
        "2025-07-01 12:00 BST",
        "2025-07-01T12:00:00 ist",
        "2025/07/01 12:00:00.5 CST",
        "2025-07-01 1:00 PM EST",
        "21.07.2025 12:00 CEST",
        "Tue Jul 01 12:00:00 PDT 2025",
    ],
)
def test_an_abbreviated_zone_is_a_bad_row(read_ratings, text):
    with pytest.raises(BadFile, match=r"Line 3: .*write an offset"):
        read_ratings(with_times("2025-07-01", text))


def test_zones_that_mean_one_thing_are_read(read_ratings):
    texts = [
        "2025-07-01 14:00:00 Europe/Amsterdam",
        "2025/07/01 12:00",
        "2025-07-01 12:00 UTC",
        "2025-07-01 12:00 gmt",
        "2025-07-01 12:00 PM UTC",
        "2025-07-01 14:00:00 GMT+2",
        "2025-07-01T07:00:00-05:00",
        "2025-07-01t12:00:00z",
        "01.07.2025 12:00 UTC",
        "Tue, 01 Jul 2025 12:00:00 GMT",
        "Tue Jul 01 12:00:00 UTC 2025",
    ]
    assert [row[3] for row in read_ratings(with_times(*texts))] == [NOON] * len(texts)


def test_times_in_the_future_get_a_note(read_ratings):
    assert len(read_ratings(with_times("2025-07-01", "2999-01-01", "2999-01-02"))) == 3
    assert "2999-01-01 on line 3 lies in the future, as does one more" in read_ratings.notes
    read_ratings(with_times("2025-07-01"))
    assert "future" not in read_ratings.notes


@pytest.mark.parametrize("mark", "/.")
@pytest.mark.parametrize("days", [12, 28])
def test_a_stray_date_does_not_turn_the_others(read_ratings, mark, days):
    dates = [f"{n % days + 1:02}/07/2025 12:00" for n in range(200)]
    content = with_times(*dates, "01/13/2025").replace("/", mark)
    with pytest.raises(BadFile, match=r"Line 202: .*is month-first, but .*--date-order"):
        read_ratings(content)
    rows = read_ratings(content, date_order="day-first", skip_bad_rows=True)
    assert (len(rows), rows[0][3]) == (200, NOON)


def test_the_first_thirteen_days_of_a_month_settle_the_order(read_ratings):
    assert read_ratings(with_times(*(f"07/{n % 13 + 1}/2025 12:00" for n in range(200))))[0][3] == NOON


def test_a_rating_that_the_checks_lose_fails_the_import(read_ratings, monkeypatch):
    monkeypatch.setattr(ratings, "_PARSE", ratings._PARSE + " WHERE line <> 3")
    with pytest.raises(BadFile, match="5 were read, but 2 are good, 1 bad and 1 left out"):
        read_ratings(with_ratings(1, 2, 3, "x", "?"), not_rated=["?"], skip_bad_rows=True)


def test_an_item_that_the_checks_lose_fails_the_import(read_items, monkeypatch):
    def lose_one(table):
        table.scratch.execute("DELETE FROM cells WHERE line = 2")
        return "|"

    monkeypatch.setattr("app.imports.kinds.items._category_separator", lose_one)
    with pytest.raises(BadFile, match="3 were read, but 1 are good, 1 bad"):
        read_items("item,title\na,A\nb,B\n,C\n", skip_bad_rows=True)


def test_the_command_takes_words_and_rounded_ids(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("FORETASTE_TEST_POSTGRES_URL", raising=False)
    monkeypatch.setenv("FORETASTE_DATABASE_URL", f"sqlite:///{tmp_path / 'values.db'}")
    (tmp_path / "r.csv").write_text("user,item,rating\nu,4E+12,up\nu,b,down\n")
    (tmp_path / "i.csv").write_text("item,title\n4E+12,Pot\n4E+12,\nb,Cup\n")
    words = ["--rating-words", "up=1,down=0"]
    assert cli(["import", "ratings", str(tmp_path / "r.csv"), *words, "--keep-rounded-ids"]) == 0
    assert cli(["import", "items", str(tmp_path / "i.csv"), "--keep-rounded-ids"]) == 0
    printed = capsys.readouterr().out
    assert "2 ratings of 2 items by 1 user:" in printed
    assert "2 items in 3 rows" in printed
