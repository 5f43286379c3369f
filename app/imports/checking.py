"""Validating a table of text as ratings or items. Invalid rows go to the rejects."""

import json
import re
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
from app.imports.attribute_cells import Stored, gather_attributes
from app.imports.categories import category_separator, split_categories
from app.imports.descriptions import tidy_description
from app.imports.guessing import NUMBER, is_number
from app.imports.ids import RoundedId, check_ids, note_doubtful_ids, refuse_rounded
from app.imports.item_cells import TRUTH, fill_repeated_items, tidy_cells
from app.imports.outliers import LARGEST_INFERRED, outlier_rules, zero_may_mean_unrated
from app.imports.reading import BadFile, TextTable
from app.imports.rejects import GOOD_CELLS, reject, settle_rejects
from app.imports.summary import AttributeSummary, Reject
from models.data.scale import LARGEST_RATING, Scale

# A chunk is merged in one transaction, for which other writers wait.
RATINGS_PER_CHUNK = 20_000
EVENTS_PER_CHUNK = 40_000
ITEMS_PER_CHUNK = 2_000

# Each way of writing a rating is parsed once. A cast alone would take `1_0` for ten.
_PARSE_SPELLINGS = """
    CREATE TABLE spellings AS
    SELECT text, value, word IS NULL AND contains(text, ',') AS has_comma,
        list_contains($unrated_texts::VARCHAR[], text)
            OR coalesce(list_contains($unrated_numbers::DOUBLE[], value), false) AS is_unrated
    FROM (
        SELECT text, list_position([lower(word) FOR word IN $words::VARCHAR[]], lower(trim(text))) AS word,
            CASE WHEN word IS NOT NULL THEN ($word_values::DOUBLE[])[word] + 0.0
                WHEN regexp_full_match(trim(text), $number)
                THEN try_cast(replace(trim(text), ',', '.') AS DOUBLE) + 0.0
                WHEN lower(text) IN ('true', 'false') THEN text::BOOLEAN::DOUBLE END AS value
        FROM (SELECT DISTINCT coalesce(rating, '') AS text FROM cells)
    )
"""
_SPELLED_CELLS = f"(FROM {GOOD_CELLS}) JOIN spellings ON coalesce(rating, '') = text"
_PARSE_RATINGS = f"""
    CREATE TABLE parsed AS
    SELECT line AS position, coalesce("user", '') AS user_id, coalesce(item, '') AS item_id,
        value AS rating, {{time}} AS time, {{has_time}} AS has_time
    FROM {_SPELLED_CELLS} WHERE NOT is_unrated
"""
THOUSANDS = r"[+-]?[1-9]\d?\d?,\d\d\d"
AMBIGUOUS_COMMA = "may have a decimal comma or a thousands separator; write a point or neither"
_COMMAS_ARE_AMBIGUOUS = f"""
    SELECT bool_and(regexp_full_match(text, '{THOUSANDS}')) FROM spellings WHERE has_comma AND NOT is_unrated
"""


@dataclass(frozen=True)
class CleanRows:
    count: int
    skipped: int
    rejects: list[Reject]  # the first few


@dataclass(frozen=True)
class CleanItems(CleanRows):
    chunks: Iterator[list[dict[str, Any]]]  # one entry for each item, which is what `count` counts
    rows: int
    attributes: list[AttributeSummary]


@dataclass(frozen=True)
class CleanRatings(CleanRows):
    scratch: duckdb.DuckDBPyConnection  # holds parsed(position, user_id, item_id, rating, time)
    values: NDArray[np.float64]  # the distinct ratings, sorted; without a scale, also those of unused words
    frequencies: NDArray[np.int64]
    not_rated: int


def check_ratings(table: TextTable, scale: Scale | None) -> CleanRatings:
    """Validate the rows as ratings. If neither caller nor file gives a scale, outliers are rejected."""
    scale = scale or table.scale
    loaded = count_loaded(table)
    not_rated = _parse_ratings(table)
    for field in ("user", "item"):
        check_ids(table, field)
    reject(
        table,
        "rating",
        "rating IS NULL OR NOT isfinite(rating)",
        "is not a number; give words their values with --rating-words, such as like=1,dislike=0, "
        "or list what means no rating in --not-rated",
        flags=["rating_words", "not_rated"],
    )
    if table.one(_COMMAS_ARE_AMBIGUOUS)[0]:
        reject(
            table,
            "rating",
            "position IN (SELECT line FROM cells JOIN spellings ON rating = text WHERE has_comma)",
            AMBIGUOUS_COMMA,
        )
    reject(table, "rating", f"abs(rating) > {LARGEST_RATING}", "is too large for any scale")
    times.check_times(table)
    values, frequencies = _distinct_ratings(table)
    if scale is None:
        for condition, reason in outlier_rules(values, frequencies):
            reject(table, "rating", condition, reason, flags=["not_rated", "scale"])
    elif not (fits := scale.holds(values)).all():
        table.scratch.register("off_scale", {"rating": values[~fits]})
        advice = f"is not on the scale {scale}; to widen it, give --scale MIN:MAX:STEP, or see --not-rated"
        reject(table, "rating", "rating IN (FROM off_scale)", advice, flags=["scale", "not_rated"])

    values, frequencies = _distinct_ratings(table)
    count = int(frequencies.sum())
    check_total(table, loaded, count, not_rated)
    if scale is None and count and np.abs(values).max() > LARGEST_INFERRED:
        raise BadFile(
            f"The ratings run from {values[0]:.12g} to {values[-1]:.12g}, as on no usual scale. "
            "If they come from the wrong column, give --columns; if they are right, --scale MIN:MAX:STEP.",
            flags=["columns", "scale"],
            headings=table.layout.headings,
        )
    skipped, first = settle_rejects(table, count)
    if not count:
        raise BadFile(
            f"The file has {'only rows that --not-rated leaves out' if not_rated else 'no rows'}.",
            flags=["not_rated"] if not_rated else [],
        )
    if scale is None and zero_may_mean_unrated(values, frequencies):
        raise BadFile(
            f"The rating 0 is {frequencies[0] / count:.0%} of all, so it may mean no rating. "
            f"If it does, give --not-rated 0; if it is the lowest rating, --scale {Scale.infer(values)}.",
            flags=["not_rated", "scale"],
        )
    times.note_future_times(table)
    if scale is None:  # it must hold each word's value, also if no row has that word yet
        seen, values = values, np.union1d(values, list(table.options.word_values.values()))
        frequencies = np.bincount(values.searchsorted(seen), frequencies, len(values)).astype(np.int64)
    return CleanRatings(count, skipped, first, table.scratch, values, frequencies, not_rated)


def count_loaded(table: TextTable) -> int:
    return int(table.one(f"SELECT (SELECT count(*) FROM {GOOD_CELLS}) + count(*) FROM rejects")[0])


def check_total(table: TextTable, loaded: int, good: int, left_out: int = 0) -> None:
    """Raise unless the row counts add up, so that no bug in the checks loses or repeats a row unnoticed."""
    (bad,) = table.one("SELECT count(*) FROM rejects")
    if loaded != good + bad + left_out:
        raise BadFile(
            f"The rows do not add up: {loaded:,} were read, but {good:,} are good, {bad:,} bad and "
            f"{left_out:,} left out. Nothing was stored. This is a fault in Foretaste, not in the file."
        )


def _parse_ratings(table: TextTable) -> int:
    """Make the table `parsed`, and give the number of rows that say "not rated"."""
    unrated, words = table.options.not_rated, table.options.word_values
    parameters = {
        "number": NUMBER,
        "words": list(words),
        "word_values": list(words.values()),
        "unrated_texts": unrated,
        "unrated_numbers": [float(text.replace(",", ".")) for text in unrated if is_number(text)],
    }
    table.scratch.execute(_PARSE_SPELLINGS, parameters)
    time, has_time = times.time_expressions(table)
    table.scratch.execute(_PARSE_RATINGS.format(time=time, has_time=has_time))
    return int(table.one(f"SELECT count(*) FROM {_SPELLED_CELLS} WHERE is_unrated")[0])


def _distinct_ratings(table: TextTable) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    query = "SELECT rating, count(*) AS n FROM parsed GROUP BY rating ORDER BY rating"
    found = table.scratch.execute(query).fetchnumpy()
    return np.asarray(found["rating"], dtype=np.float64), np.asarray(found["n"], dtype=np.int64)


def check_items(table: TextTable, stored: Stored = lambda _: {}) -> CleanItems:
    """Validate the rows by the API's own rules. Good rows wait in a file until all are checked."""
    loaded = count_loaded(table)
    tidy_cells(table)
    separator = category_separator(table)
    path = table.folder / "items.jsonl"
    count = _write_good_items(table, separator, path)
    has_repeats = fill_repeated_items(table)  # only now, since a bad row must lend nothing
    has_attributes = count > 0 and (bool(table.layout.attributes) or "attributes" in table.layout.columns)
    attributes = gather_attributes(table, stored) if has_attributes else []
    if has_repeats or has_attributes:
        count = _write_good_items(
            table, separator, path, with_attributes=has_attributes, last_rows=has_repeats
        )
    rows = count + table.one(f"SELECT count(*) - count(DISTINCT item) FROM {GOOD_CELLS}")[0]
    check_total(table, loaded, rows)
    skipped, first = settle_rejects(table, count)
    if not count:
        raise BadFile("The file has no rows.")
    note_doubtful_ids(table, "item", f"SELECT item AS id FROM {GOOD_CELLS}")
    return CleanItems(count, skipped, first, _read_back(path), rows, attributes)


def _write_good_items(
    table: TextTable, separator: str, path: Path, *, with_attributes: bool = False, last_rows: bool = False
) -> int:
    """Write the valid items to `path` and return their number. The others go to the rejects.

    With `last_rows`, an item's last row stands for all of them.
    """
    fields = [field for field in table.layout.columns if field != "attributes"]
    source = f"(FROM {GOOD_CELLS}) JOIN item_attributes USING (item)" if with_attributes else GOOD_CELLS
    columns = ["line", "changes" if with_attributes else "NULL", *(f'"{field}"' for field in fields)]
    wanted = f"line IN (SELECT max(line) FROM {GOOD_CELLS} GROUP BY item)" if last_rows else "true"
    query = f"SELECT {', '.join(columns)} FROM {source} WHERE {wanted} ORDER BY line"
    is_export = table.layout.selection.keeps_empty_text
    count = 0
    with path.open("w", encoding="ascii") as file:
        for rows in table.batches(query, ITEMS_PER_CHUNK):
            faults = {}
            for line, changes, *cells in rows:
                given = dict(zip(fields, cells, strict=True))
                if text := given.get("description"):
                    given["description"] = tidy_description(text, table.assumptions, is_export=is_export)
                try:
                    item = _item(given, separator)
                    if not table.options.keep_rounded_ids:
                        refuse_rounded("item", item["item"])
                        refuse_rounded("group", item.get("group") or "")
                except ValueError as error:
                    faults[line] = str(error)
                    if isinstance(error, RoundedId) and not table.reject_flags:
                        table.reject_flags[line] = error.flags
                else:
                    print(json.dumps(item | json.loads(changes) if changes else item), file=file)
                    count += 1
            if faults:
                insert = "INSERT INTO rejects SELECT unnest(?), unnest(?), NULL"
                table.scratch.execute(insert, [list(faults), list(faults.values())])
    return count


def _read_back(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open(encoding="ascii") as file:
        while lines := list(islice(file, ITEMS_PER_CHUNK)):
            yield list(map(json.loads, lines))


def _item(fields: dict[str, Any], separator: str) -> dict[str, Any]:
    fields["item"] = fields["item"] or ""
    if "categories" in fields:
        fields["categories"] = split_categories(fields["categories"] or "", separator)
    fields |= {name: fields[name] or None for name in ("group", "series", "volume") if name in fields}
    if (volume := fields.get("volume")) is not None:
        if not is_number(volume := volume.strip()) or re.fullmatch(THOUSANDS, volume):
            raise ValueError(f"the volume {volume[:40]!r} is not a number, such as 3 or 2.5")
        fields["volume"] = float(volume.replace(",", "."))
    for flag in ("hidden", "deleted"):
        if flag in fields:
            fields[flag] = TRUTH.get((fields[flag] or "").lower())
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
