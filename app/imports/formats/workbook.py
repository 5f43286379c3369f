"""A sheet of an xlsx workbook."""

import csv
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from app.imports.formats.delimited import load_numbered
from app.imports.formats.source import (
    HEAD_ROWS,
    BadFile,
    Row,
    Selection,
    Source,
    check_unpacked_size,
    check_width,
)

_MOST_ROWS = 1_048_576  # of a sheet in Excel


def open_workbook(path: Path, scratch: DuckDBPyConnection, wanted: str | None) -> Source:
    plain = path.with_name("sheet.csv")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            name, others = _copy_sheet(path, plain, wanted)
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile and of its XML parser through
        raise BadFile(f"Cannot read the workbook, which may be damaged: {error}.") from error
    with closing(_rows(plain)) as rows:
        head = list(islice(rows, HEAD_ROWS))
    choice = [f"Only the sheet {name!r} was read; --sheet chooses another."] if others and not wanted else []
    return Source(f"the sheet {name!r} of a workbook", head, partial(_load, plain, scratch), None, choice)


def _copy_sheet(path: Path, plain: Path, wanted: str | None) -> tuple[str, bool]:
    """Gives the sheet's name, and whether there are others."""
    import openpyxl  # slow to load

    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadFile("The file is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx.")
        check_unpacked_size(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
    with path.open("rb") as file, plain.open("w", encoding="utf-8", newline="") as target:
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
        chosen = [
            sheet for sheet in sheets if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
        ]
        if not chosen:
            raise BadFile(f"Give --sheet one of {', '.join(repr(sheet.title) for sheet in sheets)}.")
        for sheet in chosen:
            csv.writer(target).writerows(_filled_rows(sheet))
            if target.tell():
                break
        return sheet.title, len(sheets) > 1


def _filled_rows(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for line, row in enumerate(sheet.iter_rows(), 1):
        if line > _MOST_ROWS:
            raise BadFile(f"The sheet has more than {_MOST_ROWS:,} rows. Save it as CSV.")
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        check_width(cells)
        if cells:
            yield [line, *cells]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, date):
        return value.isoformat()
    if type(value) in (int, float) and value == int(value):
        # The format 000 is how a spreadsheet keeps showing 007.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)
    return str(value).strip()


def _rows(plain: Path) -> Generator[Row, None, None]:
    with plain.open(encoding="utf-8", newline="") as file:
        for line, *cells in csv.reader(file):
            yield Row(int(line), cells)


def _load(plain: Path, scratch: DuckDBPyConnection, selection: Selection) -> None:
    numbered = plain.with_name("numbered.csv")
    with numbered.open("w", encoding="utf-8", newline="") as target:
        writer = csv.writer(target, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for line, cells in _rows(plain):
            if line >= selection.first_line:
                writer.writerow([line, *(cells + [""] * selection.width)[: selection.width]])
    load_numbered(numbered, scratch, ",", replace(selection, keeps_empty_text=False))
