"""The summary of what was understood from a file."""

import numpy as np
from sqlalchemy import Connection

from app.core.values import from_microseconds
from app.imports.checking import ITEMS_PER_CHUNK, CleanItems, CleanRatings, CleanRows
from app.imports.event_checking import CleanEvents
from app.imports.item_cells import DELETES
from app.imports.item_chunks import deleted_among
from app.imports.reading import TextTable
from app.imports.rejects import GOOD_CELLS
from app.imports.summary import Bar, KindName, Summary, TypeCount
from models.data.scale import MOST_VALUES

_SAMPLE_ROWS = 5
_SAMPLE_LENGTH = 200
_BINS = 10


def describe_ratings(table: TextTable, rows: CleanRatings, name: str) -> Summary:
    summary = _describe(table, rows, "ratings", name)
    (summary.users,) = table.one("SELECT count(DISTINCT user_id) FROM parsed")
    (summary.items,) = table.one("SELECT count(DISTINCT item_id) FROM parsed")
    summary.not_rated = rows.not_rated
    summary.histogram = _histogram(rows)
    query = f"SELECT user_id, item_id, rating, time FROM parsed ORDER BY position LIMIT {_SAMPLE_ROWS}"
    for user, item, rating, time in table.scratch.execute(query).fetchall():
        row = {"user": user, "item": item, "rating": f"{rating:.12g}"}
        if "timestamp" in summary.columns:
            row["timestamp"] = _time_text(time)
        summary.sample.append(row)
    return summary


def describe_events(table: TextTable, rows: CleanEvents, name: str) -> Summary:
    summary = _describe(table, rows, "events", name)
    summary.rows += rows.repeats
    summary.users, summary.items = table.one(
        "SELECT count(DISTINCT user_id), count(DISTINCT item_id) FROM parsed"
    )
    summary.no_user = rows.no_user
    summary.types = [TypeCount(type=each, count=count) for each, count in rows.types.items()]
    query = f"""
        SELECT user_id, item_id, type, time, value, id_id, recommendation_id, order_id
        FROM parsed ORDER BY position LIMIT {_SAMPLE_ROWS}
    """
    for user, item, type_name, time, value, event_id, shown, order in table.scratch.execute(query).fetchall():
        row = {"user": user, "item": item, "type": type_name, "timestamp": _time_text(time)}
        row |= {"value": "" if value is None else f"{value:.12g}", "id": event_id, "recommendation": shown}
        row |= {"order": order, "meaning": rows.meanings.get(type_name), "role": rows.roles.get(type_name)}
        summary.sample.append({field: row[field] or "" for field in summary.columns})
    return summary


def describe_items(connection: Connection, table: TextTable, rows: CleanItems, name: str) -> Summary:
    summary = _describe(table, rows, "items", name)
    summary.attributes, summary.rows, summary.items = rows.attributes, rows.rows, rows.count
    if gone := _deleted_earlier(connection, table):
        summary.deleted_earlier = len(gone)
        summary.assumptions.append(
            f"A file does not bring back an item that was deleted, such as {min(gone)[:40]!r}."
        )
    cells = ", ".join(f"""left(coalesce("{field}", ''), {_SAMPLE_LENGTH})""" for field in summary.columns)
    query = f"SELECT {cells} FROM {GOOD_CELLS} ORDER BY line LIMIT {_SAMPLE_ROWS}"
    first = table.scratch.execute(query).fetchall()
    summary.sample = [dict(zip(summary.columns, row, strict=True)) for row in first]
    return summary


def _deleted_earlier(connection: Connection, table: TextTable) -> list[str]:
    """The deleted items that the file would write."""
    kept = f"NOT ({DELETES})" if "deleted" in table.layout.columns else "true"
    pages = table.batches(f"SELECT DISTINCT item FROM {GOOD_CELLS} WHERE {kept}", ITEMS_PER_CHUNK)
    return [item for page in pages for item in deleted_among(connection, [item for (item,) in page])]


def _describe(table: TextTable, rows: CleanRows, kind: KindName, name: str) -> Summary:
    return Summary(
        kind=kind,
        name=name,
        dry_run=table.options.dry_run,
        format=table.format,
        assumptions=table.assumptions,
        columns=table.layout.columns,
        ignored_columns=table.layout.ignored,
        headings=table.layout.headings,
        column_numbers=table.layout.column_numbers,
        rows=rows.count,
        skipped=rows.skipped,
        rejects=rows.rejects,
    )


def _time_text(time: int | None) -> str:
    return "" if time is None else from_microseconds(time).isoformat().replace("+00:00", "Z")


def _histogram(rows: CleanRatings) -> list[Bar]:
    if len(rows.values) <= MOST_VALUES:
        lows, highs, counts = rows.values, rows.values, rows.frequencies
    else:
        counts, edges = np.histogram(rows.values, _BINS, weights=rows.frequencies)
        lows, highs = edges[:-1], edges[1:]
    return [
        Bar(low=low, high=high, count=count)
        for low, high, count in zip(lows.tolist(), highs.tolist(), counts.tolist(), strict=True)
    ]
