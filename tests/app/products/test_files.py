"""The fields of products in imports and exports."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.events.tables import event_types, events
from app.exports.service import export
from app.imports.formats import BadRow
from app.imports.options import ImportOptions
from tests.app.imports.support import import_events, import_items, quiet
from tests.app.products.conftest import event

PLACES = items.c["id", "group", "series", "volume"]


def rows_of(database, columns):
    with database.read() as connection:
        return sorted(map(tuple, connection.execute(sa.select(*columns))), key=str)


@pytest.fixture
def load(database, tmp_path):
    def load(importer, text, **options):
        (path := tmp_path / "file.csv").write_text(text)
        return importer(database, path, ImportOptions(**options), quiet)

    return load


def test_columns_fill_the_fields_only_if_they_are_chosen(database, load):
    summary = load(import_items, "sku,title,Group,volume\nmilk,Milk,Dairy,500 ml\n", attributes="volume")
    assert rows_of(database, [*PLACES, items.c.attributes]) == [
        ("milk", None, None, None, {"volume": "500 ml"})
    ]
    assert any("--columns group=group" in each for each in summary.assumptions)

    text = "sku;Parent;Saga;No\na;7;Dune;2,5\nb;0;NaN;N/A\nc;;Dune; 0\nc;7;;\n"
    summary = load(import_items, text, columns="group=Parent,series=Saga,volume=No")
    assert rows_of(database, PLACES)[:3] == [
        ("a", "7", "Dune", 2.5),
        ("b", None, None, None),
        ("c", "7", "Dune", 0),
    ]
    assert "The group '0' was taken for none." in summary.assumptions


@pytest.mark.parametrize("volume", ["III", "500 ml", '"1,000"', "inf", "1e999"])
def test_a_volume_that_is_no_number_is_a_bad_row(load, volume):
    with pytest.raises(BadRow, match=r"(?i)line 3.*volume"):
        load(import_items, f"item,title,no\na,A,1\nb,B,{volume}\n", columns="volume=no")


def test_orders_are_found_by_their_heading(database, load):
    text = "Invoice No,Customer,SKU,Date\n17,ann,a,2025-01-31\n0,ann,b,2025-01-31\n5.4E+11,bob,a,2025-01-31\n"
    for _ in ("into an empty log", "and beside stored events"):
        summary = load(import_events, text, type="purchase")
        text += "18,ann,c,2025-01-31\n"
    assert rows_of(database, events.c["user_id", "item_id", "order_id"]) == [
        ("ann", "a", "17"), ("ann", "b", None), ("ann", "c", "18"), ("bob", "a", None)
    ]  # fmt: skip
    assert any("taken for none" in each for each in summary.assumptions)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_fields_survive_export_and_import(store, tmp_path, migrated_file, suffix):
    store.stock(
        {"a": {"group": "=1,2", "series": "NA", "volume": -0.5}, "b": {"group": "0"}, "c": {"volume": 1e-7}}
    )
    store.define("sale", role="purchase")
    store.define("order", role=None, meaning="dislike")
    store.send(
        [
            event("ann", "a", 0, "sale", order="0"),
            event("ann", "b", 1, "order", order="+1"),
            event("ann", "a", 2, "refund"),
        ]
    )
    (path := tmp_path / "copy.db").write_bytes(migrated_file.read_bytes())
    with closing(Database(f"sqlite:///{path}")) as copy:
        for kind, importer in (("items", import_items), ("events", import_events)):
            export(store.database, kind, file := tmp_path / f"{kind}.{suffix}", lambda _: None)
            importer(copy, file, ImportOptions(), quiet)
        for columns in (
            PLACES,
            events.c["item_id", "type", "order_id"],
            event_types.c["type", "meaning", "role"],
        ):
            assert rows_of(copy, columns) == rows_of(store.database, columns)
