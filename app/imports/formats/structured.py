"""Parquet and JSON Lines, which name their columns and know numbers from text."""

import glob
from itertools import count
from pathlib import Path

from duckdb import DuckDBPyConnection

from app.imports.formats.source import (
    MAX_COLUMNS,
    MAX_LINE_LENGTH,
    SCALE_KEY,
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
_JSON_CELL = f"""
    CASE WHEN starts_with({{0}}, '"') THEN {{0}} ->> '$' ELSE nullif({_WHOLE}, 'null') END
"""
_LOAD_LINES = f"""
    CREATE VIEW lines AS
    SELECT line, text, starts_with(ltrim(text), '{{{{') AND json_valid(text) AS is_object FROM read_csv(
        '{{path}}', columns = {{{{line: 'BIGINT', text: 'VARCHAR'}}}}, delim = chr(1),
        quote = '', escape = '', header = false, auto_detect = false, hive_partitioning = false,
        max_line_size = {4 * MAX_LINE_LENGTH + 100}, buffer_size = {16 * MAX_LINE_LENGTH}
    ) WHERE trim(text, e' \\t') <> ''
"""
_KEYS = f"""
    SELECT key FROM (
        SELECT line, unnest(keys) AS key, generate_subscripts(keys, 1) AS place
        FROM (SELECT line, json_keys(text) AS keys FROM lines WHERE is_object)
    ) GROUP BY key ORDER BY min(line * {MAX_LINE_LENGTH} + place) LIMIT {MAX_COLUMNS + 1}
"""
_NOT_AN_OBJECT = "it is not a JSON object; JSON Lines has one whole object on each line"


def open_parquet(path: Path, scratch: DuckDBPyConnection) -> Source:
    pattern = glob.escape(str(path))
    sizes = "SELECT sum(total_uncompressed_size), sum(row_group_num_rows) FILTER (column_id = 0)"
    [(size, rows)] = scratch.execute(f"{sizes} FROM parquet_metadata(?)", [pattern]).fetchall()
    # Parquet stores a repeated value once, so each row counts as at least a few bytes.
    check_unpacked_size(max(size or 0, 4 * (rows or 0)), path.stat().st_size)
    table = scratch.read_parquet(pattern, hive_partitioning=False)
    check_width(table.columns)

    def load(selection: Selection) -> None:
        fields = ", ".join(
            f'{_PARQUET_CELLS.get(table.types[index].id, "{0}::VARCHAR").format(f"#{index + 1}")} AS "{name}"'
            for name, index in selection.columns.items()
        )
        query = (
            f"SELECT row_number() OVER () AS line, {fields} FROM read_parquet(?, hive_partitioning = false)"
        )
        scratch.execute(f"CREATE TABLE cells AS {query}", [pattern])

    stated = "SELECT min(value::VARCHAR) FROM parquet_kv_metadata(?) WHERE key::VARCHAR = ?"
    [(scale,)] = scratch.execute(stated, [pattern, SCALE_KEY]).fetchall()
    return Source("Parquet", [], load, table.columns, scale=scale)


def open_json_lines(path: Path, scratch: DuckDBPyConnection, encoding: str) -> Source:
    numbered = path.with_name("numbered.jsonl")
    numbers = count(1)
    with open_text(path, encoding) as file, numbered.open("w", encoding="utf-8", newline="") as target:
        lines = Lines(file, encoding)
        while block := lines.read(BLOCK_LENGTH):
            # JSON allows neither control character, so such a line stays invalid.
            records = unify_line_ends(block).replace("\1", "\2").split("\n")[:-1]
            target.writelines(map("{1}\1{0}\n".format, records, numbers))
    scratch.execute(_LOAD_LINES.format(path=glob.escape(str(numbered)).replace("'", "''")))
    keys = [key for (key,) in scratch.execute(_KEYS).fetchall()]
    if not keys:
        [(first,)] = scratch.execute("SELECT min(line) FROM lines").fetchall()
        raise BadRow(first, _NOT_AN_OBJECT)
    check_width(keys)

    def load(selection: Selection) -> None:
        chosen = (keys[index] for index in selection.columns.values())
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in chosen]
        fields = ", ".join(
            f'{_JSON_CELL.format(f"found[{place}]")} AS "{name}"'
            for place, name in enumerate(selection.columns, 1)
        )
        found = "SELECT line, json_extract(text, ?) AS found FROM lines WHERE is_object"
        scratch.execute(f"CREATE TABLE cells AS SELECT line, {fields} FROM ({found})", [pointers])
        scratch.execute(
            "INSERT INTO rejects SELECT line, ?, text FROM lines WHERE NOT is_object", [_NOT_AN_OBJECT]
        )

    return Source("JSON Lines", [], load, keys)
