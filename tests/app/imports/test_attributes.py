"""Descriptions and attributes in files of items."""

import csv
import io
import json

import duckdb
import openpyxl
import pytest

from app.catalog.schemas import ItemWrite
from app.catalog.service import read_item, write_items
from app.cli.summary import summary_lines
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from tests.app.imports.support import import_items

SHOP = """Handle,Title,Body (HTML),Vendor,Colour,Size,Variant Price,Variant Inventory Qty,Status,Sold out
tee,Tee,<p>Soft &amp; <b>light</b></p><p>Cotton</p>,Acme,Red,38,12.00 USD,2,out of stock,yes
tee,,,,Blue,40,9.50 USD,2,in stock,no
tee,,,,Blue,42,11.00 USD,-5,out of stock,yes
mug,Mug,,Pots,White,2,$4,0,out of stock,yes
"""


@pytest.fixture
def load(database, saved):
    """Imports a file, and checks that a dry run foretold its counts."""

    def run(content, **flags):
        dry, real = (
            import_items(database, saved(content), ImportOptions(dry_run=dry_run, **flags), lambda *_: None)
            for dry_run in (True, False)
        )
        assert dry.counts == real.counts
        return real

    return run


def stored(database, item):
    with database.read() as connection:
        return read_item(connection, item)


def exactly(value):
    return json.dumps(value, sort_keys=True)  # to Python, true is 1


def test_each_column_gets_a_type_or_a_reason(load, database):
    columns = {
        "usd": (["9.50 USD", "$1,299.00"], [9.5, 1299], "is in USD"),
        "eur": (["9,50 €", "1.299 EUR"], [9.5, 1299], "decimal comma"),
        "dollars": (["$1,299", "-$5"], [1299, -5], "is in $"),
        "year": (["2008.0", "-750"], [2008, -750], None),
        "mean": (["4.125", "3"], [4.125, 3], None),
        "pages": (["N/A", "1 200"], [None, 1200], "an empty cell"),
        "state": (["In Stock", "out_of_stock"], [True, False], None),
        "gift": (["Yes", "0"], [True, False], None),
        "inStock": (["1", "0"], [True, False], None),
        "quantity": (["1", "0"], [1, 0], None),
        "Bestand": (["1", "0"], [1, 0], "read as numbers"),
        "moods": (['["a, b", 2]', "[]"], [["a, b", "2"], []], None),
        "blurbs": (["x" * 2_001, ""], ["x" * 2_000, None], None),
        "mixed": (["$5", "5 €"], None, "mixes currencies"),
        "stray": (["5", "call us"], None, "'call us' is not a number"),
        "maybe": (["yes", "soon"], None, "'soon' is not a boolean"),
        "both": (["9.50", "9,50"], [9.5, 9.5], None),
        "weight": (["200 g", "1 kg"], None, "has a unit"),
        "agent": (["007", "8"], None, "looks like an id"),
        "long": (["9780439023481", "8"], None, "looks like an id"),
        "isbn13": (["9.78043902348e+12", "8"], None, "rounded"),
        "work_id": (["12", "13"], None, None),
        "sex": (["F", "F"], None, None),
        "language": (["no", "no"], None, None),
        "at": (["2025-01-31T09:30:00Z", "2025-02-01T00:00:00+01:00"], None, None),
    }
    file = io.StringIO()
    rows = zip("ab", *(cells for cells, _, _ in columns.values()), strict=True)
    csv.writer(file).writerows([["item", *columns], *rows])
    notes = load(file.getvalue(), attributes="all").assumptions
    found = [stored(database, item).attributes for item in "ab"]
    for name, (cells, values, note) in columns.items():
        assert exactly([each.get(name) for each in found]) == exactly(values or cells), name
        about = " ".join(each for each in notes if f"attribute {name!r}" in each)
        assert note in about if note else not about, name


def test_a_shops_variants_become_one_item(load, database):
    summary = load(SHOP, attributes="all")
    tee = stored(database, "tee")
    assert (tee.subtitle, tee.description) == ("Acme", "Soft & light\nCotton")
    assert tee.attributes == {
        "Vendor": "Acme",
        "Colour": ["Red", "Blue"],
        "Size": ["38", "40", "42"],
        "Variant Price": 9.5,
        "Variant Inventory Qty": 4,
        "Status": True,
        "Sold out": False,
    }
    assert stored(database, "mug").attributes["Size"] == "2"
    text = "\n".join(summary_lines(summary, None))
    assert "gets the lowest: Variant Price" in text
    assert "Status boolean true" in " ".join(text.split())
    assert load(SHOP, attributes="all").counts.unchanged == 2
    assert "--attributes all" in "\n".join(summary_lines(load(SHOP), None))
    assert stored(database, "tee") == tee


def test_a_feed_changes_only_what_it_names_and_keeps_types(load, database):
    load("sku,title,in_stock,organic,price\na,A,7,yes,5\nb,B,2,no,6\n", attributes="all")
    assert load("sku,in_stock,organic\na,1,0\nb,,1\n", attributes="IN STOCK,organic").counts.updated == 2
    assert exactly(stored(database, "a").attributes) == exactly({"in_stock": 1, "organic": False, "price": 5})
    assert (stored(database, "b").title, stored(database, "b").attributes) == (
        "B",
        {"organic": True, "price": 6},
    )
    notes = " ".join(load("sku,price\na,ask\nnew,1\n", attributes="all").assumptions)
    assert "'ask' on line 2 is not a number" in notes
    assert [stored(database, item).attributes.get("price") for item in ("a", "new")] == [None, 1]
    assert "join it untitled: 1" in notes


@pytest.mark.parametrize("form", ["json", "parquet"])
def test_a_formats_own_types_are_kept(read_items, tmp_path, form):
    path = tmp_path / "items"
    duckdb.execute(f"""
        COPY (SELECT 'a' AS item, '12' AS "text", 1 AS is_new, true AS flag, 9.5::FLOAT AS price,
            ['x'] AS list, 9007199254740993 AS huge, {{'a': 1}} AS nested, NULL::INT AS nothing,
            {"TIMESTAMP" if form == "parquet" else ""} '2025-01-31T09:30:00Z' AS "at")
        TO '{path}' (FORMAT {form})
    """)
    expected = {"text": "12", "is_new": 1, "flag": True, "price": 9.5, "list": ["x"], "nested": None}
    expected |= {"huge": "9007199254740993", "nothing": None, "at": "2025-01-31T09:30:00Z"}
    assert exactly(read_items(path.read_bytes(), attributes="all")[0]["attributes"]) == exactly(expected)


def test_columns_that_used_to_be_ignored_make_no_bad_row(read_items):
    [item] = read_items(f"item,title,Description,description,attributes\na,A,{'x' * 20_001},y,Colour: red\n")
    assert item == {"item": "a", "title": "A", "description": "x" * 20_000}
    [item] = read_items('{"item": "a", "title": "A", "attributes": {"wifi": true, "parking": {"lot": 1}}}')
    assert item["attributes"] == {"wifi": True}
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["item", "title", "summary"], ["a", "A", "#N/A"]):
        book.active.append(row)
    book.save(file)
    assert read_items(file.getvalue()) == [{"item": "a", "title": "A", "description": None}]


def test_columns_that_cannot_be_attributes(read_items):
    content = "item,subtitle,$x,a,a\n1,s,2,3,4\n"
    assert read_items(content, attributes="all")[0]["attributes"] == {"a": 3}
    for wanted, reason in [("b", "no single column"), ("$x", "cannot be an attribute")]:
        with pytest.raises(BadFile, match=reason):
            read_items(content, attributes=wanted)
    with pytest.raises(BadFile, match="at most 100"):
        read_items(f"item,{','.join(f'c{n}' for n in range(101))}\na{',1' * 101}\n", attributes="all")


def test_stored_attributes_count_towards_the_limits(load, database, saved, tmp_path):
    def fill(item):
        with database.write() as connection:
            write_items(connection, [ItemWrite(item=item, attributes={f"c{n}": n for n in range(100)})])

    fill("a")
    content = "item,stock\na,1\nb,2\nc,3\n"
    with pytest.raises(BadFile, match="Line 2: with those that are stored"):
        load(content, attributes="all")
    options, rejects = ImportOptions(attributes="all", skip_bad_rows=True), tmp_path / "rejects.csv"
    summary = import_items(
        database, saved(content), options, lambda *_: None, rejects=rejects, checked=lambda _: fill("b")
    )
    assert (summary.skipped, summary.counts.stale, summary.counts.added) == (1, 1, 1)
    assert next(csv.DictReader(rejects.read_text().splitlines()))["stock"] == "1"
