"""Writing pages of rows as CSV or Parquet, in bounded memory."""

import glob
import gzip
import io
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from app.core.errors import BadInput, ForetasteError
from app.core.replacing import replacing
from app.core.values import batches
from app.exports.cells import text_cell
from app.imports.formats import SCALE_KEY
from models.data.scale import Scale

_DUCKDB_SETTINGS: dict[str, Any] = {
    "memory_limit": "512MB",
    "threads": 1,
    "autoinstall_known_extensions": False,
}

Page = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # each one's name, and its type in DuckDB
    csv_lines: Callable[[Page], list[str]]
    # For Parquet. Small rows travel to DuckDB many to a line, and are stored many to a group.
    rows_per_line: int = 100
    rows_per_group: int = 122_880
    time_column: str | None = None  # given in microseconds, and stored as a time


def check_name(path: Path) -> None:
    if not path.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise BadInput("The file's name must end in .csv, .csv.gz or .parquet.")


def write_file(path: Path, layout: Layout, pages: Iterable[Page], scale: Scale | None = None) -> None:
    """Write `path` in the format that its name gives. It appears whole or not at all."""
    check_name(path)
    name = path.name.lower()
    try:
        with replacing(path, keep_mode=True) as draft:
            if name.endswith(".parquet"):
                _write_parquet(draft, layout, pages, scale)
            else:
                _write_csv(draft, layout, pages, gzipped=name.endswith(".gz"))
    except (OSError, duckdb.IOException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ForetasteError(f"Cannot write {path}: {reason}.") from error


def _write_csv(path: Path, layout: Layout, pages: Iterable[Page], *, gzipped: bool) -> None:
    file: io.BufferedIOBase
    with gzip.open(path, "wb", compresslevel=3) if gzipped else path.open("wb") as file:
        file.write(f"{','.join(map(text_cell, layout.columns))}\n".encode())
        for page in pages:
            file.write("\n".join(layout.csv_lines(page)).encode() + b"\n")


def _write_parquet(path: Path, layout: Layout, pages: Iterable[Page], scale: Scale | None) -> None:
    """Write Parquet by way of a temporary file, since DuckDB takes rows quickly only from a file."""
    rows = path.with_name("rows.jsonl")
    with rows.open("w", encoding="utf-8") as file:
        for page in pages:
            for part in batches(page, layout.rows_per_line):
                columns = dict(zip(layout.columns, zip(*part, strict=True), strict=True))
                file.write(json.dumps(columns, ensure_ascii=False) + "\n")
    metadata = f", KV_METADATA {{'{SCALE_KEY}': '{scale}'}}" if scale else ""
    quoted = (name.replace('"', '""') for name in layout.columns)  # a trait's name may hold anything
    unpacked = ", ".join(f'unnest("{name}") AS "{name}"' for name in quoted)
    time = layout.time_column
    selected = f'* REPLACE (make_timestamptz("{time}") AS "{time}")' if time else "*"
    source = "read_ndjson($rows, columns = $columns, hive_partitioning = false)"
    with duckdb.connect(path.with_name("scratch.duckdb"), config=_DUCKDB_SETTINGS) as scratch:
        scratch.execute("SET enable_progress_bar = false")
        scratch.execute(
            f"COPY (SELECT {selected} FROM (SELECT {unpacked} FROM {source})) "
            f"TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE $group{metadata})",
            {
                "rows": glob.escape(str(rows)),
                "columns": {name: f"{kind}[]" for name, kind in layout.columns.items()},
                "path": str(path),
                "group": layout.rows_per_group,
            },
        )
