"""Platforms' own files, with no flags."""

import json

import pytest

from app.cli.main import run as cli
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from app.imports.recipes import NAMES, built_in, recipe_text
from tests.app.imports.support import catalogue, import_events, logged, quiet, visible

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

PRODUCTS = """\
Handle,Title,Vendor,Product Category,Tags,Published,Option1 Name,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Variant Barcode,Image Src,Image Position,\
Status,Scent (product.metafields.shopify.scent)
wick,Wick candle,Glow,"Home, Garden > Candles","gift, wax",true,Size,Small,'0071,shopify,0,9.00,'0012,\
https://a.test/chart.jpg,2,active,pine; moss
wick,,,,,,,Large,WK-L,shopify,4,15.00,,https://a.test/front.jpg,1,,
wick,,,,,,,,,,,,,https://a.test/box.jpg,3,,
snuff,Snuffer,Glow,,,true,Title,Default Title,,,0,6.00,,,,active,
lamp,Lamp,Glow,,,true,Colour,Red,,shopify,1,40.00,,,,draft,
tray,Tray,Glow,,,true,Title,Default Title,tray,shopify,2,5.00,,,,active,
"""
ORDERS = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,\
Cancelled at
#1,ida@a.test,{status},2025-05-01 09:00:00 +0200,2,Wick candle - Large,15.00,WK-L,
#1,,,,1,Snuffer,6.00,,
#1,,,,1,Wick candle - Large,15.00,WK-L,
#2,jon@a.test,paid,2025-05-02 09:00:00 +0200,1,Wick candle - Small,9.00,'0071,2025-05-03 10:00:00 +0200
#2,jon@a.test,,2025-05-02 09:00:00 +0200,1,Lamp - Red,40.00,,
#3,,paid,2025-05-04 09:00:00 +0200,1,Tray,5.00,tray,
"""


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_shopifys_products_are_groups_with_their_variants_hidden(take, database):
    summary = take("items", PRODUCTS, attributes="Variant Barcode")
    found = catalogue(database)
    assert (summary.recipe, summary.rows, summary.visible) == ("shopify", 6, 3)
    assert [card.item for card in summary.cards] == ["wick", "snuff", "tray"]
    assert visible(database) == {"wick", "snuff", "tray"}
    groups = {item: row.group for item, row in found.items() if item != row.group}
    assert groups == {"0071": "wick", "WK-L": "wick", "Snuffer": "snuff", "Lamp - Red": "lamp"}
    wick = found["wick"]
    assert (wick.image_url, wick.url) == ("https://a.test/front.jpg", "/products/wick")
    assert wick.categories == ["Home, Garden > Candles", "gift", "wax"]
    shared = {"Vendor": "Glow", "Scent": ["pine", "moss"], "Variant Inventory Qty": 4}
    assert wick.attributes == shared | {
        "Size": ["Small", "Large"],
        "Variant Price": 9,
        "Variant Barcode": "0012",
    }
    assert found["WK-L"].attributes == shared | {"Size": "Large", "Variant Price": 15}
    assert "Variant Inventory Qty" not in found["snuff"].attributes  # it is not tracked, so 0 says nothing
    assert take("items", PRODUCTS, attributes="Variant Barcode").counts.unchanged == len(found)


def test_shopifys_orders_meet_its_products_and_a_later_refund_takes_them_back(take, database):
    take("items", PRODUCTS)
    summary = take("events", ORDERS.format(status="paid"))
    bought = [("ida@a.test", "Snuffer", "purchase", 6), ("ida@a.test", "WK-L", "purchase", 45)]
    assert (logged(database), summary.in_catalog) == (bought, 2)
    assert sorted(each.count for each in summary.left_out) == [1, 2]
    assert logged(database, "order_id", "timestamp")[0] == ("#1", 1_746_082_800_000_000)
    for added in (2, 0):
        assert take("events", ORDERS.format(status="refunded")).counts.added == added
    assert logged(database) == bought + [(*row[:2], "refund", row[3]) for row in bought]


def test_an_order_that_is_in_a_file_twice_counts_once(take, database):
    orders = ORDERS.format(status="paid")
    take("events", orders + orders.partition("\n")[2])
    assert logged(database, "value") == [(6,), (45,)]


def test_woocommerce(take, database):
    take(
        "items",
        "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Stock,Regular price,Categories,Parent,"
        "Attribute 1 name,Attribute 1 value(s)\n"
        '8,variation,,Cap - Red,1,visible,backorder,parent,"7,50",,id:7,Colour,Red\n'
        '7,variable,,Cap,1,visible,1,3,,"Hats\\, caps > Summer, New",,Colour,"Red, Blue"\n'
        "6,variation,,Cap - Old,0,visible,1,9,1,,id:7,Colour,Grey\n"
        "9,simple,bag,Bag,'-1,visible,0,,20,,,,\n",
    )
    found = catalogue(database)
    assert (visible(database), found["8"].group, found["7"].group, found["9"].group) == (
        {"7"},
        "7",
        "7",
        None,
    )
    assert found["7"].categories == ["Hats, caps > Summer", "New"]
    assert found["7"].attributes == {
        "Colour": ["Red", "Blue"],
        "Regular price": 7.5,
        "In stock?": True,
        "Stock": 3,
    }
    assert [found[item].attributes["In stock?"] for item in "89"] == [True, False]


def test_magento(take, database):
    summary = take(
        "items",
        "sku,store_view_code,product_type,name,product_online,visibility,price,qty,categories,"
        "additional_attributes,configurable_variations\n"
        "B-S,,simple,Belt-S,1,Not Visible Individually,12,5,,size=S,\n"
        "B-M,,simple,Belt-M,1,Not Visible Individually,14,2,,size=M,\n"
        'B,,configurable,Belt,1,"Catalog, Search",,0,"Default Category/Men/Belts,Default Category",'
        '"made=Cut, then sewn,skin=Cow|Elk","sku=B-S,size=S|sku=B-M,size=M"\n'
        "B,fr,configurable,Ceinture,,,,,,,\n"
        'C,,simple,Clip,2,"Catalog, Search",1,9,,,\n',
    )
    belt = (found := catalogue(database))["B"]
    assert (visible(database), summary.left_out[0].count, found["B-M"].group) == ({"B"}, 1, "B")
    assert (belt.title, belt.group, belt.categories) == ("Belt", "B", ["Men > Belts"])
    expected = {"price": 12, "qty": 7, "size": ["S", "M"], "made": "Cut, then sewn", "skin": ["Cow", "Elk"]}
    assert belt.attributes == expected


RSS = """<?xml version="1.0" encoding="{}"?>
<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><title>Short</title><g:id>p1</g:id><g:title>Café &amp; tea</g:title><link>https://a.test/p1</link>
<g:shipping><g:price>4.00 EUR</g:price></g:shipping><g:price>12.50 EUR</g:price>
<g:availability>preorder</g:availability>
<g:product_type>A > B</g:product_type><g:product_type>C</g:product_type>
<g:item_group_id>p</g:item_group_id></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"><id>shop</id><entry>
<id>p1</id><title>Café &amp; tea</title><link href="https://a.test/p1"/><g:price>12,50 EUR</g:price>
<g:availability>out of stock</g:availability><g:product_type>A > B,C</g:product_type>
<g:item_group_id>p</g:item_group_id></entry></feed>"""
TSV = "id\ttitle\tlink\tprice\tavailability\tproduct type\titem group id\n"
TSV += "p1\tCafé & tea\thttps://a.test/p1\t12.50 EUR\tout_of_stock\tA > B,C\tp\n"


@pytest.mark.parametrize(
    "content",
    [*(RSS.format(name).encode(name) for name in ("utf-8", "utf-16", "iso-8859-1")), ATOM, TSV],
    ids=["rss", "utf-16", "latin-1", "atom", "tsv"],
)
def test_a_google_feed_is_the_same_in_each_form(take, database, content):
    assert take("items", content).recipe == "google"
    row = catalogue(database)["p1"]
    assert (row.title, row.url, row.group, row.categories) == (
        "Café & tea",
        "https://a.test/p1",
        "p",
        ["A > B", "C"],
    )
    assert row.attributes == {"price": 12.5, "availability": False}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "b">]><r><item><id>&a;</id></item></r>', "entities"),
        ('<!DOCTYPE r [<!ENTITY a SYSTEM "no-such-file">]><r><item><id>&a;</id></item></r>', "entities"),
        (RSS.format("utf-8")[:-20], "cut short"),
        ("<?xml version='1.0'?>" + "<a>" * 40, "nested"),
        ("<?xml version='1.0'?><r><item><id>" + "x" * 3_000_000, "without ending a row"),
        ("<?xml version='1.0'?><r><thing/></r>", "element called item"),
        ("<!DOCTYPE html><html><body>Sign in</body></html>", "web page"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_xml_is_refused(take, content, message):
    with pytest.raises(BadFile, match=message):
        take("items", content)


def test_ga4_gives_a_row_for_each_item_and_a_bare_refund_takes_back_the_order(take, database):
    def event(name, second, items, user=None):
        record = {"event_name": name, "event_timestamp": f"17460828{second:02}000000", "user_id": user}
        order = {"transaction_id": "T1" if name in ("purchase", "refund") else "(not set)"}
        return record | {"user_pseudo_id": "10.20", "items": items, "ecommerce": order}

    basket = [{"item_id": "a", "price": 2.5, "quantity": "2"}, {"item_id": "a", "price": 3}, {"item_id": "b"}]
    summary = take(
        "events",
        lines(
            event("page_view", 0, []),
            event("view_item_list", 1, basket),
            event("view_item", 2, [{"item_id": "a", "price": 2.5}, {"item_id": "(not set)"}]),
            event("purchase", 3, basket, "kim"),
            event("purchase", 9, basket, "kim"),
            event("refund", 20, [], "kim"),
        ),
    )
    bought = [("kim", "a", "purchase", 8), ("kim", "b", "purchase", None)]
    returned = [("kim", "a", "refund", 8), ("kim", "b", "refund", None)]
    assert logged(database) == [("10.20", "a", "view_item", None), *bought, *returned]
    assert (summary.counts.unchanged, sum(each.count for each in summary.left_out)) == (4, 3)


def test_snowplow_and_gorse_keep_their_types_and_say_what_they_mean(take, admin, database):
    take(
        "events",
        "event_id,domain_userid,user_id,derived_tstamp,ecommerce_action_type,product_id,product_price\n"
        "1,d,NULL,2024-01-01 08:00:00.5,list_view,a,3\n2,d,NULL,2024-01-01 08:01:00,remove_from_cart,a,3\n"
        "3,d,lou,2024-01-01 08:02:00,transaction,a,3\n",
    )
    take(
        "events",
        lines({"FeedbackType": "dislike", "UserId": "d", "ItemId": "b", "Timestamp": "2024-02-01T00:00:00Z"}),
    )
    assert logged(database, "user_id", "type") == [
        ("d", "remove_from_cart"),
        ("lou", "transaction"),
        ("d", "dislike"),
    ]
    types = admin.get("/v1/admin/event-types").json()["event_types"]
    assert [(each["meaning"], each["role"]) for each in types] == [
        ("dislike", None),
        ("ignored", None),
        ("interest", "purchase"),
    ]


def test_a_bad_member_is_told_by_its_line_and_the_others_are_kept(take, database):
    log = lines(*({"who": "u", "basket": [{"id": "a"}, {"id": item}]} for item in ("b", "..")))
    flags = {"columns": "user=who,item=basket[].id,order=-"}
    with pytest.raises(BadFile, match=r"Line 2: the item '\.\.'"):
        take("events", log, **flags)
    summary = take("events", log, skip_bad_rows=True, **flags)
    assert (summary.read, summary.rejects[0].line, logged(database, "item_id")) == (
        4,
        2,
        [("a",), ("a",), ("b",)],
    )


def test_columns_go_before_a_recipe_and_a_catalogue_with_other_ids_has_none(take, database):
    assert take("items", PRODUCTS, columns="url=-,subtitle=Status").recipe == "shopify"
    assert (catalogue(database)["tray"].url, catalogue(database)["tray"].subtitle) == (None, "active")
    assert take("items", PRODUCTS, columns="item=Handle").recipe is None
    assert take("items", PRODUCTS, format="none").recipe is None
    assert take("events", ORDERS.format(status="paid"), columns="item=Lineitem name").counts.added == 2
    with pytest.raises(BadFile, match="looks like Shopify's orders"):
        take("items", ORDERS)
    with pytest.raises(BadFile, match="is for items, not for events"):
        take("events", ORDERS, format="magento")


def test_a_printed_recipe_can_be_changed_and_passed(database, database_url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    monkeypatch.chdir(tmp_path)
    assert cli(["recipe", "shopify"]) == 0
    (tmp_path / "mine.toml").write_text(capsys.readouterr().out.replace("/products/", "https://a.test/"))
    (tmp_path / "p.csv").write_text(PRODUCTS)
    assert cli(["import", "items", "p.csv", "--format", "mine.toml"]) == 0
    assert catalogue(database)["wick"].url == "https://a.test/wick"
    for text, cause in [
        ("[items", "--format"),
        ("[items.fields]\ntitel = 'x'", "'titel'"),
        ("[items]\nhiden = {}", "hiden"),
    ]:
        (tmp_path / "mine.toml").write_text(text)
        assert cli(["import", "items", "p.csv", "--format", "mine.toml"]) == 1
        assert cause in capsys.readouterr().err
    assert cli(["import", "items", "p.csv", "--format", "shoppify"]) == 1


@pytest.mark.parametrize("name", NAMES)
def test_each_recipe_is_small_and_can_be_given_as_ones_own(database_url, name):
    assert ImportOptions(recipe=recipe_text(name))
    assert all(section.title and section.detect for section in built_in(name).values())


def test_what_a_recipe_has_no_column_for_goes_by_the_usual_headings(take, database):
    take("items", "id,title,price,image_link,hidden,categories\n1,Pot,3,https://a.test/1.jpg,true,A|B\n")
    assert (catalogue(database)["1"].hidden, catalogue(database)["1"].categories) == (True, ["A", "B"])
    take("events", "event_name,event_timestamp,user_pseudo_id,sku\nview_item,1746082800000000,p,1\n")
    assert logged(database) == [("p", "1", "view_item", None)]


def test_a_translated_export_shows_no_draft(take, database):
    take("items", "Handle;Title;Published;Variant Price\na;A;FAŁSZ;1,50\nb;B;PRAWDA;2\n")
    assert visible(database) == {"b"}
    with pytest.raises(BadFile, match="translated headings"):
        take("items", "ID,Typ,Artikelnummer,Name,Veröffentlicht\n1,simple,a,A,-1\n")


def test_a_variation_without_its_parent_stays_in_its_group(take, database):
    header, child = "ID,Type,SKU,Name,Published,Regular price,Parent\n", "2,variation,,Cap - S,1,5,cap\n"
    take("items", f"{header}1,variable,cap,Cap,1,,\n{child}")
    take("items", header + child)
    assert catalogue(database)["2"].group == "1"


def test_a_cancelled_order_that_was_stored_without_its_number_is_taken_back(take, database):
    take("events", "user,item,type,timestamp\njon@a.test,0071,purchase,2025-05-02T07:00:00Z\n")
    for _ in range(2):
        take("events", ORDERS.format(status="refunded"))
    assert logged(database, "item_id", "type") == [("0071", "purchase"), ("0071", "refund")]


def test_a_rejected_line_keeps_its_whole_value(database, saved, tmp_path):
    orders = ORDERS.format(status="paid") + "#4,kim@a.test,paid,soon,3,Tray,5.00,tray,\n"
    options, rejects = ImportOptions(skip_bad_rows=True), tmp_path / "rejects.csv"
    import_events(database, saved(orders), options, quiet, rejects=rejects)
    assert '"soon","15.0"' in rejects.read_text()


@pytest.mark.parametrize(
    ("kind", "recipe", "message"),
    [
        (
            "items",
            'fields = {item = "{Code}"}\nhidden = {Statte = "draft"}',
            "'Statte', and the file has 'State'",
        ),
        ("items", 'fields = {item = "Code", title = "{Who}"}', "the same item"),
        ("events", 'fields = {item = "{Code}", user = "{Who}", timestamp = "{At}"}', "timestamp=T"),
        ("events", 'fields = {item = "{Code}"}\ncancelled = {State = "x"}', "needs the field `order`"),
        ("events", 'variants = {item = "{Code}"}', "only items"),
        ("items", "fields = {item = {value = \"{Code}\", replace = {a = '\\9'}}}", "cannot be read"),
    ],
)
def test_a_slip_in_ones_own_recipe_is_named(take, kind, recipe, message):
    with pytest.raises((BadFile, ValueError), match=message):
        take(kind, "Code,Who,State,T\na,u,draft,2025-01-31\n", recipe=f"[{kind}]\n{recipe}")
