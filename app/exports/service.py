"""Exporting one snapshot of the ratings or the items, in bounded memory."""

import glob
import gzip
import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.core.errors import BadInput, ForetasteError
from app.core.state import read_state
from app.core.values import batches
from app.exports.cells import id_cell, join_categories, number_cell, text_cell, time_cells
from app.imports.formats.source import SCALE_KEY
from app.ratings.tables import ratings
from models.data.scale import Scale

PAGE_ROWS = 2_000
_DUCKDB_SETTINGS: dict[str, Any] = {
    "memory_limit": "512MB",
    "threads": 1,
    "autoinstall_known_extensions": False,
}

_Page = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Exported:
    rows: int
    scale: Scale | None


@dataclass(frozen=True)
class _Layout:
    query: sa.Select[*tuple[Any, ...]]
    columns: dict[str, str]  # each one's name, and its type in DuckDB
    csv_lines: Callable[[_Page], list[str]]
    # For Parquet. Small rows travel to DuckDB many to a line, and are stored many to a group.
    rows_per_line: int
    rows_per_group: int
    parquet_columns: str = "*"


def _rating_lines(page: _Page) -> list[str]:
    users, item_ids, values, times = zip(*page, strict=True)
    columns = map(id_cell, users), map(id_cell, item_ids), map(number_cell, values), time_cells(times)
    return list(map(",".join, zip(*columns, strict=True)))


def _item_lines(page: _Page) -> list[str]:
    return [
        ",".join(
            [*map(text_cell, (*texts, join_categories(categories))), *map(json.dumps, (hidden, deleted))]
        )
        for *texts, categories, hidden, deleted in page
    ]


_TEXTS = ("title", "subtitle", "url", "image_url")
_LAYOUTS = {
    "ratings": _Layout(
        sa.select(*ratings.c["user_id", "item_id", "rating", "timestamp"]).order_by(
            ratings.c.user_id, ratings.c.item_id
        ),
        {"user": "VARCHAR", "item": "VARCHAR", "rating": "DOUBLE", "timestamp": "BIGINT"},
        _rating_lines,
        rows_per_line=100,
        rows_per_group=122_880,
        parquet_columns='* REPLACE (make_timestamptz("timestamp") AS "timestamp")',
    ),
    "items": _Layout(
        sa.select(*items.c["id", *_TEXTS, "categories", "hidden", "deleted"]).order_by(items.c.id),
        dict.fromkeys(("item", *_TEXTS), "VARCHAR")
        | {"categories": "VARCHAR[]", "hidden": "BOOLEAN", "deleted": "BOOLEAN"},
        _item_lines,
        rows_per_line=1,
        rows_per_group=10_240,
    ),
}


def export(database: Database, kind: str, path: Path, progress: Callable[[float], None]) -> Exported:
    """Write `path` in the format that its name gives. It appears whole or not at all."""
    name = path.name.lower()
    if not name.endswith((".csv", ".csv.gz", ".parquet")):
        raise BadInput("The file's name must end in .csv, .csv.gz or .parquet.")
    layout = _LAYOUTS[kind]
    try:
        with _replacing(path) as draft, database.read() as connection:
            scale = read_state(connection).scale
            count = sa.select(sa.func.count()).select_from(layout.query.order_by(None).subquery())
            total = connection.execute(count).scalar_one()
            pages = _pages(connection, layout, lambda done: progress(done / total))
            if name.endswith(".parquet"):
                _write_parquet(draft, layout, pages, scale if kind == "ratings" else None)
            else:
                _write_csv(draft, layout, pages, gzipped=name.endswith(".gz"))
    except (OSError, duckdb.IOException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ForetasteError(f"Cannot write {path}: {reason}.") from error
    return Exported(total, scale)


def _pages(connection: sa.Connection, layout: _Layout, progress: Callable[[int], None]) -> Iterator[_Page]:
    done = 0
    for page in connection.execute(layout.query.execution_options(yield_per=PAGE_ROWS)).partitions():
        yield page
        done += len(page)
        progress(done)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it atomically once it is on the disk."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise OSError("it is not a regular file")
    with TemporaryDirectory(prefix=".foretaste-", dir=path.parent) as folder:
        draft = Path(folder, "export")
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def _write_csv(path: Path, layout: _Layout, pages: Iterable[_Page], *, gzipped: bool) -> None:
    file: io.BufferedIOBase
    with gzip.open(path, "wb", compresslevel=3) if gzipped else path.open("wb") as file:
        file.write(f"{','.join(layout.columns)}\n".encode())
        for page in pages:
            file.write("\n".join(layout.csv_lines(page)).encode() + b"\n")


def _write_parquet(path: Path, layout: _Layout, pages: Iterable[_Page], scale: Scale | None) -> None:
    """Write Parquet by way of a temporary file, since DuckDB takes rows quickly only from a file."""
    rows = path.with_name("rows.jsonl")
    with rows.open("w", encoding="utf-8") as file:
        for page in pages:
            for part in batches(page, layout.rows_per_line):
                columns = dict(zip(layout.columns, zip(*part, strict=True), strict=True))
                file.write(json.dumps(columns, ensure_ascii=False) + "\n")
    metadata = f", KV_METADATA {{'{SCALE_KEY}': '{scale}'}}" if scale else ""
    unpacked = ", ".join(f'unnest("{name}") AS "{name}"' for name in layout.columns)
    source = "read_ndjson($rows, columns = $columns, hive_partitioning = false)"
    with duckdb.connect(path.with_name("scratch.duckdb"), config=_DUCKDB_SETTINGS) as scratch:
        scratch.execute("SET enable_progress_bar = false")
        scratch.execute(
            f"COPY (SELECT {layout.parquet_columns} FROM (SELECT {unpacked} FROM {source})) "
            f"TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE $group{metadata})",
            {
                "rows": glob.escape(str(rows)),
                "columns": {name: f"{kind}[]" for name, kind in layout.columns.items()},
                "path": str(path),
                "group": layout.rows_per_group,
            },
        )
