"""Exporting one snapshot of the ratings, the events or the items."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.core.state import read_state
from app.events.tables import event_types, events
from app.events.totals import count_by_type
from app.events.types import read_meanings
from app.exports.cells import id_cell, join_categories, number_cell, text_cell, time_cells
from app.exports.writing import Layout, Page, write_file
from app.ratings.tables import ratings
from models.data.scale import Scale

PAGE_ROWS = 2_000

_Query = sa.Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class Exported:
    rows: int
    scale: Scale | None


def _rating_lines(page: Page) -> list[str]:
    users, item_ids, values, times = zip(*page, strict=True)
    columns = map(id_cell, users), map(id_cell, item_ids), map(number_cell, values), time_cells(times)
    return list(map(",".join, zip(*columns, strict=True)))


def _item_lines(page: Page) -> list[str]:
    return [
        ",".join(
            [
                *map(text_cell, (*texts, join_categories(categories))),
                *map(json.dumps, (hidden, deleted)),
                *map(text_cell, (description, json.dumps(attributes, ensure_ascii=False))),
            ]
        )
        for *texts, categories, hidden, deleted, description, attributes in page
    ]


def _event_lines(page: Page) -> list[str]:
    users, item_ids, types, times, values, ids, lists, *meanings = zip(*page, strict=True)
    columns = (
        *(map(id_cell, texts) for texts in (users, item_ids, types)),
        time_cells(times),
        map(number_cell, values),
        map(text_cell, ids),
        map(id_cell, lists),
        *meanings,
    )
    return list(map(",".join, zip(*columns, strict=True)))


_TEXTS = ("title", "subtitle", "url", "image_url")
_WITH_TIMES = '* REPLACE (make_timestamptz("timestamp") AS "timestamp")'
_QUERIES: dict[str, _Query] = {
    "ratings": sa.select(*ratings.c["user_id", "item_id", "rating", "timestamp"]).order_by(
        ratings.c.user_id, ratings.c.item_id
    ),
    "events": sa.select(
        *events.c["user_id", "item_id", "type", "timestamp", "value", "id", "recommendation"]
    ).order_by(events.c.timestamp, events.c.arrival),
    "items": sa.select(
        *items.c["id", *_TEXTS, "categories", "hidden", "deleted", "description", "attributes"]
    ).order_by(items.c.id),
}
_LAYOUTS = {
    "ratings": Layout(
        {"user": "VARCHAR", "item": "VARCHAR", "rating": "DOUBLE", "timestamp": "BIGINT"},
        _rating_lines,
        parquet_columns=_WITH_TIMES,
    ),
    "events": Layout(
        dict.fromkeys(("user", "item", "type"), "VARCHAR")
        | {"timestamp": "BIGINT", "value": "DOUBLE", "id": "VARCHAR", "recommendation": "VARCHAR"},
        _event_lines,
        parquet_columns=_WITH_TIMES,
    ),
    "items": Layout(
        dict.fromkeys(("item", *_TEXTS), "VARCHAR")
        | {"categories": "VARCHAR[]", "hidden": "BOOLEAN", "deleted": "BOOLEAN"}
        | {"description": "VARCHAR", "attributes": "VARCHAR"},  # DuckDB makes an object JSON text
        _item_lines,
        rows_per_line=1,
        rows_per_group=2_048,
    ),
}


def export(database: Database, kind: str, path: Path, progress: Callable[[float], None]) -> Exported:
    query, layout = _QUERIES[kind], _LAYOUTS[kind]
    with database.read() as connection:
        if kind == "events" and _has_other_meanings(connection):
            meaning = sa.select(event_types.c.meaning).filter_by(type=events.c.type).scalar_subquery()
            query = query.add_columns(meaning)
            layout = replace(layout, columns=layout.columns | {"meaning": "VARCHAR"})
        scale = read_state(connection).scale
        count = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
        total = connection.execute(count).scalar_one()
        pages = _pages(connection, query, lambda done: progress(done / total))
        write_file(path, layout, pages, scale if kind == "ratings" else None)
    return Exported(total, scale)


def _has_other_meanings(connection: sa.Connection) -> bool:
    """Whether an import must be told what the types mean, or it would take a dislike for interest."""
    meanings = read_meanings(connection)
    return any(count and meanings[name] != "interest" for name, count in count_by_type(connection).items())


def _pages(connection: sa.Connection, query: _Query, progress: Callable[[int], None]) -> Iterator[Page]:
    done = 0
    for page in connection.execute(query.execution_options(yield_per=PAGE_ROWS)).partitions():
        yield page
        done += len(page)
        progress(done)
