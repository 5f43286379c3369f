"""CSV and its kin, with the escape that keeps a spreadsheet from running their text as a formula."""

import csv
import glob
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress, islice, repeat
from operator import add
from pathlib import Path

from duckdb import DuckDBPyConnection

from app.imports import formats
from app.imports.formats import MAX_LINE_LENGTH, Lines, Row, Selection, Source, open_text, unify_line_ends

# The less likely a character is inside a value, the earlier it is tried.
_SEPARATORS = {"::": "'::'", ",\t": "commas and tabs", "\t": "tabs", ";": "semicolons", ",": "commas"}
_SEPARATORS |= {"|": "pipes", " ": "spaces"}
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
_QUOTED_CELL = r'"(?:[^"]++|"")*+'


_LEADING = r"'*[=+\-@\t\r]"
# A spreadsheet that splits at semicolons or tabs misses our quotes, so a cell may begin after any of these.
_BREAK = r"[;\t\r\n]"
# Inside a text, an apostrophe alone could be the text's own. A word joiner, which is invisible, tells ours.
_MARK = "'\u2060"
_INNER = rf'(?:{_MARK})*[ "]*[=+\-@]'

_STARTS_FORMULA = re.compile(_LEADING)
_BREAK_BEFORE_FORMULA = re.compile(f"({_BREAK})({_INNER})")


def escape_formulas(text: str) -> str:
    text = _BREAK_BEFORE_FORMULA.sub(rf"\1{_MARK}\2", text)
    return f"'{text}" if _STARTS_FORMULA.match(text) else text


def unescape_formulas(text: str) -> str:
    text = re.sub(f"({_BREAK}){_MARK}({_INNER})", r"\1\2", text)
    return text[1:] if text.startswith("'") and _STARTS_FORMULA.match(text) else text


def _unescaped(cell: str) -> str:
    """SQL for a cell's text without the escape, or without the `="007"` with which others keep zeros."""
    inner = rf"regexp_replace({cell}, $$({_BREAK}){_MARK}({_INNER})$$, '\1\2', 'g')"
    return rf"""
        CASE WHEN starts_with({cell}, '="') AND regexp_full_match({cell}, '="([^"]|"")*"')
            THEN nullif(replace({cell}[3:-2], '""', '"'), '')
        WHEN contains({cell}, '''') THEN regexp_replace({inner}, $$^'({_LEADING})$$, '\1')
        ELSE {cell} END
    """


def open_delimited(
    path: Path,
    scratch: DuckDBPyConnection,
    encoding: str,
    given: str | None,
    is_header: Callable[[list[str]], bool],
) -> Source:
    heads = {each: _head(path, encoding, each) for each in ([given] if given else _SEPARATORS)}
    separator = max(heads, key=lambda candidate: _fitness(heads[candidate], is_header))
    notes: list[str] = []

    def load(selection: Selection) -> int:
        numbered, count = path.with_name("numbered.csv"), 0
        template = f"%d{separator.replace('%', '%%')}%s\n"
        swallowing: list[tuple[int, int]] = []
        with open_text(path, encoding) as file, numbered.open("w", encoding="utf-8", newline="") as target:
            for numbers, records in _Tidier(separator).records(Lines(file)):
                rows = _filled(numbers, records, separator)
                if numbers[0] < selection.first_line:
                    rows = (row for row in rows if row[0] >= selection.first_line)
                values = tuple(chain.from_iterable(rows))
                count += len(values) // 2
                target.write(template * (len(values) // 2) % values)
                swallowing += _swallowing_records(numbers, records, separator, selection.width)
        load_numbered(numbered, scratch, separator, selection, _unescaped)
        if swallowing:
            (first, last), *others = swallowing
            lines = f"line {last}" if last == first + 1 else f"lines {first + 1} to {last}"
            more = f" Cells like it: {len(others):,} more, the next on line {others[0][0]}." if others else ""
            notes.append(
                f"The quoted cell on line {first} takes in {lines}, which may be meant as data. "
                f"If its quote is a stray one, remove it.{more}"
            )
        return count

    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        ends_line = file.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    name = f"text separated by {_SEPARATORS.get(separator, repr(separator))}"
    return Source(name, heads[separator], load, assumptions=notes, is_text=True, ends_line=ends_line)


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
        blocks = (_filled(*each, separator) for each in _Tidier(separator).records(Lines(file), _HEAD_LENGTH))
        first = next(filter(None, (list(islice(block, formats.HEAD_ROWS)) for block in blocks)), [])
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


class _Tidier:
    """Prepares delimited text for DuckDB, a block at a time.

    DuckDB gives no line numbers, refuses mixed line ends, cannot tell spaces inside quotes from those
    outside, and lets one open quote swallow the rows after it.
    """

    def __init__(self, separator: str) -> None:
        self._separator = separator
        mark = re.escape(separator)
        start, end = rf"(?:(?<![^\r\n])|(?<={mark}))", rf"(?={mark}|[\r\n])"
        padding = "" if separator == " " else " *+"
        self._quoted = re.compile(rf'{start}{padding}({_QUOTED_CELL}"){padding}{end}')
        self._quoted_or_open = re.compile(rf'{start}{padding}({_QUOTED_CELL}(?:"(?={padding}{end})|\Z))')
        self._runs_of_spaces = re.compile(rf"{start} {{2,}}+|(?<! ) {{2,}}+{end}" if padding else "  +")
        # Most blocks with quotes need no change, which one match shows several times faster than a split.
        cell = rf'"[^"\r\n]*+(?:""[^"\r\n]*+)*+"|(?! )[^"\r\n{mark}]*+(?<! )'
        self._already_tidy = re.compile(rf"(?:(?:{cell})(?:{mark}|\r?\n))*+")
        self._odd_quotes = re.compile(rf'{start}(?:"((?:[^"\\\n]|\\.)*+)"{end}|("(?:(?!{mark})[^\n])*+))')

    def records(
        self, lines: Lines, length: int = formats.BLOCK_LENGTH
    ) -> Iterator[tuple[list[int], list[str]]]:
        """For each block, the lines on which its records start, and the records."""
        line = 1
        while block := lines.read(length):
            has_quotes = '"' in block
            if has_quotes and not self._already_tidy.fullmatch(block):
                records = self._split_quoted(block + self._rest_of_open_cell(block, lines))
                spans = map(add, map(str.count, records, repeat("\n")), repeat(1))
                numbers = list(accumulate(spans, initial=line))
            else:
                records = (unify_line_ends(block) if has_quotes else self._trim(block)).split("\n")[:-1]
                numbers = list(range(line, line + len(records) + 1))
            line = numbers.pop()
            yield numbers, records

    def _rest_of_open_cell(self, text: str, lines: Lines) -> str:
        rest: list[str] = []
        length = 0
        while length <= MAX_LINE_LENGTH:
            parts = self._quoted_or_open.split(text)
            if parts[-1] or not (more := lines.read(0)):
                break
            rest.append(more)
            length += len(more)
            text = '"' + more
        return "".join(rest)

    def _split_quoted(self, block: str) -> list[str]:
        # No text holds NUL or a surrogate, so they can stand for a quoted cell and a record's end.
        parts = self._quoted.split(block)
        outside = self._trim("\0".join(parts[::2]))
        if '"' in outside:
            outside = self._odd_quotes.sub(_requote, outside)
        parts[::2] = outside.replace("\n", "\ud800").split("\0")
        return "".join(parts).split("\ud800")[:-1]

    def _trim(self, text: str) -> str:
        text = unify_line_ends(text)
        if " " not in text:
            return text
        if "  " in text:
            text = self._runs_of_spaces.sub(" ", text)
        for edge in {self._separator, "\n"} - {" "}:
            text = text.replace(f" {edge}", edge).replace(f"{edge} ", edge)
        return text.lstrip(" ")


def _requote(match: re.Match[str]) -> str:
    """Rewrite a cell that begins with a quote but is not quoted in the standard way."""
    escaped, plain = match.groups()
    if escaped is not None:
        plain = re.sub(r'\\(["\\])', r"\1", escaped)
    elif plain.count('"') % 2:
        return '""?' + plain.replace('"', "")  # DuckDB rejects this row, and only this one
    return '"' + str(plain).replace('"', '""') + '"'
