"""A file of any format as a table of text, in a scratch DuckDB database."""

import gzip
import re
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from app.imports.columns import Layout, find_layout
from app.imports.formats.delimited import open_delimited
from app.imports.formats.source import BadFile, Source, check_unpacked_size
from app.imports.formats.structured import open_json, open_parquet
from app.imports.formats.text import Lines, open_text
from app.imports.formats.workbook import open_workbook
from app.imports.names import RATINGS, Kind
from app.imports.options import ImportOptions
from app.imports.scratch import scratch_database, scratch_folder
from models.data.scale import Scale

__all__ = ["BadFile", "TextTable", "read_table"]

_THREADS = 2  # each one needs its share of the memory
_DAY = """regexp_replace("timestamp", '[T ]00:00:00$', '')"""  # a typed date may come with midnight
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar": "an archive. Unpack it",
    rb"SQLite format 3": "a SQLite database. Export its table as CSV",
    rb"%PDF-\d": "a PDF document, not a table. Export the table as CSV or xlsx",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "an image, not a table",
    rb"(?s:RIFF.{4}(WEBP|WAVE|AVI )|\0{3}.ftyp)": "an image, a sound or a video, not a table",
}


@dataclass(frozen=True)
class TextTable:
    """The tables `cells` and `rejects` of a `Source`, with what was assumed to get them."""

    scratch: duckdb.DuckDBPyConnection
    folder: Path  # for other scratch files
    options: ImportOptions
    format: str
    layout: Layout
    assumptions: list[str]
    scale: Scale | None  # that the file itself states
    has_types: bool = False  # then the cells of attributes are JSON
    # The options that a rule advises, by the first line that it rejects.
    reject_flags: dict[int, Sequence[str]] = field(default_factory=dict)

    def one(self, query: str) -> tuple[Any, ...]:
        [row] = self.scratch.execute(query).fetchall()
        return row

    def batches(self, query: str, size: int) -> Iterator[list[Any]]:
        """Yield a query's rows in batches, on a separate cursor so that other queries may run meanwhile."""
        with self.scratch.cursor() as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(size):
                yield rows


@contextmanager
def read_table(path: Path, kind: Kind, options: ImportOptions) -> Iterator[TextTable]:
    with scratch_folder() as folder:
        plain = folder / "file"
        _unpack(path, plain)
        try:
            with scratch_database(folder, threads=_THREADS) as scratch:
                scratch.execute("SET GLOBAL TimeZone = 'UTC'")
                scratch.execute("CREATE TABLE rejects (line BIGINT, reason VARCHAR, text VARCHAR)")
                try:
                    source = _open(plain, scratch, kind, options)
                    layout = _find_layout(source, kind, options)
                    _check_count(scratch, source.load(layout.selection))
                except duckdb.Error as error:  # a damaged Parquet file raises any kind
                    raise _unreadable(error, plain) from error
                plain.unlink()
                if parts := [name for name in layout.selection.columns if name.startswith("time_part_")]:
                    joined = f"trim(concat_ws(' ', {_DAY}, {', '.join(parts)}))"
                    scratch.execute(f'UPDATE cells SET "timestamp" = {joined}')
                table = TextTable(
                    scratch,
                    folder,
                    options,
                    source.format,
                    layout,
                    source.assumptions + layout.assumptions,
                    Scale.parse(source.scale) if source.scale else None,
                    source.has_types,
                )
                try:
                    yield table
                except BadFile as error:
                    error.advise(layout.other_kind if kind is RATINGS else None)
                    raise
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise _unreadable(error, plain) from error


def _find_layout(source: Source, kind: Kind, options: ImportOptions) -> Layout:
    """Find the layout. An error also lists the assumptions, as one (the wrong sheet) may be its cause."""
    try:
        return find_layout(source, kind, options)
    except BadFile as error:
        detail = " ".join([error.detail, *source.assumptions])
        raise BadFile(detail, flags=[*error.flags, *source.flags], headings=error.headings) from None


def _check_count(scratch: duckdb.DuckDBPyConnection, rows: int) -> None:
    """Raise unless each of the file's rows was loaded or rejected exactly once."""
    query = "SELECT count(*) FROM (SELECT line FROM cells UNION ALL SELECT line FROM rejects)"
    [(found,)] = scratch.execute(query).fetchall()
    if found != rows:
        raise BadFile(
            f"The file has {rows:,} rows, but reading it gave {found:,}. Nothing was stored. "
            "Save it again, or in another format."
        )


def _unreadable(error: duckdb.Error, plain: Path) -> BadFile:
    return BadFile(f"Cannot read the file: {str(error).splitlines()[0].replace(str(plain), 'FILE')}")


def _unpack(path: Path, plain: Path) -> None:
    """Put the file's uncompressed content at `plain`.

    DuckDB checks no gzip checksum and takes a file's name for a pattern.
    """
    try:
        with path.open("rb") as file:
            status = path.stat()
            is_regular = stat.S_ISREG(status.st_mode)
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            source = gzip.GzipFile(fileobj=file) if is_packed else file
            if is_regular:
                check_unpacked_size(status.st_size, status.st_size)
            with plain.open("wb") as target:
                while data := source.read(1 << 20):
                    target.write(data)
                    check_unpacked_size(target.tell(), file.tell() if is_regular else target.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadFile(f"Cannot read the file, which is damaged or cut short: {error}.") from error
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from error


def _open(plain: Path, scratch: duckdb.DuckDBPyConnection, kind: Kind, options: ImportOptions) -> Source:
    """Open the file in the format that its content shows, since an upload may have no name."""
    with plain.open("rb") as file:
        start = file.read(512)
    if start.startswith((b"PAR1\x15", b"PAR1\0")):
        return open_parquet(plain, scratch)
    if start.startswith(b"PK\3\4"):
        return open_workbook(plain, scratch, options)
    for signature, advice in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise BadFile(f"The file is {advice}.")
    with open_text(plain, options.encoding) as text:
        opening = Lines(text, options.encoding).read_part(1_000)
    is_array = re.match(r"""\s*\[\s*(\{\s*["'}]|\[|\]\s*$)""", opening) is not None
    if not options.separator and (is_array or re.match(r"""\s*\{\s*["'}]""", opening)):
        return open_json(plain, scratch, options.encoding, is_array=is_array)
    return open_delimited(plain, scratch, options, kind.is_header)
