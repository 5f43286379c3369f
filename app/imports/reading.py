"""A file of any format as a table of fields in a scratch database, with the account of its rows."""

import codecs
import csv
import glob
import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from app.core.scratch import scratch_folder
from app.core.values import MAX_ID_LENGTH, from_microseconds
from app.imports import formats
from app.imports.columns import Layout, candidates
from app.imports.formats import BadFile, BadRow, Lines, Row, Source, check_unpacked_size, open_text
from app.imports.formats.delimited import escape_formulas, open_delimited
from app.imports.formats.structured import open_json, open_parquet, open_xml
from app.imports.formats.workbook import open_workbook
from app.imports.kinds import ITEMS, RATINGS, Kind
from app.imports.options import ImportOptions
from app.imports.recipes.mapper import Mapper
from app.imports.summary import LeftOut, Reject, Summary
from app.imports.values import shown_marks

MOST_MEMBERS = 10_000  # of a list that gives a row for each
SHOWN = 5
_THREADS = 2  # each one needs its share of the memory
_DAY = """regexp_replace("timestamp", '[T ]00:00:00$', '')"""  # a typed date may come with midnight
_TOTAL = r"(?i)(grand |sub-?)?(total[set]?|totaal|sum(m[ae])?|gesamt(summe|ergebnis)?|razem)([: (]+(\d.*)?)?"
_XML = rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!--|!DOC|[\w:]+(\s+[\w:]+=|>\s*<))"
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar": "an archive. Unpack it",
    rb"SQLite format 3": "a SQLite database. Export its table as CSV",
    rb"%PDF-\d": "a PDF document, not a table. Export the table as CSV or xlsx",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "an image, not a table",
    rb"(?s:RIFF.{4}(WEBP|WAVE|AVI )|\0{3}.ftyp)": "an image, a sound or a video, not a table",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not a table",
}


@dataclass
class Table:
    """A file that has been read into a scratch database.

    `cells` has a column `line` and one of text for each field. A kind puts its good rows in `parsed`.
    """

    scratch: duckdb.DuckDBPyConnection
    folder: Path  # for other scratch files
    kind: Kind
    options: ImportOptions
    source: Source
    layout: Layout
    read: int  # each of these rows ends up good, in `rejects`, or left out
    stride: int = 1  # where a line gives several rows, `line` is its number times this, plus their place
    is_export: bool = False  # one of Foretaste's own, which means what it says
    left_out: Counter[str] = field(default_factory=Counter)
    flags: dict[int, tuple[str, ...]] = field(default_factory=dict)  # advised, by the first row rejected

    @property
    def assumptions(self) -> list[str]:
        return self.source.assumptions

    @property
    def has_types(self) -> bool:
        """Whether the format has types of its own. The cells of attributes are then JSON."""
        return self.source.has_types and not self.layout.mapper

    @cached_property
    def marks(self) -> dict[str, str]:
        """The decimal marks that the file shows."""
        return shown_marks(self.layout.samples) if self.source.is_text else {}

    def note(self, text: str) -> None:
        if text not in self.assumptions:
            self.assumptions.append(text)

    def line(self, position: int) -> int:
        return position // self.stride

    def one(self, query: str, *parameters: object) -> tuple[Any, ...]:
        [row] = self.scratch.execute(query, parameters).fetchall()
        return row

    def run(self, statement: str, *parameters: object) -> None:
        self.scratch.execute(statement, parameters)

    def batches(self, query: str, size: int = 2_000) -> Iterator[list[Any]]:
        """A query's rows, on a cursor of their own so that other queries may run meanwhile."""
        with self.scratch.cursor() as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(size):
                yield rows

    def rows(self, query: str) -> Iterator[Any]:
        return chain.from_iterable(self.batches(query))

    def named_rows(self, query: str) -> Iterator[dict[str, Any]]:
        """The rows of a query that has all the columns of `cells`, by column."""
        names = self.cell_names()
        return (dict(zip(names, row, strict=True)) for row in self.rows(query))

    def cell_names(self) -> list[str]:
        return [name for name, *_ in self.rows("DESCRIBE cells")]

    def such_rows(self, condition: str) -> str:
        """A sentence on how many parsed rows meet the condition; empty if none does."""
        count, first = self.one(f"SELECT count(*), min(position) FROM parsed WHERE {condition}")
        return f"Such rows: {count:,}, the first on line {self.line(first)}." if count else ""

    def sample(self, columns: str) -> list[dict[str, str]]:
        """The first parsed rows for the summary. The columns are named as fields, but for `time`."""
        query = f"SELECT {columns} FROM parsed ORDER BY position LIMIT {SHOWN}"
        names = [column[0] for column in self.scratch.execute(query).description]
        rows = [dict(zip(names, row, strict=True)) for row in self.scratch.fetchall()]
        for row in rows:
            if (time := row.pop("time", None)) is not None:
                row["timestamp"] = from_microseconds(time).isoformat().replace("+00:00", "Z")
            row |= {name: f"{cell:.12g}" for name, cell in row.items() if isinstance(cell, float)}
        # Erasure finds a user's rows by the whole id.
        return [{name: (row.get(name) or "")[:MAX_ID_LENGTH] for name in self.layout.columns} for row in rows]

    def leave_out(self, reason: str, condition: str, *parameters: object, rows: str = "cells") -> None:
        self.left_out += Counter({reason: self.one(f"DELETE FROM {rows} WHERE {condition}", *parameters)[0]})

    def reject(self, name: str, condition: str, reason: str, *flags: str) -> None:
        """Move the rows that meet the condition to `rejects`, for what is in the field `name`."""
        if (first := self.one(f"SELECT min(position) FROM parsed WHERE {condition}")[0]) is None:
            return
        self.flags[first], text = flags, f"""coalesce("{name}", '')"""
        shown = f"left({text}, 40) || if(length({text}) > 40, '...', '')"
        told = f"format('the {name} ''{{}}'' {{}}', {shown}, ?::VARCHAR)"
        rows = f"cells WHERE line IN (SELECT position FROM parsed WHERE {condition})"
        self.run(f"INSERT INTO rejects SELECT line, {told}, NULL FROM {rows}", reason)
        self.run(f"DELETE FROM parsed WHERE {condition}")

    def summarize(self, good: int) -> Summary:
        """Raises for the first bad row, unless those may be skipped, and if the rows do not add up."""
        (bad,) = self.one("SELECT count(DISTINCT line) FROM rejects")
        if self.read != good + bad + self.left_out.total():
            raise BadFile(
                f"The rows do not add up: {self.read:,} were read, but {good:,} are good, {bad:,} bad and "
                f"{self.left_out.total():,} left out. Nothing was stored. This is a fault in Foretaste."
            )
        first = list(self.rows(f"SELECT line, min(reason) FROM rejects GROUP BY 1 ORDER BY 1 LIMIT {SHOWN}"))
        layout, rejects = self.layout, [Reject(line=self.line(at), reason=reason) for at, reason in first]
        if first and not (good and self.options.skip_bad_rows):
            line, reason, flags = rejects[0].line, rejects[0].reason, self.flags.get(first[0][0], ())
            if good:
                advice = f" --skip-bad-rows leaves out {'this row' if bad == 1 else f'all {bad:,} bad rows'}."
                raise BadRow(line, reason, *flags, "skip_bad_rows", advice=advice)
            advice = "" if flags else " No row is good, so check --columns and --separator."
            error = BadRow(line, reason, *flags or ("columns", "separator"), advice=advice)
            error.headings = layout.headings
            raise error
        title = layout.mapper and layout.mapper.section.title
        return Summary(
            kind=self.kind.name,
            name="",
            dry_run=self.options.dry_run,
            format=f"{title}, in {self.source.format}" if title else self.source.format,
            recipe=layout.recipe,
            columns=layout.columns,
            ignored_columns=layout.ignored,
            headings=layout.headings,
            column_numbers={name: [at + 1 for at in layout.found.get(name, ())] for name in layout.columns},
            read=self.read,
            rows=good,
            left_out=[LeftOut(reason=reason, count=count) for reason, count in self.left_out.items()],
            skipped=bad,
            rejects=rejects,
        )

    def write_rejects(self, path: Path) -> None:
        """As CSV with their readable fields, so that the corrected file can be imported."""
        fields = list(self.layout.columns)
        further = [f"{key} ->> '$'" if self.has_types else key for key in self.layout.attributes]
        cells = ", ".join(["line", "reason", *(f'cells."{name}"' for name in fields), *further, "text"])
        query = f"SELECT DISTINCT ON (line) {cells} FROM rejects LEFT JOIN cells USING (line) ORDER BY line"
        query += ", contains(reason, item) DESC" * ("item" in fields)  # of a line's items, the one at fault
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow(["line", "reason", *fields, *self.layout.attributes.values(), "unsplit_row"])
            for line, *texts in self.rows(query):
                writer.writerow([self.line(line), *(text and escape_formulas(text) for text in texts)])


@contextmanager
def read_table(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Table]:
    config: dict[str, Any] = {"memory_limit": f"{formats.MEMORY_MB}MB", "autoinstall_known_extensions": False}
    with scratch_folder() as folder:
        _unpack(path, plain := folder / "file")
        table = None
        try:
            config |= {"threads": _THREADS, "temp_directory": str(folder)}
            with duckdb.connect(config=config) as scratch:
                scratch.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
                scratch.execute("CREATE TABLE rejects (line BIGINT, reason VARCHAR, text VARCHAR)")
                yield (table := _load(plain, scratch, kind, options))
        except BadFile as error:
            if table:
                error.headings = table.layout.headings if "columns" in error.flags else error.headings
                error.advise(table.layout.other_kind if kind is RATINGS else None)
            raise
        except duckdb.Error as error:  # a damaged Parquet file raises any kind
            if table and not isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException):
                raise
            reason = str(error).splitlines()[0].replace(str(folder), "")
            raise BadFile(f"Cannot read the file: {reason}") from error


def _load(plain: Path, scratch: duckdb.DuckDBPyConnection, kind: Kind, options: ImportOptions) -> Table:
    source = None
    try:
        layout = Layout(source := _open(plain, scratch, kind, options), kind, options)
    except BadFile as error:
        if not (isinstance(error, formats.NoRows) and options.mirror):
            if source and "--sheet" in "".join(source.assumptions[:1]):  # the wrong one may be the cause
                error.advise(source.assumptions[0])
                error.flags.append("sheet")
            raise
        scratch.execute("CREATE TABLE cells (line BIGINT, item VARCHAR)")
        source = Source("an empty file", [Row(1, [""])], lambda _: 0, ["item"])
        layout = Layout(source, kind, ImportOptions(mirror=True))
    table = Table(scratch, plain.parent, kind, options, source, layout, source.load(layout.selection))
    plain.unlink()
    (found,) = table.one("SELECT count(*) FROM (SELECT line FROM cells UNION ALL SELECT line FROM rejects)")
    if found != table.read:
        advice = "Nothing was stored. Save it again, or in another format."
        raise BadFile(f"The file has {table.read:,} rows, but reading it gave {found:,}. {advice}")
    if layout.mapper:
        _map(table, layout.mapper)
    if parts := ", ".join(name for name in layout.selection.columns if name.startswith("time_part_")):
        table.run(f"""UPDATE cells SET "timestamp" = trim(concat_ws(' ', {_DAY}, {parts}))""")
    for name, value in layout.constants.items():
        table.run(f'ALTER TABLE cells ADD "{name}" VARCHAR')
        table.run(f'UPDATE cells SET "{name}" = ?', value)
    _leave_out_totals(table)
    return table


def _map(table: Table, mapper: Mapper) -> None:
    """Replace the file's columns in `cells` by the fields that the recipe makes of them."""
    query = f"SELECT line, {mapper.record_sql()} FROM cells ORDER BY line"
    path = table.folder / "mapped.jsonl"
    for _, *record in table.rows(query) if mapper.section.family else ():
        mapper.note_parent(record)
    step = bool(mapper.lists) and table.kind is not ITEMS  # items' rows are counted by their lines
    table.stride = MOST_MEMBERS if step else 1
    with path.open("w", encoding="ascii") as file:
        for line, *record in table.rows(query):
            if reason := mapper.why_left_out(record):
                table.left_out[reason] += 1
                continue
            for place, row in enumerate(mapper.rows(record)):
                if place == MOST_MEMBERS:
                    raise BadRow(line, f"it has a list of more than {MOST_MEMBERS:,} members")
                file.write(json.dumps(row | {"line": line * table.stride + place * step}) + "\n")
            table.read += place * step
    columns = dict.fromkeys([*mapper.fields, "is_variant"], "VARCHAR") | {"line": "BIGINT"}
    read = "read_ndjson(?, columns = ?, maximum_object_size = 33554432, hive_partitioning = false)"
    table.run(f"CREATE OR REPLACE TABLE cells AS FROM {read}", glob.escape(str(path)), columns)
    table.run(f"UPDATE rejects SET line = line * {table.stride}")
    if mapper.section.variants:  # a SKU that is also a product's id must not hide that product
        products = "SELECT item FROM cells WHERE is_variant IS NULL"
        table.run(f"DELETE FROM cells WHERE is_variant IS NOT NULL AND item IN ({products})")


def _leave_out_totals(table: Table) -> None:
    """A row of totals has such a word where one thing is named, and names nothing else."""
    names = [name for name in ("user", "item", "title") if table.layout.found.get(name)]
    if names and "deleted" not in table.layout.columns and table.stride == 1:
        is_late = "line >= (SELECT min(line) FROM (SELECT line FROM cells ORDER BY line DESC LIMIT 2))"
        counted = rf"if({is_late}, regexp_replace(title, '^\d+ (items|products|rows|Artikel)$', ''), title)"
        cells = [counted if name == "title" else f'"{name}"' for name in names]
        is_alone = " + ".join(f"(coalesce({cell}, '') <> '')::INT" for cell in cells) + " = 1"
        has_word = f"regexp_full_match(concat({', '.join(cells)}), '{_TOTAL}')"
        is_total = f"CASE WHEN {is_alone} AND {'true' if cells[1:] else is_late} THEN {has_word} END"
        if first := table.one(f"SELECT min(line) FROM cells WHERE {is_total}")[0]:
            table.note(f"Line {first} was taken for a row of totals.")
            table.leave_out("as a row of totals", is_total)


def _unpack(path: Path, plain: Path) -> None:
    """DuckDB checks no gzip checksum and takes a file's name for a pattern, so it gets a plain copy."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size if file.seekable() else 0
            check_unpacked_size(size, size)
            source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            with plain.open("wb") as target:
                while data := source.read(1 << 20):
                    target.write(data)
                    check_unpacked_size(target.tell(), file.tell() if size else target.tell())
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
        return open_workbook(plain, scratch, options.sheet, options.not_rated)
    for signature, advice in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise BadFile(f"The file is {advice}.")
    if re.match(_XML, start.replace(b"\0", b"")):
        return open_xml(plain, scratch)
    is_marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_marked and options.encoding == "utf-8" else options.encoding
    with open_text(plain, encoding) as text:
        opening = Lines(text).read_part(1_000)
    is_array = re.match(r"""\s*\[\s*(\{\s*["'}]|\[|\]\s*$)""", opening) is not None
    if not options.separator and (is_array or re.match(r"""\s*\{\s*["'}]""", opening)):
        return open_json(plain, scratch, encoding, is_array=is_array)
    tests = [kind.is_header, *(section.fits for section in candidates(kind.name, options).values())]
    return open_delimited(
        plain, scratch, encoding, options.separator, lambda row: any(is_it(row) for is_it in tests)
    )
