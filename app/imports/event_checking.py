"""Validating a table of text as events. Invalid rows go to the rejects."""

from dataclasses import dataclass

import duckdb

from app.events.tables import Meaning, Role
from app.imports import names, times
from app.imports.checking import AMBIGUOUS_COMMA, THOUSANDS, CleanRows, check_total, count_loaded
from app.imports.event_types import (
    DEFAULT_TYPE,
    check_types,
    count_types,
    note_types,
    stated_meanings,
    stated_roles,
)
from app.imports.guessing import NUMBER
from app.imports.ids import MISSING, check_ids, drop_bad_orders
from app.imports.names import EVENTS
from app.imports.reading import BadFile, TextTable
from app.imports.rejects import GOOD_CELLS, reject, settle_rejects

_EXPORTED_TIME = r"""regexp_matches(coalesce("timestamp", ''), '\.\d{6}Z$')"""

_PARSE = """
    CREATE TABLE parsed AS
    SELECT line AS position, {user} AS user_id, coalesce({item}, '') AS item_id,
        coalesce({type}, $type) AS type, {type} IS NOT NULL AS has_type,
        {time} AS time, {has_time} AS has_time,
        CASE WHEN regexp_full_match(trim({value}), $number)
            THEN try_cast(replace(trim({value}), ',', '.') AS DOUBLE) + 0.0 END AS value,
        {value} IS NOT NULL AS has_value, {id} AS id_id, {recommendation} AS recommendation_id,
        {order} AS order_id, {meaning} AS meaning, {role} AS role
    FROM {cells} WHERE {user} IS NOT NULL
"""
_REPEATS = """
    CREATE TABLE repeats AS
    SELECT position FROM parsed WHERE id_id IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY id_id, user_id, item_id, type ORDER BY position) > 1
    UNION ALL
    SELECT position FROM parsed WHERE time IS NOT NULL AND hash(user_id, item_id, type, time) IN (
        SELECT hash(user_id, item_id, type, time) FROM parsed WHERE time IS NOT NULL
        GROUP BY ALL HAVING count(*) > 1
    )
    QUALIFY row_number() OVER (PARTITION BY user_id, item_id, type, time ORDER BY position) > 1
        AND id_id IS NULL
"""
# A store can hold an event with an id and then an equal one without, which in that order would pass for a
# repeat. So in an export the two change places.
_TWINS_WITHOUT_ID_FIRST = """
    UPDATE parsed SET position = if(position = twins.first, twins.bare, twins.first) FROM (
        SELECT min(position) AS first, min(position) FILTER (id_id IS NULL) AS bare FROM parsed
        GROUP BY user_id, item_id, type, time HAVING bare > first
    ) AS twins, unnest([twins.first, twins.bare]) AS moved (line) WHERE position = moved.line
"""


@dataclass(frozen=True)
class CleanEvents(CleanRows):
    """`scratch` holds them in the table `parsed`, as `_PARSE` makes it."""

    scratch: duckdb.DuckDBPyConnection
    types: dict[str, int]  # each one's number of events, the most common first
    meanings: dict[str, Meaning]  # of the types, where the file states them
    roles: dict[str, Role | None]
    is_export: bool
    repeats: int  # good rows that are an earlier row's event; neither `count` nor `parsed` has them
    no_user: int


def check_events(table: TextTable) -> CleanEvents:
    loaded = count_loaded(table)
    no_user, is_export = _parse(table), _is_export(table)

    reject(table, "item", "item_id = ''", "is missing, and an event needs one")
    for field in ("user", "item", "id", "recommendation"):
        if field in table.layout.columns:
            check_ids(table, field)
    if "order" in table.layout.columns and not is_export:
        drop_bad_orders(table)
    check_types(table, is_export=is_export)
    times.check_times(table)
    if "value" in table.layout.columns:
        _check_values(table)

    (good,) = table.one("SELECT count(*) FROM parsed")
    check_total(table, loaded, good, no_user)
    skipped, first = settle_rejects(table, good)
    if not good and no_user:
        raise BadFile(
            f"No row has a user. {_other_user(table)}", flags=["columns"], headings=table.layout.headings
        )
    if not good:
        raise BadFile("The file has no rows.")
    if no_user:
        table.assumptions.append(
            f"Rows whose user is empty, or a word such as NA or NULL, were left out. {_other_user(table)}"
        )
    if is_export:
        table.scratch.execute(_TWINS_WITHOUT_ID_FIRST)
    repeats = _drop_repeats(table)
    types = count_types(table)
    note_types(table, types)
    _note_times(table)
    _note_values(table)
    stated = stated_meanings(table), stated_roles(table)
    return CleanEvents(
        good - repeats, skipped, first, table.scratch, types, *stated, is_export, repeats, no_user
    )


def _is_export(table: TextTable) -> bool:
    """Foretaste knows its own by the columns and the form of the times."""
    return _has_exported_columns(table) and (
        table.format == "Parquet" or table.one(f"SELECT bool_and({_EXPORTED_TIME}) FROM cells")[0] is True
    )


def _has_exported_columns(table: TextTable) -> bool:
    return names.is_export(EVENTS, table.layout.headings) and "timestamp" in table.layout.columns


def _parse(table: TextTable) -> int:
    """Make the table `parsed`, and give the number of rows that have no user."""
    cells = {field: _cell(table, field) for field in EVENTS.tiers}
    time, has_time = times.time_expressions(table)
    query = _PARSE.format(time=time, has_time=has_time, cells=GOOD_CELLS, **cells)
    table.scratch.execute(query, {"type": table.options.type or DEFAULT_TYPE, "number": NUMBER})
    return int(table.one(f"SELECT count(*) FROM {GOOD_CELLS} WHERE {cells['user']} IS NULL")[0])


def _cell(table: TextTable, field: str) -> str:
    """SQL for a field's text, or NULL if it is missing. An export means what it says, even a user NA."""
    if field not in table.layout.columns:
        return "NULL::VARCHAR"
    cell = f'cells."{field}"'
    is_missing = f"{cell} IN {MISSING}"
    if _has_exported_columns(table):
        is_missing = "false" if table.format == "Parquet" else f"{is_missing} AND NOT {_EXPORTED_TIME}"
    return f"(CASE WHEN {is_missing} THEN NULL ELSE nullif({cell}, '') END)"


def _other_user(table: TextTable) -> str:
    sessions = (
        number
        for number, heading in enumerate(table.layout.headings, 1)
        if EVENTS.fields_of([heading]) == ["user"] and [number] != table.layout.column_numbers["user"]
    )
    if (number := next(sessions, None)) is None:
        return "To keep them, take every row's user from a column of sessions: --columns user=NAME."
    heading = table.layout.headings[number - 1]
    column = heading if heading.isidentifier() else f"#{number}"
    return f"To keep them, take every row's user from {heading[:40]!r}: --columns user={column}."


def _check_values(table: TextTable) -> None:
    reject(
        table,
        "value",
        "has_value AND (value IS NULL OR NOT isfinite(value))",
        "is not a number; to leave the column out, give --columns value=-",
        flags=["columns"],
    )
    with_comma = "FROM cells WHERE contains(value, ',')"
    if table.one(f"SELECT bool_and(regexp_full_match(trim(value), '{THOUSANDS}')) {with_comma}")[0]:
        reject(table, "value", f"position IN (SELECT line {with_comma})", AMBIGUOUS_COMMA)


def _drop_repeats(table: TextTable) -> int:
    table.scratch.execute(_REPEATS)
    count, line = table.one("SELECT count(*), min(position) FROM repeats")
    if count:
        table.scratch.execute("DELETE FROM parsed WHERE position IN (FROM repeats)")
        has_ids = "id" in table.layout.columns
        same = "id, or without an id its " * has_ids
        advice = " If the column of ids means something else, give --columns id=-." * has_ids
        table.assumptions.append(
            f"A row with an earlier row's user, item, type and {same}time is the same event, and counts as "
            f"unchanged. Such rows: {count:,}, the first on line {line}.{advice}"
        )
    return int(count)


def _note_times(table: TextTable) -> None:
    times.note_future_times(table)
    (count,) = table.one("SELECT count(*) FROM parsed WHERE time IS NULL")
    if "timestamp" not in table.layout.columns:
        advice = " If a column does, give --columns timestamp=NAME." * bool(table.layout.ignored)
        table.assumptions.append(
            f"No column is known to hold the time, so the events happen now, in the file's order.{advice}"
        )
    elif count:
        table.assumptions.append(f"Rows with no time happen now, so after the others. Such rows: {count:,}.")


def _note_values(table: TextTable) -> None:
    count, line = table.one("SELECT count(*), min(position) FROM parsed WHERE value < 0")
    if count:
        table.assumptions.append(
            "A purchase with a negative value is a return: it cancels the user's last one of that item. "
            f"Rows with a negative value: {count:,}, the first on line {line}."
        )
