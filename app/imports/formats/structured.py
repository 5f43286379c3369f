"""Parquet and JSON, which name their columns and know numbers from text."""

import glob
from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection, OutOfMemoryException

from app.imports.formats.json_array import array_elements
from app.imports.formats.source import (
    MAX_COLUMNS,
    MAX_LINE_LENGTH,
    MEMORY_MB,
    SCALE_KEY,
    BadFile,
    BadRow,
    Selection,
    Source,
    check_unpacked_size,
    check_width,
)
from app.imports.formats.text import BLOCK_LENGTH, Lines, open_text, unify_line_ends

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
    ) GROUP BY key ORDER BY min(line * {MAX_LINE_LENGTH} + place) LIMIT {MAX_COLUMNS + 1}
"""
_NOT_AN_OBJECT = "it is not a JSON object; write one whole object on each line, or one array of objects"
_PARQUET_SIZES = """
    SELECT coalesce(sum(size), 0), coalesce(max(size), 0), coalesce(sum(rows), 0) FROM (
        SELECT sum(total_uncompressed_size) AS size, max(row_group_num_rows) AS rows
        FROM parquet_metadata(?) GROUP BY row_group_id
    )
"""
_MOST_GROUP_MB = 2_000


def open_parquet(path: Path, scratch: DuckDBPyConnection) -> Source:
    pattern = glob.escape(str(path))
    [(size, group_size, rows)] = scratch.execute(_PARQUET_SIZES, [pattern]).fetchall()
    # Parquet stores a repeated value once, so each row counts as at least a few bytes.
    check_unpacked_size(max(size, 4 * rows), path.stat().st_size)
    table = scratch.read_parquet(pattern, hive_partitioning=False)
    check_width(table.columns)

    def load(selection: Selection) -> int:
        def cell(name: str, index: int) -> str:
            if name in selection.as_json:
                return _PARQUET_AS_JSON.get(table.types[index].id, "to_json({0})::VARCHAR")
            return _PARQUET_CELLS.get(table.types[index].id, "{0}::VARCHAR")

        fields = ", ".join(
            f'{cell(name, index).format(f"#{index + 1}")} AS "{name}"'
            for name, index in selection.columns.items()
        )
        query = (
            f"SELECT row_number() OVER () AS line, {fields} FROM read_parquet(?, hive_partitioning = false)"
        )
        # Prefetching holds a whole row group. Without it only pages are held, but they may be as large.
        limit = MEMORY_MB + min(2 * group_size // 10**6, _MOST_GROUP_MB)
        scratch.execute(f"SET disable_parquet_prefetching = true; SET memory_limit = '{limit}MB'")
        try:
            scratch.execute(f"CREATE TABLE cells AS {query}", [pattern])
        except OutOfMemoryException as error:
            raise BadFile(
                "The file's row groups do not fit in memory. Write it with smaller ones."
            ) from error
        scratch.execute(f"SET memory_limit = '{MEMORY_MB}MB'")
        return int(rows)

    stated = "SELECT min(value::VARCHAR) FROM parquet_kv_metadata(?) WHERE key::VARCHAR = ?"
    [(scale,)] = scratch.execute(stated, [pattern, SCALE_KEY]).fetchall()
    return Source("Parquet", [], load, table.columns, scale=scale, has_types=True)


def open_json(path: Path, scratch: DuckDBPyConnection, encoding: str, *, is_array: bool) -> Source:
    numbered = path.with_name("numbered.jsonl")
    rows = 0
    with open_text(path, encoding) as file, numbered.open("w", encoding="utf-8", newline="") as target:
        records = (array_elements if is_array else _json_lines)(Lines(file, encoding))
        for number, record in enumerate(records, 1):
            if record.strip(" \t"):
                rows += 1
                target.write(f"{number}\1{record}\n")
    if not rows:
        raise BadFile("The file has no rows.")
    scratch.execute(_LOAD_LINES.format(path=glob.escape(str(numbered)).replace("'", "''")))
    keys = [key for (key,) in scratch.execute(_KEYS).fetchall()]
    if not keys:
        [(first,)] = scratch.execute("SELECT min(line) FROM lines").fetchall()
        raise BadRow(first, _NOT_AN_OBJECT)
    check_width(keys)

    def load(selection: Selection) -> int:
        chosen = (keys[index] for index in selection.columns.values())
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in chosen]
        fields = ", ".join(
            f"{('{0}::VARCHAR' if name in selection.as_json else _JSON_CELL).format(f'found[{place}]')} "
            f'AS "{name}"'
            for place, name in enumerate(selection.columns, 1)
        )
        found = "SELECT line, json_extract(text, ?) AS found FROM lines WHERE is_object"
        scratch.execute(f"CREATE TABLE cells AS SELECT line, {fields} FROM ({found})", [pointers])
        scratch.execute(
            "INSERT INTO rejects SELECT line, ?, text FROM lines WHERE NOT is_object", [_NOT_AN_OBJECT]
        )
        return rows

    return Source("a JSON array" if is_array else "JSON Lines", [], load, keys, has_types=True)


def _json_lines(lines: Lines) -> Iterator[str]:
    while block := lines.read(BLOCK_LENGTH):
        # JSON allows neither control character, so such a line stays invalid.
        yield from unify_line_ends(block).replace("\1", "\2").split("\n")[:-1]
