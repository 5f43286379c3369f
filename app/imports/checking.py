"""A table of text into clean ratings or items. Each row that is not clean goes to the rejects."""

import json
from collections.abc import Iterator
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
from app.imports.categories import category_separator, split_categories
from app.imports.guessing import NUMBER, is_number
from app.imports.reading import BadFile, TextTable
from app.imports.rejects import reject, settle_rejects
from app.imports.strays import stray_rules, zero_may_mean_unrated
from app.imports.summary import Reject
from app.values import MAX_ID_LENGTH, id_problem
from models.data.scale import LARGEST_RATING, Scale

# A chunk is merged in one transaction, for which other writers wait.
RATINGS_PER_CHUNK = 20_000
ITEMS_PER_CHUNK = 2_000

# Each way of writing a rating is parsed once. A cast alone would take `1_0` for ten.
_PARSE_SPELLINGS = """
    CREATE TABLE spellings AS FROM (
        SELECT text, CASE WHEN regexp_full_match(trim(text), $number)
                THEN try_cast(replace(trim(text), ',', '.') AS DOUBLE) + 0.0
                WHEN lower(text) IN ('true', 'false') THEN text::BOOLEAN::DOUBLE END AS value
        FROM (SELECT DISTINCT coalesce(rating, '') AS text FROM cells)
        WHERE NOT list_contains($words::VARCHAR[], text)
    ) WHERE value IS NULL OR NOT list_contains($numbers::DOUBLE[], value)
"""
_PARSE_RATINGS = """
    CREATE TABLE parsed AS
    SELECT line AS position, coalesce("user", '') AS user_id, coalesce(item, '') AS item_id,
        value AS rating, {time} AS time, {has_time} AS has_time
    FROM cells JOIN spellings ON coalesce(rating, '') = text
"""
# Each of the rules for an id, with an id that breaks it.
_ID_RULES = {
    "{0} = ''": "",
    f"strlen({{0}}) > {MAX_ID_LENGTH} AND length({{0}}) > {MAX_ID_LENGTH}": "x" * (MAX_ID_LENGTH + 1),
    "{0} IN ('.', '..')": ".",
    r"regexp_matches({0}, '[\x00-\x1f\x7f-\x9f]')": "\0",
}
_DOUBTFUL_IDS = {
    r'\d\.\d{1,17}[eE]\+\d\d|\d+\.0|=".*"': "a spreadsheet may have changed it. If so, save it as text",
    r"NULL|\\N": "it may stand for a missing value. If so, remove its rows",
    r"'.+'": "its apostrophes may be meant as quotes. If so, write double quotes",
}
_THOUSANDS = r"[+-]?[1-9]\d?\d?,\d\d\d"
_COMMAS_ARE_AMBIGUOUS = (
    f"SELECT bool_and(regexp_full_match(text, '{_THOUSANDS}')) FROM spellings WHERE contains(text, ',')"
)
# How databases write an empty cell. A film may be called NULL, and an export means what it says.
_NULLS = {"title": r"'\N'"} | dict.fromkeys(("subtitle", "url", "image_url", "categories"), r"'\N', 'NULL'")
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
    """Without a scale, from the caller or the file, a rating only must not lie far from the others."""
    scale = scale or table.scale
    not_rated = _parse_ratings(table)
    for field in ("user", "item"):
        _check_ids(table, field)
    reject(
        table,
        "rating",
        "rating IS NULL OR NOT isfinite(rating)",
        "is not a number; if it means no rating, give it to --not-rated",
    )
    if table.one(_COMMAS_ARE_AMBIGUOUS)[0]:
        reject(
            table,
            "rating",
            "position IN (SELECT line FROM cells WHERE contains(rating, ','))",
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
        raise BadFile(
            f"The rating 0 is {frequencies[0] / count:.0%} of all, so it may mean no rating. "
            f"If it does, give --not-rated 0; if it is the lowest rating, --scale {Scale.infer(values)}."
        )
    return CleanRatings(count, skipped, first, table.scratch, values, frequencies, not_rated)


def _parse_ratings(table: TextTable) -> int:
    """Gives the number of rows that say "not rated"."""
    words = table.options.not_rated
    numbers = [float(word.replace(",", ".")) for word in words if is_number(word)]
    table.scratch.execute(_PARSE_SPELLINGS, {"number": NUMBER, "words": words, "numbers": numbers})
    time, has_time = times.time_expressions(table)
    table.scratch.execute(_PARSE_RATINGS.format(time=time, has_time=has_time))
    return int(table.one("SELECT (SELECT count(*) FROM cells) - count(*) FROM parsed")[0])


def _distinct_ratings(table: TextTable) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    query = "SELECT rating, count(*) AS n FROM parsed GROUP BY rating ORDER BY rating"
    found = table.scratch.execute(query).fetchnumpy()
    return np.asarray(found["rating"], dtype=np.float64), np.asarray(found["n"], dtype=np.int64)


def _check_ids(table: TextTable, field: str) -> None:
    """The distinct ids are looked at first, since they are far fewer than the rows."""
    table.scratch.execute(f"CREATE OR REPLACE TABLE ids AS SELECT DISTINCT {field}_id AS id FROM parsed")
    for condition, example in _ID_RULES.items():
        if table.one(f"SELECT EXISTS (FROM ids WHERE {condition.format('id')})")[0]:
            reject(table, field, condition.format(f"{field}_id"), f"is refused, as {id_problem(example)}")
    _note_doubtful_ids(table, field, "SELECT id FROM ids")


def _note_doubtful_ids(table: TextTable, field: str, ids: str) -> None:
    query = f"SELECT min(id) FROM ({ids}) WHERE regexp_full_match(id, ?)"
    for pattern, doubt in _DOUBTFUL_IDS.items():
        [(example,)] = table.scratch.execute(query, [pattern]).fetchall()
        if example:
            table.assumptions.append(f"The {field} {example[:40]} was kept as written, but {doubt}.")


def check_items(table: TextTable) -> CleanItems:
    """Rows are checked by the API's own rules, and wait in a file until all have been."""
    fields = list(table.layout.columns)
    if not table.layout.selection.keeps_empty_text:
        for field in _NULLS.keys() & fields:
            table.scratch.execute(f"UPDATE cells SET {field} = NULL WHERE {field} IN ({_NULLS[field]})")
    query = f"SELECT line, {', '.join(fields)} FROM cells ORDER BY line"
    separator = category_separator(table)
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
    _note_doubtful_ids(table, "item", "SELECT item AS id FROM cells")
    return CleanItems(count, skipped, first, _read_back(path))


def _read_back(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open(encoding="ascii") as file:
        while lines := list(islice(file, ITEMS_PER_CHUNK)):
            yield list(map(json.loads, lines))


def _item(fields: dict[str, Any], separator: str) -> dict[str, Any]:
    fields["item"] = fields["item"] or ""
    if "categories" in fields:
        fields["categories"] = split_categories(fields["categories"] or "", separator)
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
