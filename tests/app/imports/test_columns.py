"""Choosing columns with --columns, and telling a caller which there are."""

import pytest

from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from tests.app.imports.support import import_ratings

EVENING = 1_738_359_000_000_000  # 2025-01-31T21:30Z
APART = 'Clock,buyer,"Title, long",2,Day\n21:30,u,a,3,2025-01-31\n'
TITLED = "Notes;au;30.04.2025;\nClient;Produit;Note;Jour\nc1;p1;2,5;31.01.2025 21:30\nc2;p1;4;\n"


@pytest.mark.parametrize(
    "columns",
    [
        'user=buyer,"item=Title, long",rating=2,timestamp=Day+Clock',
        'user=buyer, "item=title, long", rating=4, timestamp=5 + 1',
        "user=#2,item=#3,rating=#4,timestamp=#5+#1",
    ],
)
def test_any_heading_can_be_chosen_and_a_date_joined_to_a_time(read_ratings, columns):
    assert read_ratings(APART, columns=columns, header=True) == [("u", "a", 3, EVENING)]


def test_a_plus_may_be_part_of_a_heading(read_ratings):
    content = "user,item,rating,Day+Hour\nu,a,3,2025-01-31 21:30\n"
    assert read_ratings(content, columns="timestamp=day+hour") == [("u", "a", 3, EVENING)]


def test_a_chosen_time_of_day_keeps_its_pm(read_ratings):
    assert read_ratings("u a 3 1/31/2025 9:30 PM\n", columns="timestamp=#4+#5") == [("u", "a", 3, EVENING)]


def test_a_number_is_not_taken_for_a_heading_that_resembles_it(read_ratings):
    assert read_ratings("user,item,a,3)\nu,a,3,9\n", columns="rating=3")[0][2] == 3


@pytest.mark.parametrize(
    "columns",
    ["user=Client,item=Produit,rating=Note,timestamp=Jour", "user=#1,item=#2,rating=#3,timestamp=#4"],
)
def test_a_title_is_not_taken_for_a_header_in_another_language(read_ratings, columns):
    assert read_ratings(TITLED, columns=columns) == [("c1", "p1", 2.5, EVENING), ("c2", "p1", 4, None)]


def test_the_row_with_the_chosen_names_is_the_header(read_ratings):
    content = "Note;de;nos;clients\nClient;Produit;Note\nc1;p1;2\n"
    assert read_ratings(content, columns="user=Client,item=Produit,rating=Note") == [("c1", "p1", 2, None)]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_summary_numbers_the_columns(database, saved):
    path = saved("date,time,,user,item,rating\n31.01.2025,21:30,x,u,a,3\n31.01.2025,21:30,x,u,b,5\n")
    summary = import_ratings(database, path, ImportOptions(dry_run=True), lambda *_: None)
    assert summary.headings == ["date", "time", "column 3", "user", "item", "rating"]
    assert summary.column_numbers == {"user": [4], "item": [5], "rating": [6], "timestamp": [1, 2]}


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("user,item,timestamp,other", "timestamp=#3+#4"),
        ("user,movie_id,book_id,rating", None),
        ("user,item,rating,note", "item=sku"),
        ("user,item,rating,note", "item=#9"),
        ("user,item,rating,note", "timestamp=#4+#4"),
        ("user,item,rating,note", "rating=note"),
    ],
)
def test_an_error_about_columns_carries_the_headings(read_ratings, header, columns):
    with pytest.raises(BadFile) as caught:
        read_ratings(f"{header}\n1,2,3,x\n", columns=columns)
    assert caught.value.headings == header.split(",")


def test_a_shops_headings_are_known(read_items):
    content = "Handle,Title,Vendor,Tags,Variant SKU,Image Src\npot,Pot,Kiln,clay,P-1,https://a.test/p.jpg\n"
    expected = {"title": "Pot", "subtitle": "Kiln", "image_url": "https://a.test/p.jpg"}
    assert read_items(content, format="none") == [{"item": "pot", "categories": ["clay"]} | expected]
