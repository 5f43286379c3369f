"""A file of items is counted in items, however many rows each has."""

import pytest

from app.catalog.service import delete_item, read_item
from app.cli.summary import summary_lines
from app.core.values import WriteCounts
from app.imports.options import ImportOptions
from tests.app.imports.support import import_items, quiet

SIZES = "item,title,subtitle\nshirt,Shirt,S\nsock,Sock,S\nshirt,,M\nsock,,L\n"


@pytest.fixture
def load(database, saved):
    def run(content):
        dry, real = (
            import_items(database, saved(content), ImportOptions(dry_run=each), quiet)
            for each in (True, False)
        )
        assert dry.model_dump(exclude={"dry_run", "number"}) == real.model_dump(exclude={"dry_run", "number"})
        return real

    return run


@pytest.mark.parametrize("size", [1, 1_000])
def test_two_products_in_four_rows_are_two_added_and_then_two_unchanged(load, database, monkeypatch, size):
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", size)
    first = load(SIZES)
    assert (first.rows, first.items, first.counts) == (4, 2, WriteCounts(added=2))
    assert "2 items in 4 rows: 2 added, 0 updated, 0 unchanged, 0 stale." in summary_lines(first, None)
    assert load(SIZES).counts == WriteCounts(unchanged=2)
    with database.read() as connection:
        shirt = read_item(connection, "shirt")
    assert (shirt.title, shirt.subtitle) == ("Shirt", "M")


def test_an_item_that_was_deleted_is_said_to_be_so(load, database):
    load(SIZES)
    with database.write() as connection:
        delete_item(connection, "sock")
    summary = load(SIZES)
    assert (summary.counts, summary.deleted_earlier) == (WriteCounts(unchanged=1, stale=1), 1)
    said = "\n".join(summary_lines(summary, None))
    assert "1 unchanged, 1 left out as deleted earlier, 0 stale." in said
    assert "deleted, such as 'sock'" in said
    again = load("item,title,deleted\nsock,,YES\nsock,Sock,no\n")
    assert (again.counts, again.deleted_earlier) == (WriteCounts(unchanged=1), 0)
