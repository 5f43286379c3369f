"""A table of text into clean rows, or an error that names the first bad one."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from app.catalog.schemas import ItemFields, ItemWrite
from app.imports.columns import find_columns
from app.imports.reading import BadFile, TextTable
from app.values import id_problem
from models.data.scale import Scale

# A chunk is merged in one transaction, for which other writers wait.
RATINGS_PER_CHUNK = 20_000
ITEMS_PER_CHUNK = 2_000

# Casts alone would take `1_0` for ten and `01-02-03` for a day in the year 1. Eleven digits of
# seconds reach the year 5138, so a longer number is in another unit.
_PARSE_RATINGS = r"""
    CREATE TABLE parsed AS
    SELECT rowid AS position, coalesce({user}, '') AS user_id, coalesce({item}, '') AS item_id,
        CASE WHEN regexp_full_match({rating}, ' *[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *')
            THEN try_cast({rating} AS DOUBLE) + 0.0 END AS rating,
        {timestamp} IS NOT NULL AS has_time,
        regexp_full_match({timestamp}, '(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d') AS like_a_date,
        CASE WHEN regexp_full_match({timestamp}, '-?\d{{1,11}}(\.0*)?')
            THEN CAST({timestamp} AS BIGINT) * 1000000
        WHEN regexp_full_match({timestamp}, '\d{{1,11}}\.\d+')
            THEN CAST(CAST({timestamp} AS DECIMAL(18, 6)) * 1000000 AS BIGINT)
        WHEN regexp_matches({timestamp}, '^\d{{4}}-\d\d-\d\d')
            THEN epoch_us(try_cast(upper({timestamp}) AS TIMESTAMPTZ)) END AS time
    FROM cells
"""
_TIME_IS_VALID = "time BETWEEN epoch_us(DATE '0001-01-01') AND epoch_us(DATE '9999-12-31')"
_TIME_FORMS = "is neither seconds since 1970 nor a time such as 2025-01-31T09:30:00Z"
# Only a whole column is telling: one count of seconds may look like 20250131 by chance.
_ALL_LIKE_DATES = "like_a_date AND (SELECT bool_and(like_a_date) FROM parsed)"

_Fault = tuple[int, str]  # a row's position, and what is wrong with it


@dataclass(frozen=True)
class CleanRows:
    count: int
    ignored_columns: list[str]
    chunks: Iterator[list[Any]]


@dataclass(frozen=True)
class CleanRatings(CleanRows):
    """Rows of user, item, rating and time, sorted by pair. A repeated pair keeps the file's order."""

    values: NDArray[np.float64]  # the distinct ratings
    scratch: duckdb.DuckDBPyConnection  # holds parsed(position, user_id, item_id, rating, time)


def check_ratings(table: TextTable, scale: Scale | None) -> CleanRatings:
    columns = find_columns(table.header, ("user", "item", "rating"), ("timestamp",))
    count = _count_rows(table)
    cells = {"timestamp": "NULL::VARCHAR"} | columns.found
    table.scratch.execute(_PARSE_RATINGS.format(**cells))
    distinct = "SELECT DISTINCT rating FROM parsed WHERE isfinite(rating) ORDER BY rating"
    values = np.asarray(table.scratch.execute(distinct).fetchnumpy()["rating"], dtype=np.float64)

    faults = [*_bad_ids(table, "user"), *_bad_ids(table, "item")]
    rules = [
        ("rating", "rating IS NULL OR NOT isfinite(rating)", "is not a number"),
        ("timestamp", f"has_time AND ({_TIME_IS_VALID}) IS NOT TRUE", _TIME_FORMS),
        ("timestamp", _ALL_LIKE_DATES, "would be read as seconds since 1970; write a date as 2025-01-31"),
    ]
    if scale is not None and not (fits := scale.holds(values)).all():
        table.scratch.register("off_scale", {"rating": values[~fits]})
        advice = f"is not on the scale {scale}; to widen it, give --scale MIN:MAX:STEP"
        rules.append(("rating", "rating IN (FROM off_scale)", advice))
    for field, condition, reason in rules:
        first = f"SELECT min(position) FROM parsed WHERE {condition}"
        query = f"SELECT rowid, coalesce({cells[field]}, '') FROM cells WHERE rowid = ({first})"
        for position, text in table.scratch.execute(query).fetchall():
            faults.append((position, f"the {field} {reprlib.repr(text)} {reason}"))
    if faults:
        raise table.bad_row(*min(faults))

    query = "SELECT user_id, item_id, rating, time FROM parsed ORDER BY user_id, item_id, position"
    return CleanRatings(
        count, columns.ignored, _fetch(table, query, RATINGS_PER_CHUNK), values, table.scratch
    )


def check_items(table: TextTable) -> CleanRows:
    """Rows are checked by the API's own rules, as their chunks are taken."""
    columns = find_columns(table.header, ("item",), tuple(ItemFields.model_fields))
    if len(columns.found) == 1:
        raise BadFile(f"Beside item, the header must name one of {','.join(ItemFields.model_fields)}.")
    query = f"SELECT rowid, {', '.join(columns.found.values())} FROM cells ORDER BY rowid"
    chunks = (
        [_check_item(table, rowid, dict(zip(columns.found, cells, strict=True))) for rowid, *cells in rows]
        for rows in _fetch(table, query, ITEMS_PER_CHUNK)
    )
    return CleanRows(_count_rows(table), columns.ignored, chunks)


def _check_item(table: TextTable, rowid: int, fields: dict[str, Any]) -> dict[str, Any]:
    fields["item"] = fields["item"] or ""
    if "categories" in fields:
        names = (name.strip() for name in (fields["categories"] or "").split("|"))
        fields["categories"] = [name for name in names if name]
    if "hidden" in fields:
        word = (fields["hidden"] or "false").lower()
        fields["hidden"] = {"true": True, "1": True, "false": False, "0": False}.get(word, word)
    try:
        return ItemWrite.model_validate(fields).model_dump(exclude_unset=True)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        raise table.bad_row(rowid, f"in the column {fault['loc'][0]}, {reason}") from None


def _bad_ids(table: TextTable, field: str) -> Iterator[_Fault]:
    # Distinct ids are few enough to go through the same rule as those of a request.
    query = f"SELECT min(position) AS first, {field}_id FROM parsed GROUP BY ALL ORDER BY first"
    for rows in _fetch(table, query, RATINGS_PER_CHUNK):
        for position, text in rows:
            if problem := id_problem(text):
                yield position, f"the {field} {reprlib.repr(text)} is refused, as {problem}"
                return


def _count_rows(table: TextTable) -> int:
    [(count,)] = table.scratch.execute("SELECT count(*) FROM cells").fetchall()
    if not count:
        raise BadFile("The file has a header but no rows.")
    return int(count)


def _fetch(table: TextTable, query: str, size: int) -> Iterator[list[Any]]:
    result = table.scratch.execute(query)
    while rows := result.fetchmany(size):
        yield rows
