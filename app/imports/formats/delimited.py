"""CSV and its kin."""

import csv
import glob
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, compress, islice, repeat
from pathlib import Path

from duckdb import DuckDBPyConnection

from app.imports.formats.formulas import unescaped
from app.imports.formats.source import HEAD_ROWS, MAX_LINE_LENGTH, Row, Selection, Source
from app.imports.formats.text import Lines, Tidier, open_text, unify_line_ends
from app.imports.options import ImportOptions

# The less likely a character is inside a value, the earlier it is tried.
_SEPARATORS = {
    "::": "'::'",
    ",\t": "commas and tabs",
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "pipes",
    " ": "spaces",
}
_HEAD_LENGTH = 200_000
_EVEN_ENOUGH = 0.6  # a file may have titles and bad rows
_ID_AND_SEPARATOR = re.compile(r"\d+[,|]\D")

_MAX_RECORD_BYTES = 4 * MAX_LINE_LENGTH

# A parallel scan guesses where the rows begin after each split, and drops rows if a bad one misleads it.
_LOAD = """
    CREATE TABLE cells AS SELECT line, {fields} FROM read_csv(
        $path, columns = $columns, delim = $separator, max_line_size = $max_line, buffer_size = 4 * $max_line,
        header = false, auto_detect = false, quote = '"', escape = '"', new_line = '\\n',
        hive_partitioning = false, store_rejects = true, allow_quoted_nulls = $quoted_nulls, parallel = false
    )
"""
_KEEP_REJECTS = r"""
    INSERT INTO rejects
    SELECT regexp_extract(csv_line, '\d+')::BIGINT AS start, CASE min(error_type::VARCHAR)
        WHEN 'MISSING COLUMNS' THEN 'it has fewer fields than the first row'
        WHEN 'TOO MANY COLUMNS'
            THEN 'it has more fields than the first row; put quotes around a value that holds the separator'
        WHEN 'UNQUOTED VALUE' THEN 'a quote is not closed'
        ELSE min(error_message) END,
        replace(substr(regexp_replace(min(csv_line), '^\s*\d+', ''), 1 + length($separator)), '""?', '"')
    FROM reject_errors GROUP BY start
"""


def open_delimited(
    path: Path, scratch: DuckDBPyConnection, options: ImportOptions, is_header: Callable[[list[str]], bool]
) -> Source:
    candidates = [options.separator] if options.separator else list(_SEPARATORS)
    heads = {separator: _head(path, options.encoding, separator) for separator in candidates}
    separator = max(heads, key=lambda candidate: _fitness(heads[candidate], is_header))
    notes: list[str] = []
    load = partial(_load, path, scratch, options.encoding, separator, notes)
    name = _SEPARATORS.get(separator, repr(separator))
    return Source(f"text separated by {name}", heads[separator], load, assumptions=notes)


def load_numbered(
    path: Path,
    scratch: DuckDBPyConnection,
    separator: str,
    selection: Selection,
    cell: Callable[[str], str] = str,
) -> None:
    """Load the table `cells` from UTF-8 records that each begin with their line's number."""
    fields = ", ".join(f'{cell(f"c{index}")} AS "{name}"' for name, index in selection.columns.items())
    parameters = {
        "path": glob.escape(str(path)),
        "columns": {"line": "BIGINT"} | {f"c{index}": "VARCHAR" for index in range(selection.width)},
        "separator": separator,
        "quoted_nulls": not selection.keeps_empty_text,
        "max_line": _MAX_RECORD_BYTES,
    }
    scratch.execute(_LOAD.format(fields=fields), parameters)
    scratch.execute(_KEEP_REJECTS, {"separator": separator})
    path.unlink()


def _head(path: Path, encoding: str, separator: str) -> list[Row]:
    csv.field_size_limit(4 * MAX_LINE_LENGTH)
    with open_text(path, encoding) as file:
        blocks = (
            _filled(*block, separator)
            for block in Tidier(separator).records(Lines(file, encoding), _HEAD_LENGTH)
        )
        first = next(filter(None, (list(islice(block, HEAD_ROWS)) for block in blocks)), [])
    return [Row(line, _cells(record, separator)) for line, record in first]


def _cells(record: str, separator: str) -> list[str]:
    # The csv module takes only one character as a separator.
    [cells] = csv.reader([record.replace(separator, "\0")], delimiter="\0")
    return [cell.replace("\0", separator) for cell in cells]


def _fitness(head: list[Row], is_header: Callable[[list[str]], bool]) -> tuple[bool, float]:
    """Whether a separator reveals a header, and how evenly it splits the rows."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    if not widths:
        return False, 0
    [(width, count)] = widths.most_common(1)
    named = any(len(row.cells) == width and is_header(row.cells) for row in head[:30])
    # A row that begins `1|Salt, The` is not separated by commas.
    unsplit = sum(bool(_ID_AND_SEPARATOR.match(row.cells[0])) for row in head)
    return named, min(min(count, len(head) - unsplit) / len(head), _EVEN_ENOUGH)


def _filled(numbers: Iterable[int], records: list[str], separator: str) -> Iterator[tuple[int, str]]:
    content = map(str.strip, records, repeat(f'{separator} \t"'))
    return compress(zip(numbers, records, strict=True), content)


def _load(
    path: Path,
    scratch: DuckDBPyConnection,
    encoding: str,
    separator: str,
    notes: list[str],
    selection: Selection,
) -> int:
    numbered = path.with_name("numbered.csv")
    template = f"%d{separator.replace('%', '%%')}%s\n"
    count = 0
    swallowing: list[tuple[int, int]] = []
    with open_text(path, encoding) as file, numbered.open("w", encoding="utf-8", newline="") as target:
        for numbers, records in Tidier(separator).records(Lines(file, encoding)):
            rows = _filled(numbers, records, separator)
            if numbers[0] < selection.first_line:
                rows = (row for row in rows if row[0] >= selection.first_line)
            values = tuple(chain.from_iterable(rows))
            count += len(values) // 2
            target.write(template * (len(values) // 2) % values)
            swallowing += _swallowing_records(numbers, records, separator, selection.width)
    load_numbered(numbered, scratch, separator, selection, unescaped)
    if swallowing:
        notes.append(_swallowing_note(swallowing))
    return count


def _swallowing_records(
    numbers: list[int], records: list[str], separator: str, width: int
) -> Iterator[tuple[int, int]]:
    """The first and last line of each record whose lines mostly have the separators of whole rows."""
    if "\n" not in unify_line_ends("".join(records)):
        return
    for number, record in zip(numbers, records, strict=True):
        lines = unify_line_ends(record).split("\n")
        are_rows = [line.count(separator) >= width - 1 for line in lines if line.strip()]
        if len(are_rows) > 1 and 2 * sum(are_rows) > len(are_rows):
            yield number, number + len(lines) - 1


def _swallowing_note(spans: list[tuple[int, int]]) -> str:
    (first, last), *others = spans
    swallowed = (
        f"line {last}, which looks like a row"
        if last == first + 1
        else f"lines {first + 1} to {last}, which look like rows"
    )
    note = f"The quoted cell on line {first} takes in {swallowed}. If its quote is a stray one, remove it."
    if others:
        note += f" Cells like it: {len(others):,} more, the next on line {others[0][0]}."
    return note
