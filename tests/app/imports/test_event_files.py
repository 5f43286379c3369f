"""Reading a file as events, with no database."""

import numpy as np
import pytest

from app.evaluation.event_sources import read_event_file
from app.imports.formats import BadFile
from app.imports.kinds import EVENTS
from app.imports.kinds.events import check_events
from app.imports.options import ImportOptions
from app.imports.reading import read_table

DAY = 1_738_281_600_000_000  # 2025-01-31


@pytest.fixture
def read_events(saved):
    """Gives user, item, type, time and value of each row, and keeps `notes` and `checked`."""

    def read(content, **flags):
        with read_table(saved(content), EVENTS, ImportOptions(**flags)) as table:
            read.checked, _ = check_events(table)
            read.notes = " ".join(table.assumptions)
            query = "SELECT user_id, item_id, type, time, value FROM parsed ORDER BY position"
            return table.scratch.execute(query).fetchall()

    return read


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        ("user,item\nu,007\n", {}, ("view", None, None)),
        ("u,007\n", {"type": "save"}, ("save", None, None)),
        ("u,007,cart,2025-01-31,2.5\n", {}, ("cart", DAY, 2.5)),
        ("u\t007\t1738281600\n", {}, ("view", DAY, None)),
        ("2025-01-31,007,u\n", {"columns": "timestamp,item,user"}, ("view", DAY, None)),
        ("event_time,event,product_id,visitorId\n1738281600000, cart ,007,u\n", {}, ("cart", DAY, None)),
        (
            "Order;StockCode;Quantity;InvoiceDate;CustomerID\n1;007;1,5;31.01.2025;u\n",
            {"type": "buy"},
            ("buy", DAY, 1.5),
        ),
        (
            "user,item,type,price\nu,007,book,$3\n",
            {"columns": "type=-,value=-", "type": "buy"},
            ("buy", None, None),
        ),
        ("user,item,type,value\nu,007,NULL,NA\n", {"type": "buy"}, ("buy", None, None)),
        ('{"user": "u", "item": "007", "type": "cart", "value": -2}\n', {}, ("cart", None, -2)),
    ],
)
def test_columns_are_found(read_events, content, flags, expected):
    assert read_events(content, **flags) == [("u", "007", *expected)]


def test_rows_with_no_user_are_left_out_and_a_session_can_stand_in(read_events):
    log = "session_id;user_id;item_id\ns1;NA;a\ns2;;a\ns3;NULL;a\ns4;Nan;a\n"
    assert [row[0] for row in read_events(log)] == ["Nan"]
    assert (read_events.checked.no_user, "--columns user=session_id" in read_events.notes) == (3, True)
    assert [row[0] for row in read_events(log, columns="user=session_id")] == ["s1", "s2", "s3", "s4"]


def test_an_exports_header_alone_does_not_make_na_a_user(read_events):
    log = "user,item,type,timestamp,value,id,recommendation\nNA,a,view,2025-01-31,,,\nu,a,view,,,,\n"
    assert [row[0] for row in read_events(log)] == ["u"]


@pytest.mark.parametrize(
    ("content", "flags", "note"),
    [
        ("user,item,type\nu,a,View\nu,b,view\n", {}, "'View' and 'view' differ only"),
        ('user,item,type\nu,a,"view "\nu,b,view\n', {}, "'view' and 'view ' differ only"),
        ("user,item,type\nu,a,cart\nu,b,\n", {}, "no type is a view"),
        ("user,item,type\nu,a,cart\n", {"type": "buy"}, "--type is only for rows with none"),
        ("user,item,when\nu,a,2025-01-31\n", {"columns": "timestamp=-"}, "happen now"),
        ("user,item,date\nu,a,2025-01-31\nu,a,2025-01-31\n", {}, "Such rows: 1, the first on line 3"),
        ("user,item,quantity\nu,a,-1\n", {}, "negative value"),
        ("user,item,rating\nu,a,1\n", {}, "import it as ratings"),
    ],
)
def test_what_may_mislead_is_noted(read_events, content, flags, note):
    read_events(content, **flags)
    assert note in read_events.notes


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("user,item\nu,NULL\n", "No row is an event of an item"),
        (f"user,item,type\nu,a,{'x' * 65}\n", "a type has at most 64"),
        ("user,item,value\nu,a,1_0\n", "the value '1_0' is not a number"),
        ("user,item,value\nu,a,1e999\n", "is not a number"),
        ('user,item,value\nu,a,"1,234"\n', "thousands separator"),
        ("user,item,time\nu,a,soon\n", "the timestamp 'soon'"),
        ("user,item,recommendation\nu,a,..\n", "the recommendation '..' is refused"),
        ("user,item\nNA,a\n", "No row has a user"),
        ("2025-01-31 09:30,u,a\n", "holds times, not the user"),
        ("item,title\na,A\n", "looks like a file of items"),
        ("user,item,type\n" + "".join(f"u,a,t{n}\n" for n in range(1_001)), "at most 100 types"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_files_are_refused(read_events, content, reason):
    with pytest.raises(BadFile, match=reason):
        read_events(content)


@pytest.mark.parametrize(
    "log",
    [
        "user,item,type,timestamp\nu,a,view,1738281600\n",
        "user,item,type,timestamp,value\nu,a,view,1738281600,\n",
        "session_id,item_id,date\ns,a,2025-01-31\n",
        "1,7\n2,7\n",
        "u,a,1738281600\n",
    ],
)
def test_a_log_given_as_ratings_is_told_so(read_ratings, log):
    with pytest.raises(BadFile, match="foretaste import events"):
        read_ratings(log)


def test_a_log_that_can_pass_for_ratings_still_does(read_ratings):
    assert read_ratings("user,item,quantity\nu,a,2\n") == [("u", "a", 2, None)]
    assert "import events" in read_ratings.notes
    assert read_ratings("user,item,type\nu,a,buy\n", rating_words="buy=5") == [("u", "a", 5, None)]
    read_ratings("user,item,value\nu,a,2\n")
    assert "import events" not in read_ratings.notes


def test_a_file_becomes_columns_in_its_own_order(saved):
    log = "user,item,type,time,value\nv,é,view,,\nu,b,cart,2025-01-31,2\nu,b,cart,2025-01-31,2\nv,B,view,,\n"
    found = read_event_file(saved(log), ImportOptions(), lambda note: None)
    assert (found.item_ids, found.type_names) == (["B", "b", "é"], ["cart", "view"])
    assert [each.tolist() for each in (found.users, found.items, found.types)] == [
        [1, 0, 1],
        [2, 1, 0],
        [1, 0, 1],
    ]
    assert found.times[0] == found.times[2] > found.times[1] == DAY
    np.testing.assert_equal(found.values, [np.nan, 2, np.nan])
