"""A sheet of an xlsx workbook."""

import csv
import json
import warnings
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from duckdb import DuckDBPyConnection

from app.imports.formats.delimited import load_numbered
from app.imports.formats.sheets import SheetRow, filled_rows, readable_workbook
from app.imports.formats.source import HEAD_ROWS, BadFile, Row, Selection, Source
from app.imports.options import ImportOptions

_REJECT_FAULTS = """
    INSERT INTO rejects SELECT line, fault, whole_row FROM cells WHERE fault IS NOT NULL;
    DELETE FROM cells WHERE fault IS NOT NULL;
    ALTER TABLE cells DROP fault;
    ALTER TABLE cells DROP whole_row
"""


def open_workbook(path: Path, scratch: DuckDBPyConnection, options: ImportOptions) -> Source:
    plain = path.with_name("sheet.jsonl")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            name, others = _copy_sheet(readable_workbook(path), plain, options.sheet)
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile and of its XML parser through
        raise BadFile(f"Cannot read the workbook, which may be damaged: {error}.") from error
    with closing(_rows(plain)) as rows:
        head = [Row(row.line, row.cells) for row in islice(rows, HEAD_ROWS)]
    guessed = others and not options.sheet
    choice = f"Only the sheet {name!r} was read; --sheet chooses another."
    load = partial(_load, plain, scratch, options.not_rated)
    return Source(
        f"the sheet {name!r} of a workbook",
        head,
        load,
        None,
        [choice] if guessed else [],
        flags=["sheet"] if guessed else [],
    )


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
            raise BadFile(
                f"Give --sheet one of {', '.join(repr(sheet.title) for sheet in sheets)}.", flags=["sheet"]
            )
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        for sheet in chosen:
            with reader.archive.open(parts[sheet.title]) as xml:
                for line, cells, faults in filled_rows(sheet, xml):
                    print(json.dumps([line, cells, list(faults.items())]), file=target)
            if target.tell():
                break
        return sheet.title, len(sheets) > 1


def _rows(plain: Path) -> Generator[SheetRow, None, None]:
    with plain.open(encoding="utf-8") as file:
        for line, cells, faults in map(json.loads, file):
            yield SheetRow(line, cells, dict(faults))


def _load(plain: Path, scratch: DuckDBPyConnection, not_rated: list[str], selection: Selection) -> int:
    numbered = plain.with_name("numbered.csv")
    width = selection.width
    count = 0
    with numbered.open("w", encoding="utf-8", newline="") as target:
        writer = csv.writer(target, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for row in _rows(plain):
            if row.line >= selection.first_line:
                count += 1
                if (described := selection.columns.get("description", -1)) in row.faults:
                    del row.faults[described]  # an item can do without a description
                    row.cells[described] = ""
                fault = _fault(row, selection, not_rated)
                cells = (row.cells + [""] * width)[:width]
                writer.writerow([row.line, *cells, fault, ",".join(cells) if fault else ""])
    columns = selection.columns | {"fault": width, "whole_row": width + 1}
    load_numbered(
        numbered, scratch, ",", replace(selection, width=width + 2, columns=columns, keeps_empty_text=False)
    )
    scratch.execute(_REJECT_FAULTS)
    return count


def _fault(row: SheetRow, selection: Selection, not_rated: list[str]) -> str:
    """Return why a row is bad, if it is. A cell without a value counts only if its column is read."""
    for index, fault in row.faults.items():
        means_no_rating = index == selection.columns.get("rating") and row.cells[index] in not_rated
        if index in selection.columns.values() and not means_no_rating:
            return f"the cell in column {index + 1} {fault}"
    return ""
