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
from app.events.known_types import read_known_types, usual_role
from app.events.tables import event_types, events
from app.events.totals import count_by_type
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
    def cell(value: Any) -> str:
        if isinstance(value, bool):
            return json.dumps(value)
        if isinstance(value, float):
            return number_cell(value)
        if isinstance(value, dict):
            return text_cell(json.dumps(value, ensure_ascii=False))
        return text_cell(join_categories(value) if isinstance(value, list) else value)

    return [",".join(map(cell, row)) for row in page]


def _event_lines(page: Page) -> list[str]:
    users, item_ids, types, times, values, ids, *others = zip(*page, strict=True)
    columns = (
        *(map(id_cell, texts) for texts in (users, item_ids, types)),
        time_cells(times),
        map(number_cell, values),
        map(text_cell, ids),
        *(map(id_cell, texts) for texts in others),
    )
    return list(map(",".join, zip(*columns, strict=True)))


_TEXTS = ("title", "subtitle", "url", "image_url")
_QUERIES: dict[str, _Query] = {
    "ratings": sa.select(*ratings.c["user_id", "item_id", "rating", "timestamp"]).order_by(
        ratings.c.user_id, ratings.c.item_id
    ),
    "events": sa.select(
        *events.c["user_id", "item_id", "type", "timestamp", "value", "id", "recommendation"]
    ).order_by(events.c.timestamp, events.c.arrival),
    "items": sa.select(
        *items.c["id", *_TEXTS, "categories", "hidden", "deleted", "description", "attributes"]
    )
    .where(~items.c.withdrawn)
    .order_by(items.c.id),
}
_LAYOUTS = {
    "ratings": Layout(
        {"user": "VARCHAR", "item": "VARCHAR", "rating": "DOUBLE", "timestamp": "BIGINT"},
        _rating_lines,
        time_column="timestamp",
    ),
    "events": Layout(
        dict.fromkeys(("user", "item", "type"), "VARCHAR")
        | {"timestamp": "BIGINT", "value": "DOUBLE", "id": "VARCHAR", "recommendation": "VARCHAR"},
        _event_lines,
        time_column="timestamp",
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
        for name, column in _further_columns(connection, kind).items():
            query, stored_as = query.add_columns(column), "DOUBLE" if name == "volume" else "VARCHAR"
            layout = replace(layout, columns=layout.columns | {name: stored_as})
        scale = read_state(connection).scale
        count = sa.select(sa.func.count()).select_from(query.order_by(None).subquery())
        total = connection.execute(count).scalar_one()
        pages = read_pages(connection, query, lambda done: progress(done / total))
        write_file(path, layout, pages, scale if kind == "ratings" else None)
    return Exported(total, scale)


def _further_columns(connection: sa.Connection, kind: str) -> dict[str, sa.ColumnElement[Any]]:
    """Those that only some stores need, so that the others' files keep their form."""

    def is_used(*columns: sa.ColumnElement[Any]) -> bool:
        return bool(
            connection.scalar(sa.select(sa.exists().where(sa.or_(*(c.is_not(None) for c in columns)))))
        )

    if kind == "items" and is_used(*items.c["group", "series", "volume"]):
        return {name: items.c[name] for name in ("group", "series", "volume")}
    if kind != "events":
        return {}
    found: dict[str, sa.ColumnElement[Any]] = (
        {"order": events.c.order_id} if is_used(events.c.order_id) else {}
    )
    counts = count_by_type(connection)
    types = [each for each in read_known_types(connection).types if counts.get(each[0])]
    # Or an import would take a dislike for interest, and a role from the type's name.
    for name, is_needed in (
        ("meaning", any(meaning != "interest" for _, meaning, _ in types)),
        ("role", any(role != usual_role(own) for own, _, role in types)),
    ):
        if is_needed:
            found[name] = sa.select(event_types.c[name]).filter_by(type=events.c.type).scalar_subquery()
    return found


def read_pages(connection: sa.Connection, query: _Query, progress: Callable[[int], None]) -> Iterator[Page]:
    done = 0
    for page in connection.execute(query.execution_options(yield_per=PAGE_ROWS)).partitions():
        yield page
        done += len(page)
        progress(done)
