"""Every row of a file is loaded or rejected, however the file is cut up to be read."""

import csv
import json
from dataclasses import replace

import duckdb
import openpyxl
import pytest

from app.imports import formats, reading
from app.imports.formats import BadFile, delimited
from app.imports.kinds import ITEMS, RATINGS
from app.imports.options import ImportOptions
from app.imports.reading import read_table


def lines_read(path, kind=RATINGS):
    with read_table(path, kind, ImportOptions()) as table:
        return [
            [line for (line,) in table.scratch.execute(f"SELECT line FROM {name} ORDER BY line").fetchall()]
            for name in ("cells", "rejects")
        ]


@pytest.mark.parametrize("bad", ["u,i,3,some,words", "u,i", 'u,"i,3,words'])
def test_a_bad_row_at_each_place_around_a_split(saved, monkeypatch, bad):
    monkeypatch.setattr(delimited, "_MAX_RECORD_BYTES", 60, raising=False)  # buffers of about ten rows
    for place in range(4, 24):
        rows = ["user,item,rating,review", *(f"u{n},i{n},3,some words" for n in range(60))]
        rows[place - 1] = bad
        good = [line for line in range(2, 62) if line != place]
        assert lines_read(saved("\n".join(rows))) == [good, [place]]


def test_a_bad_row_just_after_the_first_eight_megabytes(saved):
    rows = [f"u,i,3,{'word ' * 200}" for _ in range(10_000)]
    # As DuckDB gets them, the rows begin with their line's number.
    size, place = 0, 0
    while size <= 8_000_000:
        size += len(f"{place + 2},{rows[place]}")
        place += 1
    rows[place] = rows[place].replace(" ", ",", 1)
    good, bad = lines_read(saved("\n".join(["user,item,rating,review", *rows])))
    assert (len(good), bad) == (9_999, [place + 2])


def write_rows(path, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [rows[0], *(row.values() for row in rows)]:
            book.active.append(list(row))
        book.save(path)
    elif path.suffix == ".parquet":
        duckdb.sql(f"SELECT unnest({rows}, recursive := true)").write_parquet(str(path))
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet", ".json", ".jsonl"])
def test_a_row_that_the_loader_loses_stops_the_import(tmp_path, monkeypatch, ending):
    def open_lossy(plain, scratch, *arguments):
        def load(selection):
            rows = source.load(selection)
            scratch.execute("DELETE FROM cells WHERE item = 'b'")
            return rows

        source = open_whole(plain, scratch, *arguments)
        return replace(source, load=load)

    path = tmp_path / f"ratings{ending}"
    write_rows(path, [{"user": "u", "item": item, "rating": 3} for item in "abc"])
    assert len(lines_read(path)[0]) == 3
    open_whole = reading._open
    monkeypatch.setattr(reading, "_open", open_lossy)
    with pytest.raises(BadFile, match="has 3 rows, but reading it gave 2"):
        lines_read(path)


def test_a_row_group_may_be_larger_than_the_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MEMORY_MB", 30)
    rows = "SELECT n AS id, repeat(md5(n::VARCHAR), 12) AS title FROM range(100000) AS numbers(n)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "items"), compression="uncompressed")
    assert len(lines_read(tmp_path / "items", ITEMS)[0]) == 100_000
