"""What a file cannot settle is refused or reported, and a flag settles it."""

from datetime import datetime

import pytest

from app.core.values import to_microseconds
from app.imports.formats import BadFile
from app.imports.kinds import ITEMS
from app.imports.misreads import check_kind


def with_times(*times):
    return "user;item;rating;time\n" + "".join(f"u;i{n};3;{time}\n" for n, time in enumerate(times))


def with_ratings(*values):
    return "user;item;rating\n" + "".join(f"u;i{n};{value}\n" for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("1738315800", {}),
        ("1738315800.0", {}),
        ("1738315800000", {}),
        ("1738315800000000", {}),
        ("1738315800000000000", {}),
        ("1.7383158E+09", {}),
        ("1738315800000", {"time_unit": "ms"}),
        ("20250131093000", {}),
        ("2025-01-31 09:30", {}),
        ("2025-01-31 09:30:00 UTC", {}),
        ("2025-01-31 10:30:00 +0100", {}),
        ("2025/1/31 9:30 AM", {}),
        ("31.01.2025 09:30", {}),
        ("31/01/25 09:30:00", {}),
        ("1/31/2025, 9:30:00 AM", {}),
        ("31-Jan-2025 09:30", {}),
        ("January 31, 2025 9:30 AM", {}),
        ("Fri Jan 31 02:30:00 -0700 2025", {}),
    ],
)
def test_times(read_ratings, text, flags):
    [(*_, time)] = read_ratings(with_times(text), **flags)
    assert time == to_microseconds(datetime.fromisoformat("2025-01-31T09:30Z"))


def test_the_order_of_dates_comes_from_the_column_or_the_flag(read_ratings):
    february = read_ratings(with_times("2025-02-01"))[0]
    assert read_ratings(with_times("01/02/2025", "13/02/2025"))[0] == february
    assert read_ratings(with_times("02/01/2025", "02/13/2025"))[0] == february
    assert read_ratings(with_times("02/01/2025"), date_order="month-first")[0] == february


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_times("01/01/2025", "01/02/2025"), "Line 3: .*--date-order"),
        (with_times("13/01/2025", "01/13/2025"), "--date-order"),
        (with_times("45000", "45001.5"), "--time-unit"),
        (with_ratings("1,000", "2"), "thousands"),
        (with_ratings(1, 2, 3, 5, 55), "Line 6: the rating '55' lies far"),
        (with_ratings(1, 2, 3, 5, -99, 55), "Line 6: .*all 2 bad rows"),
        (with_ratings(-9.5, 2, 7, 99, 99, 99, 99), "'99' lies far"),
        (with_ratings(-1, 1, 7, 10), "--not-rated -1"),
        ("user,Salt,Ash,Rain\nann,1,,3\nbo,4,5,2\n", "matrix"),
        ("user,Salt,Ash\nann,1,2\nbo,4,5\n", "matrix"),
        (",Salt,Ash\nann,1,2\nbo,4,5\n", "matrix"),
        (",Salt,Ash,Rain\nann,1,2,3\nbo,4,5,1\n", "matrix"),
        ("user,10,11\nann,1,2\nbo,4,5\n", "matrix"),
        (",10,11\n1,1,2\n2,4,5\n", "matrix"),
        ("1,10,881250949\n2,10,881250941\n", "Column 3 holds times"),
        ("74,-7.82,8.79,99,4.1\n100,4.08,-0.29,6.36,99\n", "matrix"),
        ("1,2,1,7,4,2011-02-03\n", "--columns"),
        ("user,movie_id,book_id,rating\n1,2,3,4\n", "--columns item=2 or --columns item=3"),
        ("user,item,timestamp\n1,2,3\n", "to hold the rating"),
        ("u1,i1,N/A\nu2,i2,3\n", "Line 1: .*--not-rated"),
        ("1,2\n1,3,4\n1,4,5\n", "Line 1: .*fewer fields"),
        ("1:\n6,3,2005-09-06\n", "line of its own"),
        ("[[1, 2, 3]]", "Line 1: it is not a JSON object"),
        (" [ ]\n", "no rows"),
        ('[{"user": 1, "item": 2, "rating": 3}, {"user"', "element 2 .* cut short"),
        ('[{"user": 1, "item": 2, "rating": 3}', "element 1 .* cut short"),
        ('[{"user": 1, "item": 2, "rating": 3}]\n[{"user": 4}]', "goes on after"),
        ("sku,name,year\np1,Salt,1971\np2,Ash,1980\n", "file of items"),
        ("movieId,title,rating\n1,Salt,3.5\n2,Ash,4\n", "file of items"),
        ("u,a,1\nu,b\0,2\n", "Line 2: it has a NUL character"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image, not a table"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "image, not a table"),
        (b"RIFF\x24\0\0\0WEBPVP8 ", "not a table"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "PDF document, not a table"),
        ('{"user": 1, "item": 2, "rating": 3}\n{"user"\n', "Line 2: .*JSON"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read_ratings, content, message):
    with pytest.raises(BadFile, match=message):
        read_ratings(content)


@pytest.mark.parametrize(
    "content",
    [
        "u1,a,4\nu2,b,3.5\n",
        "u1,Salt Road,40,1738315800\nu1,Ash,75,1738315801\n",
        "rating,title,asin,user_id\n5,Loved it,B1,u1\n",
        "name,email,sku,stars\nAnn,ann@a.test,pot,4\nBo,bo@a.test,pot,2\n",
        '{"id": 1, "name": "Ann", "customer": 7, "product_id": 2, "stars": 4}',
    ],
)
def test_ratings_are_not_taken_for_items_unless_the_columns_are_given(read_items, content):
    with pytest.raises(BadFile, match=r"file of ratings.*--columns"):
        read_items(content)
    assert read_items(content, columns="item=1,title=2")


def test_files_that_only_resemble_the_other_kind_are_read(read_items, read_ratings):
    assert len(read_items("1,Salt,1995\n2,Ash,1996\n")) == 2
    assert len(read_items("1,Salt Road,4.5\n2,Ash,3\n")) == 2
    assert len(read_items("book_id,title,author_id,rating\n1,Salt,7,4.5\n")) == 1
    assert len(read_items("sku,name,stars\npot,Pot,4\npot,,\npot,Pot,4\npan,Pan,2\n")) == 2
    assert read_ratings("name,product,stars\nann,pot,4\n") == [("ann", "pot", 4, None)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_stray_quote_that_swallows_rows_is_noted(read_ratings, end):
    lines = ["user,item,rating,review", 'u,a,1,"Fine', "u,b,2,Good", "u,c,3,", 'u,d,4,On 7"', "u,e,5,"]
    assert len(read_ratings(end.join(lines))) == 2
    assert "cell on line 2 takes in lines 3 to 5" in read_ratings.notes


def test_a_cell_of_several_lines_needs_no_note(read_ratings):
    read_ratings('user,item,rating,review\nu,a,1,"Fine, really.\n\nSlow, though."\nu,b,2,"Good\n"\n')
    assert not read_ratings.notes


@pytest.mark.parametrize(
    "values",
    [(1, *[8, 9, 10] * 50), (*[1, 2] * 50, 5), (-1, 0, 1), (-2, -1, 1, 2), (20, 40, 60, 100), (0, 100)],
)
def test_a_rare_rating_is_no_stray(read_ratings, values):
    assert len(read_ratings(with_ratings(*values))) == len(values)


def test_not_rated_takes_numbers_and_words(read_ratings):
    content = with_ratings("0.0", 0, 0, 0, 0, 0, "?", "", 1, 2, 3)
    with pytest.raises(BadFile, match=r"67% of all.*--not-rated 0.*--scale 0:3:1"):
        read_ratings(content, not_rated=["?", ""], skip_bad_rows=True)
    assert len(read_ratings(content, not_rated=["?", ""], scale="0:3:1")) == 9
    assert [row[2] for row in read_ratings(content, not_rated=["?", "", "0"])] == [1, 2, 3]


def test_columns_are_given_by_order_name_or_number(read_ratings):
    assert read_ratings("a,b,3\n") == [("a", "b", 3, None)]
    assert "order was taken to be user, item, rating" in read_ratings.notes
    expected = [("b", "a", 3, None)]
    assert read_ratings("a,b,9,3\n", columns="item,user,-,rating") == expected
    assert read_ratings("sku,Buyer,n,m\na,b,9,3\n", columns="user=buyer,rating=4") == expected
    assert read_ratings("0,1,2\nb,a,3\n", header=True, columns="user,item,rating") == expected
    for columns in ("user,item", "user,item,-,-,rating", "user,user,rating", "who=1", "user=nobody"):
        with pytest.raises(BadFile, match="olumn"):
            read_ratings("a,b,3\n", columns=columns)


@pytest.mark.parametrize(
    "content",
    [
        "u a 3 2025-01-31 21:30:00\n",
        "u a 3 1/31/2025 9:30 PM\n",
        "u a 3 2025-01-31 22:30:00 +0100\n",
        "user item rating timestamp\nu a 3 2025-01-31 21:30\n",
        "date,time,user,item,rating\n31.01.2025,21:30,u,a,3\n",
    ],
)
def test_a_time_of_day_in_the_next_column_belongs_to_the_date(read_ratings, content):
    assert read_ratings(content) == [
        ("u", "a", 3, to_microseconds(datetime.fromisoformat("2025-01-31T21:30Z")))
    ]


def test_columns_can_leave_the_time_of_day_out(read_ratings):
    rows = read_ratings("u a 3 2025-01-31 21:30\n", columns="user,item,rating,timestamp,-")
    assert rows == read_ratings("u a 3 2025-01-31\n")


@pytest.mark.parametrize(
    ("user", "note"),
    [("12.0", "spreadsheet"), ("\\N", "missing value"), ("'u'", "quotes"), ("0", "--header")],
)
def test_a_doubtful_id_is_kept_with_a_note(read_ratings, user, note):
    assert read_ratings(f"{user},1,2\n") == [(user, "1", 2, None)]
    assert note in read_ratings.notes


def test_a_catalogue_without_a_header_may_repeat_a_row():
    check_kind(ITEMS, None, [["1", "1", "2"], ["Salt Road", "Salt Road", "Dusk"], ["1995", "1995", "2001"]])
    with pytest.raises(BadFile, match="file of ratings"):
        check_kind(ITEMS, None, [["1", "1", "2"], ["Salt Road", "Dusk", "Dusk"], ["80", "95", "20"]])
