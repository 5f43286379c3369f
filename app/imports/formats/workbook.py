"""A sheet of an xlsx workbook, with what openpyxl alone would miss."""

import csv
import json
import re
import shutil
import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZIP_DEFLATED, ZipFile

from duckdb import DuckDBPyConnection

from app.imports.formats import HEAD_ROWS, BadFile, Row, Selection, Source, check_unpacked_size, check_width
from app.imports.formats.delimited import load_numbered

_MOST_ROWS = 1_048_576  # of a sheet in Excel
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_ROW, _FORMULA, _VALUE, _INLINE_TEXT = (f"{{{_MAIN}}}{tag}" for tag in ("row", "f", "v", "is"))
# Strict Open XML is the usual format under other namespaces, which openpyxl does not know.
_STRICT = b"http://purl.oclc.org/ooxml/"
_USUAL_NAMESPACES = {
    _STRICT + b"spreadsheetml/main": _MAIN.encode(),
    _STRICT + b"officeDocument/": b"http://schemas.openxmlformats.org/officeDocument/2006/",
    _STRICT + b"drawingml/": b"http://schemas.openxmlformats.org/drawingml/2006/",
}
_START_BYTES = 1 << 20  # a part declares its namespaces at its start
# openpyxl has already unescaped some underscores, so to undo more than these would change `a_x1234_`.
_ESCAPED_CONTROL = re.compile(r"_x(?!0000)(00[01][0-9A-Fa-f]|005[Ff])_")
_UNSAVED = "has a formula with no saved value; open the workbook in a spreadsheet and save it"
_REJECT_FAULTS = """
    INSERT INTO rejects SELECT line, fault, whole_row FROM cells WHERE fault IS NOT NULL;
    DELETE FROM cells WHERE fault IS NOT NULL;
    ALTER TABLE cells DROP fault;
    ALTER TABLE cells DROP whole_row
"""


def open_workbook(path: Path, scratch: DuckDBPyConnection, sheet: str | None, not_rated: list[str]) -> Source:
    plain = path.with_name("sheet.jsonl")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            name, others = _copy_sheet(_readable(path), plain, sheet)
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile and of its XML parser through
        raise BadFile(f"Cannot read the workbook, which may be damaged: {error}.") from error

    def load(selection: Selection) -> int:
        numbered, width, count = plain.with_name("numbered.csv"), selection.width, 0
        read = {index: field for field, index in selection.columns.items()}
        with plain.open(encoding="utf-8") as file, numbered.open("w", encoding="utf-8", newline="") as target:
            writer = csv.writer(target, lineterminator="\n", quoting=csv.QUOTE_ALL)
            rows = (row for row in map(json.loads, file) if row[0] >= selection.first_line)
            for line, cells, faults in rows:
                cells, fault, count = (cells + [""] * width)[:width], "", count + 1
                for index, why in faults:  # a cell without a value counts only if its column is read
                    if read.get(index) == "description":  # an item can do without one
                        cells[index] = ""
                    elif index in read and not (read[index] == "rating" and cells[index] in not_rated):
                        fault = fault or f"the cell in column {index + 1} {why}"
                writer.writerow([line, *cells, fault, ",".join(cells) if fault else ""])
        columns = selection.columns | {"fault": width, "whole_row": width + 1}
        wider = replace(selection, width=width + 2, columns=columns, keeps_empty_text=False)
        load_numbered(numbered, scratch, ",", wider)
        scratch.execute(_REJECT_FAULTS)
        return count

    with plain.open(encoding="utf-8") as file:
        head = [Row(*json.loads(row)[:2]) for row in islice(file, HEAD_ROWS)]
    notes = [f"Only the sheet {name!r} was read; --sheet chooses another."] * (others and not sheet)
    return Source(f"the sheet {name!r} of a workbook", head, load, assumptions=notes)


def _copy_sheet(path: Path, plain: Path, wanted: str | None) -> tuple[str, bool]:
    """Gives the sheet's name, and whether there are others."""
    from openpyxl.reader.excel import ExcelReader  # slow to load

    with path.open("rb") as file, plain.open("w", encoding="utf-8") as target:
        reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read()
        sheets = reader.wb.worksheets
        if not sheets:
            raise BadFile("The workbook has no sheet of cells. Save its table as xlsx or CSV.")
        chosen = [
            sheet for sheet in sheets if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
        ]
        if not chosen:
            raise BadFile(f"Give --sheet one of {', '.join(repr(sheet.title) for sheet in sheets)}.", "sheet")
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        for sheet in chosen:
            with reader.archive.open(parts[sheet.title]) as xml:
                target.writelines(json.dumps(row) + "\n" for row in _filled_rows(sheet, xml))
            if target.tell():
                break
        return sheet.title, len(sheets) > 1


def _readable(path: Path) -> Path:
    """The workbook, or a copy of it that openpyxl can read."""
    with ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise BadFile("The file is a zip archive, not an xlsx workbook. Unpack it, or save it as xlsx.")
        check_unpacked_size(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
        with archive.open("xl/workbook.xml") as file:
            if _STRICT + b"spreadsheetml/main" not in file.read(_START_BYTES):
                return path
        usual = path.with_name("usual.xlsx")
        with ZipFile(usual, "w", ZIP_DEFLATED, compresslevel=1) as copy:
            for name in archive.namelist():
                with archive.open(name) as source, copy.open(name, "w", force_zip64=True) as target:
                    start = source.read(_START_BYTES)
                    for strict, namespace in _USUAL_NAMESPACES.items():
                        start = start.replace(strict, namespace)
                    target.write(start)
                    shutil.copyfileobj(source, target)
        return usual


def _filled_rows(sheet: Any, xml: IO[bytes]) -> Iterator[tuple[int, list[str], list[tuple[int, str]]]]:
    """Each row's number, its cells, and why those have no value that have none.

    openpyxl gives the values. It drops a row that is out of order and takes an unsaved formula for an
    empty cell, so the sheet's XML says which rows and formulas there are."""
    sheet.reset_dimensions()  # some programs state them wrongly
    rows = enumerate(sheet.iter_rows(), 1)
    for line, element in _row_elements(xml):
        row = next(row for number, row in rows if number == line)
        cells = [_text(cell) for cell in row]
        faults = {
            index: f"shows the error {cells[index][:40]}"
            for index, cell in enumerate(row)
            if cell.data_type == "e" and cells[index]
        }
        for index, formula in _unsaved_formulas(element):
            cells[index], faults[index] = f"={formula}", _UNSAVED
        while cells and not cells[-1]:
            cells.pop()
        check_width(cells)
        if cells:
            yield line, cells, list(faults.items())


def _row_elements(xml: IO[bytes]) -> Iterator[tuple[int, Element]]:
    line = 0
    for _, element in iterparse(xml):  # openpyxl has read the start, and refused any entities
        if element.tag == _ROW:
            previous, line = line, int(float(element.get("r", line + 1)))
            if line <= previous:
                raise BadFile(f"The sheet has row {line} after row {previous}. Save it again, or as CSV.")
            if line > _MOST_ROWS:
                raise BadFile(f"The sheet has more than {_MOST_ROWS:,} rows. Save it as CSV.")
            yield line, element
            element.clear()


def _unsaved_formulas(row: Element) -> Iterator[tuple[int, str]]:
    if next(row.iter(_FORMULA), None) is None:
        return
    from openpyxl.utils import coordinate_to_tuple  # slow to load

    column = 0
    for cell in row:
        column = coordinate_to_tuple(place)[1] if (place := cell.get("r")) else column + 1
        formula, value = cell.findtext(_FORMULA), cell.findtext(_VALUE)
        is_saved = value or (value == "" and cell.get("t") == "str") or cell.find(_INLINE_TEXT) is not None
        if formula is not None and not is_saved:
            yield column - 1, formula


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
    return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), str(value)).strip()
