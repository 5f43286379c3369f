"""The same invented rows, in the forms in which people have them."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import datetime

import duckdb
import openpyxl
import pytest

from app.imports import formats
from app.imports.formats import BadFile, structured

DAY = 86_400_000_000
ROWS = [("zoë", "007", 4.5, 20_000 * DAY), ("NA", "1e5", 3, 20_001 * DAY), ("12", "12", 1, None)]
BODY = "zoë,007,4.5,1728000000\nNA,1e5,3,1728086400\n12,12,1,\n"
CLEAN = "user,item,rating,timestamp\n" + BODY


def quoted(text, separator):
    return "".join(separator.join(f'"{c}"' for c in line.split(",")) + "\r\n" for line in text.splitlines())


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1).rstrip(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "titles": "User ratings, May\n\nExported,,,\n,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "spaces": CLEAN.replace(",", "  ,   "),
    "spaces and quotes": quoted(CLEAN, " ,  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "usual names": "Customer ID,product_id,Stars,createdAt\n" + BODY,
    "unknown names": "who,what,how much,date\n" + BODY,
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "among others": "id,Score,note,movieId,time,userId\n"
    '1,4.5,"a,\n""b""",007,1728000000000,zoë\n2,3,5" disk,1e5,2024-10-05,NA\n3,1,"A" b,12,NULL,12\n',
    "no header": BODY,
    "no header under a title": "Ratings\n" + BODY,
    "comments": "% who what, when\n% 3 3 3\n" + BODY,
    "commented header": "# " + CLEAN,
    "commas and tabs": CLEAN.replace(",", ",\t"),
    "header with a last comma": CLEAN.replace("\n", ",\n", 1),
    "tabs": BODY.replace(",", "\t"),
    "colons": BODY.replace(",", "::"),
    "pipes": BODY.replace(",", "|"),
    "quoted semicolons": quoted(BODY, ";"),
    "guarded ids": CLEAN.replace("007", '"=""007"""').replace("1e5", '="1e5"').replace("1,\n", '1,=""\n'),
    "JSON array": '\ufeff[\r\n {"user": "zoë", "item": "007",\r\n "rating": 4.5, "time": 1728000000},\n'
    '{"user": "NA", "item": "1e5", "rating": 3, "time": 1728086400, "note": "],[{"} ,'
    '{"user": 12, "item": 12.0, "rating": 1}\n]\n',
    "JSON Lines": '{"overall": 4.5, "reviewerID": "zoë", "asin": "007", "unixReviewTime": 1728000000}\n\n'
    '{"asin": "1e5", "reviewerID": "NA", "overall": "3", "unixReviewTime": 1728086400, "style": {}}\r\n'
    '{"reviewerID": 12, "asin": 12.0, "overall": 1, "unixReviewTime": null}',
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_rows(read_ratings, content):
    assert read_ratings(content) == ROWS


def test_runs_of_spaces_separate(read_ratings):
    assert read_ratings("  1 22   2.5\n10  3 4 \n") == [("1", "22", 2.5, None), ("10", "3", 4, None)]
    assert read_ratings('"a b" c 1 \n"d" e 2\n') == [("a b", "c", 1, None), ("d", "e", 2, None)]
    assert read_ratings("%%MatrixMarket matrix coordinate\n9 9 1\n1 2 3\n") == [("1", "2", 3, None)]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_another_encoding_needs_its_flag(read_ratings, encoding):
    with pytest.raises(BadFile, match="--encoding"):
        read_ratings(CLEAN.encode(encoding))
    assert read_ratings(CLEAN.encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unicode_text_with_its_mark_needs_no_flag(read_ratings, encoding):
    assert read_ratings(f"\ufeff{CLEAN}".encode(encoding)) == ROWS


def test_a_workbook_keeps_ids_and_dates(read_ratings):
    rows = [
        ["Our ratings"],
        [],
        [None, "User", "Item", "Rating", "Date"],
        [None, "zoë", "007", 4.5, datetime(2024, 10, 4)],
        [],
        [None, "NA", "1e5", "3", "2024-10-05"],
        [None, 12, 12.0, 1],
    ]
    content = workbook(First=rows, Second=[["a", "b", 2], ["a", "c", "x"]])
    assert read_ratings(content) == ROWS
    assert "--sheet" in read_ratings.notes
    with pytest.raises(BadFile, match="Line 2: the rating 'x'"):
        read_ratings(content, sheet="Second")
    with pytest.raises(BadFile, match="'First', 'Second'"):
        read_ratings(content, sheet="Third")
    with pytest.raises(BadFile, match="damaged"):
        read_ratings(content[:-40])


def test_a_first_sheet_that_is_no_table_points_to_the_others(read_ratings):
    with pytest.raises(BadFile, match="--sheet chooses another"):
        read_ratings(workbook(About=[["From the till"], ["See overleaf"]], Stars=[["u", "a", 1]]))


def edited(content, *replacements):
    with zipfile.ZipFile(io.BytesIO(content)) as book, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        parts = {name: book.read(name).decode() for name in book.namelist()}
        for old, new in replacements:
            assert any(old in text for text in parts.values())
            parts = {name: text.replace(old, new) for name, text in parts.items()}
        for name, text in parts.items():
            copy.writestr(name, text)
    return file.getvalue()


def test_a_strict_workbook_is_read(read_ratings):
    usual, strict = "http://schemas.openxmlformats.org", "http://purl.oclc.org/ooxml"
    content = edited(
        workbook(First=[["user", "item", "rating", "date"], ["zoë", "007", 4.5, 77]]),
        (f"{usual}/spreadsheetml/2006/main", f"{strict}/spreadsheetml/main"),
        (f"{usual}/officeDocument/2006/relationships", f"{strict}/officeDocument/relationships"),
        ("<workbook ", '<workbook conformance="strict" '),
        ('t="n"><v>77<', 't="d"><v>2024-10-04<'),
    )
    assert read_ratings(content) == ROWS[:1]


def test_an_error_cell_is_a_bad_row_if_its_column_is_read(read_ratings):
    rows = [
        ["user", "item", "rating", "mean"],
        ["u", "#REF!", 1],
        ["u", "a", 2, "#DIV/0!"],
        ["u", "b", "#N/A"],
    ]
    with pytest.raises(BadFile, match=r"Line 2: .*column 2 shows the error #REF!.* this row"):
        read_ratings(workbook(First=rows), not_rated=["#N/A"])
    assert read_ratings(workbook(First=rows), skip_bad_rows=True) == [("u", "a", 2, None)]


def test_a_formula_needs_a_saved_value(read_items):
    content = edited(
        workbook(
            First=[["item", "title", "cost"], ["a", "=A2", 1], ["b", "=A3", "=1"], ["c", "=A4"], ["=A1"]]
        ),
        ('"B3"><f>A3</f><v />', '"B3" t="str"><f>A3</f><v>Ash</v>'),
        ('"B4"><f>A4</f>', '"B4" t="str"><f>A4</f>'),
    )
    with pytest.raises(BadFile, match=r"Line 2: .*formula with no saved value.*all 2 bad rows"):
        read_items(content)
    rows = read_items(content, skip_bad_rows=True)
    assert rows == [{"item": "b", "title": "Ash"}, {"item": "c", "title": None}]


def test_a_workbooks_escaped_line_ends_are_line_ends(read_items):
    content = workbook(First=[["item", "title"], ["a_x000D_", "Salt_x000D_\nRoad"], ["b_x1234_", "Ash"]])
    assert read_items(content) == [
        {"item": "a", "title": "Salt\r\nRoad"},
        {"item": "b_x1234_", "title": "Ash"},
    ]


def test_a_sheets_rows_out_of_order_are_not_dropped(read_ratings):
    content = workbook(First=[["u", "a", 1], ["u", "b", 2], ["u", "c", 3]])
    with pytest.raises(BadFile, match="row 3 after row 7"):
        read_ratings(edited(content, ('<row r="2"', '<row r="7"')))


def test_a_json_array_on_one_line_is_read_in_parts(read_items, monkeypatch):
    monkeypatch.setattr(structured, "MAX_LINE_LENGTH", 100)
    rows = [{"item": str(n), "title": "é]," * (n % 9) + "."} for n in range(300)]
    assert read_items(json.dumps(rows)) == rows
    with pytest.raises(BadFile, match=r"element 301 .* more than 100 characters"):
        read_items(json.dumps([*rows, {"item": "x" * 100}]))


def test_parquet_types_become_text(read_ratings, read_items, tmp_path):
    def parquet(query):
        duckdb.sql(query).write_parquet(str(tmp_path / "out"))
        return (tmp_path / "out").read_bytes()

    content = parquet(
        """SELECT 12.0::DOUBLE "User ID", 7 item, 4.1::FLOAT stars, DATE '2024-10-04' AS date"""
    )
    assert read_ratings(content) == [("12", "7", 4.1, 20_000 * DAY)]
    assert read_items(parquet("SELECT 1 id, ['a|b'] genres")) == [{"item": "1", "categories": ["a|b"]}]
    with pytest.raises(BadFile, match="Cannot read"):
        read_ratings(content[:-9])


def test_quoted_text_survives_across_blocks_and_lines_are_counted(read_items):
    draw = random.Random(0)
    titles = ["x" + "".join(draw.choices(' ,"\n\r\\é', k=600)) + " " for _ in range(4_000)]
    csv.writer(file := io.StringIO()).writerows([("item", "title"), *enumerate(titles)])
    text = file.getvalue()
    next_line = text.count("\n") + 1
    assert [row["title"] for row in read_items(text)] == titles
    with pytest.raises(BadFile, match=f"Line {next_line}: "):
        read_items(text + "..,x\n")


def test_an_open_quote_spoils_only_its_own_row(read_ratings):
    text = 'user,item,rating\nu,"a,1\nu,b,2\nu,"c",3\nu,"\\"d\\"",4\n'
    assert [row[1] for row in read_ratings(text, skip_bad_rows=True)] == ["b", "c", '"d"']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1::Salt, The (1995)::Drama|War\n", {"title": "Salt, The (1995)", "categories": ["Drama", "War"]}),
        ('1::"Live" Salt: II::Drama\n2::Ash::War\n', {"title": '"Live" Salt: II', "categories": ["Drama"]}),
        ("1|Salt, The|01-Jan-1995||http://a.test/s|0|1\n", {"title": "Salt, The", "url": "http://a.test/s"}),
        ('{"asin": 1, "categories": [["a", "b"], ["a"]]}', {"categories": ["a", "b"]}),
        ("1,2003,Salt\n2,2004,Ash\n", {"title": "Salt"}),
        ("movieId,title,genres\n1,Salt,(no genres listed)\n", {"title": "Salt", "categories": []}),
        ('anime_id,name,genre\n1,Salt,"Drama, War"\n', {"title": "Salt", "categories": ["Drama", "War"]}),
        ('id,category\n1,"Home, Garden"\n', {"categories": ["Home, Garden"]}),
        ('id,categories\n1,"Home, Garden"\n2,Toys\n', {"categories": ["Home, Garden"]}),
        ('id,categories\n1,"Bars, Food"\n2,Food\n', {"categories": ["Bars", "Food"]}),
        ("id,categories\n1,Drama;War\n", {"categories": ["Drama", "War"]}),
        ('id,genres\n1,"{War,""Salt, Ash""}"\n2,{}\n', {"categories": ["War", "Salt, Ash"]}),
        ("id,genres\n1,\"[{'id': 16, 'name': 'War'}]\"\n", {"categories": ["War"]}),
        ("id,title,url,genres\n1,NULL,NULL,\\N\n", {"title": "NULL", "url": None, "categories": []}),
        ("id,tags\n1,\"['a', 'b']\"\n", {"categories": ["a", "b"]}),
        (
            "book_id,isbn,authors,original_title,title\n1,9,Ann,Sel,Salt\n",
            {"title": "Salt", "subtitle": "Ann"},
        ),
        ("item,title,subtitle\n1,'=1+1,'tis\n", {"title": "=1+1", "subtitle": "'tis"}),
    ],
)
def test_item_files(read_items, content, expected):
    assert read_items(content)[0] == {"item": "1"} | expected


def test_what_is_too_large_is_refused(read_ratings, monkeypatch):
    monkeypatch.setattr(formats, "_ALWAYS_UNPACKED_BYTES", 1_000)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 3_000_000)
    for content in (gzip.compress(b"\n" * 3_000_000), file.getvalue()):
        with pytest.raises(BadFile, match="times its size"):
            read_ratings(content)
    with pytest.raises(BadFile, match="1,000 columns"):
        read_ratings("1," * 1_001 + "1\n")
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(BadFile, match="in parts"):
        read_ratings(CLEAN)
