"""A file as a table of text, in a scratch DuckDB database. Nothing here knows what a rating is."""

import csv
import glob
import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from app.errors import BadInput

MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 1_000

_DUCKDB_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "512MB",  # beyond it, DuckDB spills into the scratch folder
    "threads": 2,  # each one needs its share of that memory
    "autoinstall_known_extensions": False,
}
_LOAD = """
    CREATE TABLE cells AS FROM read_csv(
        $path, columns = $columns, max_line_size = $max_line, header = true, auto_detect = false,
        delim = ',', quote = '"', escape = '"', hive_partitioning = false,
        store_rejects = true, rejects_limit = 100
    )
"""
_REJECT_REASONS = {
    "MISSING COLUMNS": "it has fewer fields than the header",
    "TOO MANY COLUMNS": "it has more fields than the header; put quotes around a value with a comma",
    "UNQUOTED VALUE": "a quote is not closed, or text follows the closing quote",
    "INVALID ENCODING": "it is not UTF-8 text",
    "LINE SIZE OVER MAXIMUM": f"it is longer than {MAX_LINE_BYTES:,} bytes",
}


class BadFile(BadInput):
    code = "invalid_file"


class BadRow(BadFile):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"Line {line}: {reason}. Nothing was stored.")


@dataclass(frozen=True)
class TextTable:
    """The table `cells`: a column `c0`, `c1`… for each name in `header`, NULL where a cell is empty.

    Its `rowid` counts the rows from 0, in the file's order.
    """

    scratch: duckdb.DuckDBPyConnection
    header: list[str]
    text: Path

    def bad_row(self, rowid: int, reason: str) -> BadRow:
        lines = (line for line, fields in _records(self.text) if fields)
        return BadRow(next(islice(lines, rowid + 1, None)), reason)


@contextmanager
def read_table(path: Path) -> Iterator[TextTable]:
    """Read a comma-separated UTF-8 file with a header, gzipped if its name ends in `.gz`."""
    with TemporaryDirectory(prefix="foretaste-") as folder:
        text = Path(folder, "text.csv")
        _unpack(path, text)
        header = _read_header(text)
        try:
            with duckdb.connect(Path(folder, "scratch.duckdb"), config=_DUCKDB_SETTINGS) as scratch:
                scratch.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                table = TextTable(scratch, header, text)
                _load(table)
                yield table
        except (duckdb.InvalidInputException, duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise BadFile(f"Cannot read {path}: {str(error).splitlines()[0]}") from error


def _unpack(path: Path, text: Path) -> None:
    """DuckDB checks no gzip checksum and refuses mixed line ends, so it is given a plain copy."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        # Bytes that do not decode pass through, for DuckDB to report with their line.
        with (
            opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as source,
            text.open("w", encoding="utf-8", errors="surrogateescape", newline="") as target,
        ):
            shutil.copyfileobj(source, target)
    except (OSError, EOFError, zlib.error) as error:
        raise BadFile(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _read_header(text: Path) -> list[str]:
    _, header = next(_records(text), (1, []))
    if not header:
        raise BadFile("The file must begin with a header line that names its columns.")
    if len(header) > MAX_COLUMNS:
        raise BadRow(1, f"it has more than {MAX_COLUMNS:,} columns")
    return header


def _load(table: TextTable) -> None:
    columns = {f"c{index}": "VARCHAR" for index in range(len(table.header))}
    path = glob.escape(str(table.text))
    table.scratch.execute(_LOAD, {"path": path, "columns": columns, "max_line": MAX_LINE_BYTES})
    query = "SELECT line, error_type, error_message FROM reject_errors ORDER BY line LIMIT 1"
    if reject := table.scratch.execute(query).fetchone():
        record, kind, message = reject
        # DuckDB counts a record as one line, however many its quoted values span.
        line, _ = next(islice(_records(table.text), record - 1, None), (record, []))
        raise BadRow(line, _REJECT_REASONS.get(kind, message))


def _records(text: Path) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts. An empty line has no fields."""
    csv.field_size_limit(MAX_LINE_BYTES)
    with text.open(encoding="utf-8", errors="replace", newline="") as file:
        reader = csv.reader(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""))
        line = 1
        try:
            for fields in reader:
                yield line, fields
                line = reader.line_num + 1
        except csv.Error:
            reason = f"it is longer than {MAX_LINE_BYTES:,} bytes, or a quote is not closed"
            raise BadRow(line, reason) from None
