"""Parquet, JSON and XML, whose records name their own fields."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import closing
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree
from duckdb import DuckDBPyConnection, OutOfMemoryException

from app.imports import formats
from app.imports.formats import HEAD_ROWS, MAX_LINE_LENGTH, BadFile, BadRow, Lines, Row, Selection, Source

_WHOLE = r"regexp_replace({0}::VARCHAR, '\.0+$', '')"
_PARQUET_CELLS = {
    **dict.fromkeys(("float", "double", "decimal"), _WHOLE),
    **dict.fromkeys(("list", "array", "struct", "map"), "to_json({0})::VARCHAR"),
    "blob": "decode({0})",
}
_RFC_3339 = r"to_json(replace(strftime({0}, '%Y-%m-%dT%H:%M:%S.%fZ'), '.000000', ''))::VARCHAR"
_PARQUET_AS_JSON = {
    "float": "to_json({0}::VARCHAR::DOUBLE)::VARCHAR",  # or 9.99 would be 9.989999771
    "blob": "to_json(try(decode({0})))::VARCHAR",
    **dict.fromkeys(
        ("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns", "timestamp with time zone"), _RFC_3339
    ),
}
_JSON_CELL = f"""
    CASE WHEN starts_with({{0}}, '"') THEN {{0}} ->> '$' ELSE nullif({_WHOLE}, 'null') END
"""
_LOAD_LINES = f"""
    CREATE VIEW lines AS
    SELECT line, text, starts_with(ltrim(text), '{{{{') AND json_valid(text) AS is_object FROM read_csv(
        '{{path}}', columns = {{{{line: 'BIGINT', text: 'VARCHAR'}}}}, delim = chr(1),
        quote = '', escape = '', header = false, auto_detect = false, hive_partitioning = false,
        max_line_size = {4 * MAX_LINE_LENGTH + 100}, buffer_size = {16 * MAX_LINE_LENGTH}
    )
"""
_KEYS = f"""
    SELECT key FROM (
        SELECT line, unnest(keys) AS key, generate_subscripts(keys, 1) AS place
        FROM (SELECT line, json_keys(text) AS keys FROM lines WHERE is_object)
    ) GROUP BY key ORDER BY min(line * {MAX_LINE_LENGTH} + place) LIMIT {formats.MAX_COLUMNS + 1}
"""
_NOT_AN_OBJECT = "it is not a JSON object; write one whole object on each line, or one array of objects"
_PARQUET_SIZES = """
    SELECT coalesce(sum(size), 0), coalesce(max(size), 0), coalesce(sum(rows), 0) FROM (
        SELECT sum(total_uncompressed_size) AS size, max(row_group_num_rows) AS rows
        FROM parquet_metadata(?) GROUP BY row_group_id
    )
"""
_MOST_GROUP_MB = 2_000
_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER_ELEMENT = re.compile(r"[ \t\r\n]*([,\]])")
_RECORDS = ("item", "entry", "product", "offer", "record", "row")
_MOST_DEPTH = 32


def open_parquet(path: Path, scratch: DuckDBPyConnection) -> Source:
    pattern = glob.escape(str(path))
    [(size, group_size, rows)] = scratch.execute(_PARQUET_SIZES, [pattern]).fetchall()
    # Parquet stores a repeated value once, so each row counts as at least a few bytes.
    formats.check_unpacked_size(max(size, 4 * rows), path.stat().st_size)
    table = scratch.read_parquet(pattern, hive_partitioning=False)
    formats.check_width(table.columns)

    def read(statement: str) -> list[Any]:
        # Prefetching holds a whole row group. Without it only pages are held, but they may be as large.
        limit = formats.MEMORY_MB + min(2 * group_size // 10**6, _MOST_GROUP_MB)
        scratch.execute(f"SET disable_parquet_prefetching = true; SET memory_limit = '{limit}MB'")
        source = "read_parquet(?, hive_partitioning = false)"
        try:
            found = scratch.execute(statement.replace("$file", source), [pattern]).fetchall()
        except OutOfMemoryException as error:
            advice = "Write it with smaller ones."
            raise BadFile(f"The file's row groups do not fit in memory. {advice}") from error
        scratch.execute(f"SET memory_limit = '{formats.MEMORY_MB}MB'")
        return found

    def cell(index: int, as_json: bool) -> str:
        known, usual = (_PARQUET_AS_JSON, "to_json({0})") if as_json else (_PARQUET_CELLS, "{0}")
        return known.get(table.types[index].id, f"{usual}::VARCHAR").format(f"#{index + 1}")

    def load(selection: Selection) -> int:
        cells = [f'{cell(at, key in selection.as_json)} AS "{key}"' for key, at in selection.columns.items()]
        read(f"CREATE TABLE cells AS SELECT row_number() OVER () AS line, {', '.join(cells)} FROM $file")
        return int(rows)

    first = read(f"SELECT left(coalesce(COLUMNS(*)::VARCHAR, ''), 2000) FROM $file LIMIT {HEAD_ROWS}")
    stated = "SELECT min(value::VARCHAR) FROM parquet_kv_metadata(?) WHERE key::VARCHAR = ?"
    [(scale,)] = scratch.execute(stated, [pattern, formats.SCALE_KEY]).fetchall()
    head = [Row(1, list(row)) for row in first]
    return Source("Parquet", head, load, table.columns, scale=scale, has_types=True)


def open_json(path: Path, scratch: DuckDBPyConnection, encoding: str, *, is_array: bool) -> Source:
    with formats.open_text(path, encoding) as file:
        records = (_array_elements if is_array else _json_lines)(Lines(file))
        return _open_records(path, scratch, records, "a JSON array" if is_array else "JSON Lines")


def open_xml(path: Path, scratch: DuckDBPyConnection) -> Source:
    try:
        with closing(_Metered(path)) as file:
            return _open_records(path, scratch, _xml_records(file), "XML")
    except DefusedXmlException:
        raise BadFile("The XML declares entities, which are not read. Write their text out.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BadFile(f"Cannot read the XML, which is damaged or cut short: {error}.") from None


def _open_records(path: Path, scratch: DuckDBPyConnection, records: Iterator[str], name: str) -> Source:
    """Each record is a JSON object on one line."""
    numbered, rows = path.with_name("numbered.jsonl"), 0
    with numbered.open("w", encoding="utf-8", newline="") as target:
        for number, record in enumerate(records, 1):
            if record.strip(" \t"):
                rows += 1
                target.write(f"{number}\1{record}\n")
    if not rows:
        wanted = f" In XML a row is an element called {', '.join(_RECORDS)}." * (name == "XML")
        raise formats.NoRows(f"The file has no rows.{wanted}")
    scratch.execute(_LOAD_LINES.format(path=glob.escape(str(numbered)).replace("'", "''")))
    keys = [key for (key,) in scratch.execute(_KEYS).fetchall()]
    if not keys:
        raise BadRow(scratch.execute("SELECT min(line) FROM lines").fetchall()[0][0], _NOT_AN_OBJECT)
    formats.check_width(keys)
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
    found = "SELECT line, json_extract(text, ?) AS found FROM lines WHERE is_object"

    def load(selection: Selection) -> int:
        cells = ", ".join(
            ("{0}::VARCHAR" if field in selection.as_json else _JSON_CELL).format(f"found[{at}]")
            + f' "{field}"'
            for at, field in enumerate(selection.columns, 1)
        )
        chosen = [pointers[index] for index in selection.columns.values()]
        scratch.execute(f"CREATE TABLE cells AS SELECT line, {cells} FROM ({found})", [chosen])
        rejected = "INSERT INTO rejects SELECT line, ?, text FROM lines WHERE NOT is_object"
        scratch.execute(rejected, [_NOT_AN_OBJECT])
        return rows

    texts = f"[left(coalesce({_JSON_CELL.format('cell')}, ''), 2000) FOR cell IN found]"
    head = scratch.execute(f"SELECT line, {texts} FROM ({found} LIMIT {HEAD_ROWS})", [pointers]).fetchall()
    is_text = name == "XML"
    return Source(name, [Row(*row) for row in head], load, keys, has_types=not is_text, is_text=is_text)


def _json_lines(lines: Lines) -> Iterator[str]:
    while block := lines.read(formats.BLOCK_LENGTH):
        # JSON allows neither control character, so such a line stays invalid.
        yield from formats.unify_line_ends(block).replace("\1", "\2").split("\n")[:-1]


def _array_elements(lines: Lines) -> Iterator[str]:
    """Each element as it is written, on one line."""
    decoder = json.JSONDecoder()
    text = lines.read_part(MAX_LINE_LENGTH)
    position = text.index("[") + 1
    for number in count(1):
        if len(text) - position < MAX_LINE_LENGTH and (more := lines.read_part(MAX_LINE_LENGTH)):
            text, position = text[position:] + more, 0
        start = space.end() if (space := _SPACE.match(text, position)) else position
        if text.startswith("]", start):
            position = start + 1
            break
        try:
            _, end = decoder.raw_decode(text, start)
            after = _AFTER_ELEMENT.match(text, end)
        except (ValueError, RecursionError):
            after = None
        if not after or end - start > MAX_LINE_LENGTH:
            faults = f"is cut short, is not valid, or has more than {MAX_LINE_LENGTH:,} characters"
            raise BadRow(number, f"element {number} of the JSON array {faults}")
        yield text[start:end].replace("\r", " ").replace("\n", " ")
        position = after.end()
        if after[1] == "]":
            break
    rest = text[position:]
    while not rest.strip():
        if not (rest := lines.read_part(MAX_LINE_LENGTH)):
            return
    raise BadFile("The file goes on after its JSON array. Write one array, or one object a line.")


class _Metered(FileIO):
    """Refuses a record that is too long, before the parser holds all of it."""

    record_start = 0

    def read(self, size: int | None = -1, /) -> bytes:
        if self.tell() - self.record_start > MAX_LINE_LENGTH:
            raise BadFile(f"The XML goes on for more than {MAX_LINE_LENGTH:,} bytes without ending a row.")
        return super().read(size)


def _xml_records(file: _Metered) -> Iterator[str]:
    around: list[Element] = []
    record = None
    for event, element in ElementTree.iterparse(file, ("start", "end")):
        if event == "start":
            if record is None and around and element.tag.rpartition("}")[2].lower() in _RECORDS:
                record = element
            around.append(element)
            if len(around) > _MOST_DEPTH:
                raise BadFile(f"The XML is nested more than {_MOST_DEPTH} levels deep.")
            continue
        around.pop()
        if record is not None and element is record:
            yield json.dumps(record.attrib | _fields(record))
            record = None
        if record is None and around:
            file.record_start = file.tell()
            around[-1].remove(element)


def _fields(element: Element) -> dict[str, Any]:
    """A repeated element is a list. Where RSS or Atom and Google both have one, Google's counts."""
    found: dict[str, list[Any]] = {}
    for child in element:
        value = _fields(child) if len(child) else (child.text or child.get("href", "")).strip()
        found.setdefault(child.tag, []).append(value)
    tags = sorted(found, key=lambda tag: "base.google.com" in tag)
    return {tag.rpartition("}")[2]: found[tag] if found[tag][1:] else found[tag][0] for tag in tags}
