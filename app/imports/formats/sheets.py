"""The rows of an xlsx workbook's sheets as text, with what openpyxl alone would miss."""

import re
import shutil
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZIP_DEFLATED, ZipFile

from app.imports.formats.source import BadFile, check_unpacked_size, check_width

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


class SheetRow(NamedTuple):
    line: int
    cells: list[str]
    faults: dict[int, str]  # a column counted from 0, and why its cell has no value


def readable_workbook(path: Path) -> Path:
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


def filled_rows(sheet: Any, xml: IO[bytes]) -> Iterator[SheetRow]:
    """openpyxl gives the values. It drops a row that is out of order and takes an unsaved formula for an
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
            yield SheetRow(line, cells, faults)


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
