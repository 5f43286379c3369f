"""Where a file shows that a guess is wrong, nothing is stored, and the flag that is named settles it."""

import json
import random

import pytest

from app.imports.formats import BadFile
from tests.app.imports.support import catalogue, logged

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def attributes(database, name):
    return json.dumps([row.attributes.get(name) for _, row in sorted(catalogue(database).items())])


@pytest.mark.parametrize(
    ("content", "message", "flags"),
    [
        ("user,item,dt\nu,a,2021-06-01\n", "--columns timestamp=dt", {"columns": "timestamp=dt"}),
        ("user,item,Wann?\nu,a,1.6.2021 9:30\n", "timestamp=#3", {"columns": "timestamp=#3"}),
        ("user,item,when\nu,a,1622538000000\n", "timestamp=when", {"columns": "timestamp=when"}),
        (
            '{"user": "u", "item": "a", "at": "2021-06-01T09:00:00Z"}',
            "timestamp=at",
            {"columns": "timestamp=at"},
        ),
        ("user,item,time,day\nu,a,,Jun 1 2021\n", "timestamp=day", {"columns": "timestamp=day"}),
        ("user,item,kind\nu,a,Purchase\nu,b,view\n", "--columns type=kind", {"columns": "type=kind"}),
        ("user,item,x\nu,a,buy\nu,b,view\nu,c,play\nu,d,play\n", "type=x", {"columns": "type=x"}),
        ("user,item,Datum\nu,a,14.03.20\n", "timestamp=Datum", {"columns": "timestamp=Datum"}),
        ('user,item,at\nu,a,"Sunday, March 2, 2025"\n', "timestamp=at", {"columns": "timestamp=at"}),
        ("user,item,invoice\nu,a,7\n", "--type purchase", {"type": "purchase"}),
        ("user,item,purchase_date\nu,a,2021-06-01\n", "--type purchase", {"type": "purchase"}),
        (
            "user,product,what\nu,view,a\nu,add_to_cart,b\n",
            "look like types",
            {"columns": "item=what,type=product"},
        ),
        ('{"user": "u", "item": {"sku": "a"}}', "--columns item=item.sku", {"columns": "item=item.sku"}),
        ('{"user": "u", "items": [{"id": "a"}]}', r"item=items\[\].id", {"columns": "item=items[].id"}),
        ("track,played_at\na,2021-06-01\n", "--set user=ID", {"set": ["user=u"]}),
        ("user;item;value\nu;a;1.200\n", "--decimal", {"decimal": "comma"}),
    ],
    ids=lambda value: str(value)[:24],
)
def test_events(take, database, content, message, flags):
    with pytest.raises(BadFile, match=message) as caught:
        take("events", content)
    assert (logged(database), catalogue(database), bool(caught.value.flags)) == ([], {}, True)
    take("events", content, **flags)
    assert logged(database, "user_id", "item_id")[0] == ("u", "a")


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("user,item,phone,ean,size\nu,a,4155550123,4006381333931,1.2.3\n", {}),
        ("user,item,born\nu,a,1990-01-01\n", {"columns": "timestamp=-"}),
        ("user,item,born\nu,a,1990-01-01\n", {"columns": "user,item,-"}),
        ("user,item,status\nu,a,ordered\n", {"type": "purchase"}),
        ("user,item\nu,{7F3A-11}\n", {}),
    ],
)
def test_what_only_resembles_a_misread_is_imported(take, content, flags):
    assert take("events", content, **flags).counts.added == 1


def test_without_a_header_a_type_is_known_wherever_it_stands(take, database):
    take("events", "u,buy,Pot\nu,view,Pan\n")
    assert sorted(logged(database, "item_id", "type")) == [("Pan", "view"), ("Pot", "buy")]


def test_every_kind_reads_a_number_by_the_whole_file(take, database):
    take("events", "user;item;value;tax\nu;a;1.200;4,95\n")
    take("events", 'user,item,price,qty\nv,b,"1,200",2\nv,c,$8.25,3\n', columns="value=price*qty")
    assert sorted(logged(database, "value")) == [(24.75,), (1200,), (2400,)]
    take("items", "item;stock;price;ok\na;1.200;4,95;VRAI\nb;3;1;faux\nc;;;\n", attributes="all")
    assert [attributes(database, name) for name in ("stock", "ok")] == [
        "[1200, 3, null]",
        "[true, false, null]",
    ]
    summary = take("ratings", "user;item;rating;price\nu;a;4,250;1,5\nu;b;1;2\n", scale="0:5")
    assert summary.sample[0]["rating"] == "4.25"


@pytest.mark.parametrize(
    ("cells", "flag", "given", "expected"),
    [
        (('"1,299"', "5"), "decimal", "point", [1299, 5]),
        (('"1,299"', "5"), "attribute_types", "x=text", ["1,299", "5"]),
        (("01/02/2025", "03/04/2025"), "date_order", "month-first", ["2025-01-02", "2025-03-04"]),
    ],
)
def test_an_attribute_that_can_be_read_in_two_ways_needs_its_flag(
    take, database, cells, flag, given, expected
):
    content = "item,x\na,{}\nb,{}\n".format(*cells)
    with pytest.raises(BadFile) as caught:
        take("items", content, attributes="all")
    assert flag in caught.value.flags
    take("items", content, attributes="all", **{flag: given})
    assert attributes(database, "x") == json.dumps(expected)


def test_one_columns_dates_settle_the_order_of_anothers(take, database):
    take("items", "item,added,ends\na,01/02/2025,25/02/2025 18:00\n", attributes="all")
    assert catalogue(database)["a"].attributes == {"added": "2025-02-01", "ends": "2025-02-25T18:00:00Z"}


def test_an_attribute_keeps_its_type_and_an_odd_cell_is_a_bad_cell(take, database):
    summary = take("items", "item,n,on,code\na,1,yes,x1\nb,2,no,x2\nc,soon,maybe,x3\n", attributes="all")
    assert [attributes(database, name) for name in ("n", "on")] == ["[1, 2, null]", "[true, false, null]"]
    assert "'soon' on line 4 is not a number" in " ".join(summary.assumptions)
    take("items", '{"item": "d", "n": "7", "on": 1, "code": 12}', attributes="all")
    assert json.dumps(catalogue(database)["d"].attributes) == '{"n": 7, "on": true, "code": "12"}'
    take("items", "item,model\na,100\nb,200\nc,X5\n", attributes="all")
    assert attributes(database, "model") == '["100", "200", "X5", null]'
    words = "item,n\na,few\nb,many\n"
    with pytest.raises(BadFile, match="--attribute-types n=text"):
        take("items", words, attributes="all")
    take("items", words, attribute_types="n=text")
    assert catalogue(database)["a"].attributes["n"] == "few"


def test_a_row_of_totals_is_left_out_and_a_film_called_total_is_not(take, database):
    summary = take("items", "id,title,price\nTotal,Total,3\nb,B,4\nGrand total:,,7\n")
    assert (sorted(catalogue(database)), summary.left_out[0].count) == (["Total", "b"], 1)
    assert take("items", "id,title\nSUM-100,\nTOTAL5,\nTotal,2 items\n").items == 2
    assert take("ratings", "user,item,rating\nu,a,1\nu,b,2\nSumme,,3\n").rows == 2


def test_one_persons_shelf_is_a_catalogue_or_their_ratings(take):
    shelf = "Book Id,Title,My Rating,Date Read\n1,Ash,4,2024/01/02\n2,Elm,2,\n"
    assert take("items", shelf).counts.added == 2
    assert take("ratings", shelf, set=["user=ann"]).sample[0]["user"] == "ann"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["ratings", "events", "items"])
def test_rows_add_up_however_a_file_is_spoiled(take, database, monkeypatch, kind, seed):
    """Each row's fate is planted, and those stored are counted in the database."""
    module = "event_chunks" if kind == "events" else kind
    monkeypatch.setattr(f"app.imports.kinds.{module}.PER_CHUNK", 7)
    draw = random.Random(seed)
    header, good, left_out, bad = {
        "ratings": ("user,item,rating", "u{0},i{0},3", ["u,i,?", "Total,,9"], ["u,i,x", "u,..,3", "u,i"]),
        "events": (
            "user,item,time",
            "u{0},i{0},2025-01-31",
            ["NA,i,", "u,,", "Total,,"],
            ["u,i,x", "u,i,,5"],
        ),
        "items": ("item,title,hidden", "i{0},T,no", ["Total,,"], ["i,T,perhaps", "1E+11,T,no", 'i,"T']),
    }[kind]
    flags = {"skip_bad_rows": True} | ({"not_rated": ["?"], "scale": "1:5:1"} if kind == "ratings" else {})
    stored = set()
    for _ in range(2):
        numbers = [draw.randrange(40) for _ in range(draw.randrange(25, 40))]
        others = [draw.choices(rows, k=draw.randrange(5)) for rows in (left_out, bad, ["", ",,"])]
        rows = [*map(good.format, numbers), *(row for some in others for row in some)]
        draw.shuffle(rows)
        summary = take(kind, "\n".join([header, *rows]), **flags)
        planted = (len(numbers), len(others[0]), len(others[1]))
        assert (summary.rows, sum(each.count for each in summary.left_out), summary.skipped) == planted
        entries, new = len(set(numbers) if kind == "items" else numbers), len(set(numbers) - stored)
        assert (summary.counts.added, summary.counts.unchanged) == (new, entries - new)
        stored |= set(numbers)
        assert set(catalogue(database)) == {f"i{number}" for number in stored}
