"""A table of text into clean ratings or items. Each row that is not clean goes to the rejects."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from app.catalog.schemas import ItemWrite
from app.imports import times
from app.imports.guessing import NUMBER, is_number
from app.imports.names import plain_name
from app.imports.reading import BadFile, TextTable
from app.imports.rejects import reject, settle_rejects
from app.imports.strays import stray_rules, zero_may_mean_unrated
from app.imports.summary import Reject
from app.values import MAX_ID_LENGTH, id_problem
from models.data.scale import LARGEST_RATING, Scale

# A chunk is merged in one transaction, for which other writers wait.
RATINGS_PER_CHUNK = 20_000
ITEMS_PER_CHUNK = 2_000

# A cast alone would take `1_0` for ten.
_PARSE_RATINGS = """
    CREATE TABLE parsed AS FROM (
        SELECT line AS position, coalesce("user", '') AS user_id, coalesce(item, '') AS item_id,
            CASE WHEN regexp_full_match(trim(rating), $number)
                THEN try_cast(replace(trim(rating), ',', '.') AS DOUBLE) + 0.0
                WHEN lower(rating) IN ('true', 'false') THEN rating::BOOLEAN::DOUBLE END AS rating,
            {time} AS time, {has_time} AS has_time
        FROM cells WHERE NOT list_contains($words::VARCHAR[], coalesce(cells.rating, ''))
    ) WHERE rating IS NULL OR NOT list_contains($numbers::DOUBLE[], rating)
"""
# Each of the rules for an id, with an id that breaks it.
_ID_RULES = {
    "{0} = ''": "",
    f"strlen({{0}}) > {MAX_ID_LENGTH} AND length({{0}}) > {MAX_ID_LENGTH}": "x" * (MAX_ID_LENGTH + 1),
    "{0} IN ('.', '..')": ".",
    r"regexp_matches({0}, '[\x00-\x1f\x7f-\x9f]')": "\0",
}
_CHANGED_ID = r"\d\.\d{1,17}[eE]\+\d\d|\d+\.0"
_LIKE_THOUSANDS = r"regexp_full_match(rating, '[+-]?[1-9]\d?\d?,\d\d\d')"
_AMBIGUOUS_COMMAS = f"""
    position IN (SELECT line FROM cells WHERE contains(rating, ',') AND {_LIKE_THOUSANDS})
    AND NOT EXISTS (FROM cells WHERE contains(rating, ',') AND NOT {_LIKE_THOUSANDS})
"""
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", ""), False
)


@dataclass(frozen=True)
class CleanRows:
    count: int
    skipped: int
    rejects: list[Reject]  # the first few


@dataclass(frozen=True)
class CleanItems(CleanRows):
    chunks: Iterator[list[dict[str, Any]]]


@dataclass(frozen=True)
class CleanRatings(CleanRows):
    scratch: duckdb.DuckDBPyConnection  # holds parsed(position, user_id, item_id, rating, time)
    values: NDArray[np.float64]  # the distinct ratings, sorted
    frequencies: NDArray[np.int64]
    not_rated: int


def check_ratings(table: TextTable, scale: Scale | None) -> CleanRatings:
    """Without a scale, a rating only must not lie far from the others."""
    not_rated = _parse_ratings(table)
    for field in ("user", "item"):
        for condition, example in _ID_RULES.items():
            reject(table, field, condition.format(f"{field}_id"), f"is refused, as {id_problem(example)}")
    reject(
        table,
        "rating",
        "rating IS NULL OR NOT isfinite(rating)",
        "is not a number; if it means no rating, give it to --not-rated",
    )
    reject(
        table,
        "rating",
        _AMBIGUOUS_COMMAS,
        "may have a decimal comma or a thousands separator; write a point or neither",
    )
    reject(table, "rating", f"abs(rating) > {LARGEST_RATING}", "is too large for any scale")
    reject(
        table,
        "timestamp",
        f"has_time AND ({times.IS_VALID}) IS NOT TRUE",
        "is neither a count since 1970 nor a time such as 2025-01-31T09:30:00Z",
    )
    values, frequencies = _distinct_ratings(table)
    if scale is None:
        for condition, reason in stray_rules(values, frequencies):
            reject(table, "rating", condition, reason)
    elif not (fits := scale.holds(values)).all():
        table.scratch.register("off_scale", {"rating": values[~fits]})
        advice = f"is not on the scale {scale}; to widen it, give --scale MIN:MAX:STEP, or see --not-rated"
        reject(table, "rating", "rating IN (FROM off_scale)", advice)

    values, frequencies = _distinct_ratings(table)
    count = int(frequencies.sum())
    skipped, first = settle_rejects(table, count)
    if not count:
        raise BadFile(f"The file has {'only rows that --not-rated leaves out' if not_rated else 'no rows'}.")
    if scale is None and zero_may_mean_unrated(values, frequencies):
        table.assumptions.append(
            f"0 was read as the lowest rating, yet it is {frequencies[0] / count:.0%} of all. "
            "If it means no rating, give --not-rated 0."
        )
    _note_changed_ids(table, "user", "item")
    return CleanRatings(count, skipped, first, table.scratch, values, frequencies, not_rated)


def _parse_ratings(table: TextTable) -> int:
    """Gives the number of rows that say "not rated"."""
    time, has_time = "NULL::BIGINT", "false"
    if "timestamp" in table.layout.columns:
        time, has_time = times.time_expression(table), times.HAS_TIME
    words = table.options.not_rated
    numbers = [float(word.replace(",", ".")) for word in words if is_number(word)]
    query = _PARSE_RATINGS.format(time=time, has_time=has_time)
    table.scratch.execute(query, {"number": NUMBER, "words": words, "numbers": numbers})
    return int(table.one("SELECT (SELECT count(*) FROM cells) - count(*) FROM parsed")[0])


def _distinct_ratings(table: TextTable) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    query = "SELECT rating, count(*) AS n FROM parsed GROUP BY rating ORDER BY rating"
    found = table.scratch.execute(query).fetchnumpy()
    return np.asarray(found["rating"], dtype=np.float64), np.asarray(found["n"], dtype=np.int64)


def _note_changed_ids(table: TextTable, *fields: str) -> None:
    for field in fields:
        rounded = f"""contains("{field}", '.') AND regexp_full_match("{field}", '{_CHANGED_ID}')"""
        if example := table.one(f'SELECT min("{field}") FROM cells WHERE {rounded}')[0]:
            table.assumptions.append(
                f"The {field} {example} was kept as written, but a spreadsheet may have changed it. "
                "If so, save that column as text."
            )


def check_items(table: TextTable) -> CleanItems:
    """Rows are checked by the API's own rules, and wait in a file until all have been."""
    fields = list(table.layout.columns)
    query = f"SELECT line, {', '.join(fields)} FROM cells ORDER BY line"
    separator = _category_separator(table)
    path = table.folder / "items.jsonl"
    count = 0
    with path.open("w", encoding="ascii") as file:
        for rows in table.batches(query, ITEMS_PER_CHUNK):
            faults = {}
            for line, *cells in rows:
                try:
                    print(json.dumps(_item(dict(zip(fields, cells, strict=True)), separator)), file=file)
                except ValueError as error:
                    faults[line] = str(error)
            count += len(rows) - len(faults)
            if faults:
                insert = "INSERT INTO rejects SELECT unnest(?), unnest(?), NULL"
                table.scratch.execute(insert, [list(faults), list(faults.values())])
    skipped, first = settle_rejects(table, count)
    if not count:
        raise BadFile("The file has no rows.")
    _note_changed_ids(table, "item")
    return CleanItems(count, skipped, first, _read_back(path))


def _read_back(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open(encoding="ascii") as file:
        while lines := list(islice(file, ITEMS_PER_CHUNK)):
            yield list(map(json.loads, lines))


def _category_separator(table: TextTable) -> str:
    if "categories" not in table.layout.columns:
        return "|"
    plain = "FROM cells WHERE NOT starts_with(categories, '[')"
    pipes, commas = table.one(
        f"SELECT bool_or(contains(categories, '|')), bool_or(contains(categories, ',')) {plain}"
    )
    if pipes or not commas:
        return "|"
    # A shop's category may well be "Home, Garden"; a genre or a tag holds no comma.
    if plain_name(table.layout.columns["categories"]) in ("genre", "genres", "tags"):
        table.assumptions.append("Categories were split at commas, since none has a pipe.")
        return ","
    table.assumptions.append("Commas were kept inside categories. To give an item several, join them with |.")
    return "|"


def _item(fields: dict[str, Any], separator: str) -> dict[str, Any]:
    fields["item"] = fields["item"] or ""
    if "categories" in fields:
        fields["categories"] = _categories(fields["categories"] or "", separator)
    for flag in ("hidden", "deleted"):
        if flag in fields:
            fields[flag] = _TRUTH.get((fields[flag] or "").lower())
            if fields[flag] is None:
                raise ValueError(f"in the column {flag}, write true or false")
    deleted = {"deleted": True} if fields.pop("deleted", False) else {}
    try:
        return ItemWrite.model_validate(fields).model_dump(exclude_unset=True) | deleted
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(
            f"in the column {fault['loc'][0]}, {fault['msg'].removeprefix('Value error, ')}"
        ) from None


def _flattened(names: list[Any]) -> list[Any]:
    """A shop may give paths of categories, as in [["Books", "Travel"], ["Books", "Maps"]]."""
    if all(isinstance(path, list) for path in names):
        names = list(dict.fromkeys(name for path in names for name in path))
    return [str(name) if type(name) is int else name for name in names]


def _categories(text: str, separator: str) -> list[Any]:
    if text.startswith("[") and text.endswith("]"):
        # pandas writes a list as Python does.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(names := parse(text), list):
                    return _flattened(names)
    names = (name.strip() for name in text.split(separator))
    return [name for name in names if name not in ("", "(no genres listed)")]
