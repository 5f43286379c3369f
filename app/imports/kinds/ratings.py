"""Ratings: their check, their form while they wait, and their way into the table.

A chunk is lines of user, item, rating and time, sorted by pair so that it touches one stretch of the key.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count, islice
from operator import eq, itemgetter
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from app.core.database import Database
from app.core.errors import ScaleConflict
from app.core.state import lock_state, read_state, update_state
from app.core.values import batches
from app.events.merges import follow_merges, merged_among
from app.imports import values
from app.imports.cells import check_ids, number_sql
from app.imports.formats import BadFile
from app.imports.kinds import DISTINCT_IDS
from app.imports.kinds.chunks import Checked, ChunkWriter, LineChunk, split_lines
from app.imports.reading import Table
from app.imports.summary import Bar, ScaleSummary, Summary
from app.imports.times import check_times, time_sql
from app.ratings.deletions import read_deletions
from app.ratings.rescaling import check_stored_ratings_fit, set_scale
from app.ratings.service import read_pairs
from app.ratings.write_order import apply_in_order
from models.data.scale import LARGEST_RATING, MOST_VALUES, Scale

Row = tuple[str, str, float, int | None]
_Values = NDArray[Any]

PER_CHUNK = 20_000
_LARGEST_INFERRED = 100  # larger numbers are more often ids, years or prices than ratings
_USUAL_TOP = 10
_BINS = 10
_NOT_RATED = "as not rated"
_REMEDY = "give --not-rated {0} if it means no rating, or --scale MIN:MAX:STEP if it is one"
_NO_NUMBER = (
    "is not a number; give words their values with --rating-words, such as like=1,dislike=0, "
    "or list what means no rating in --not-rated"
)
_PARSE = """
    CREATE TABLE parsed AS SELECT line AS position, coalesce("user", '') AS user_id,
        coalesce(item, '') AS item_id, {} AS rating, {} AS time, {} AS has_time FROM cells
"""
# Reading this many stored rows in a run costs about as much as looking up one.
_ROWS_PER_LOOKUP = 3
_CELLS_PER_INSERT = 4 * 500

_WRITE_LINES = r"""
    COPY (SELECT user_id, item_id, rating, time FROM parsed ORDER BY user_id, item_id, position)
    TO $path (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')
"""
_STRETCH = """
    FROM ratings
    WHERE (user_id, item_id) >= (:first_user, :first_item) AND (user_id, item_id) <= (:last_user, :last_item)
    ORDER BY user_id, item_id LIMIT :most
"""
_INTO = "ratings (user_id, item_id, rating, timestamp)"
_OR_REPLACE = """
    ON CONFLICT (user_id, item_id)
    DO UPDATE SET rating = excluded.rating, timestamp = excluded.timestamp, source = NULL
"""
_CREATE_INCOMING = """
    CREATE TEMPORARY TABLE incoming (user_id TEXT, item_id TEXT, rating FLOAT8, timestamp INT8) ON COMMIT DROP
"""


def check_ratings(table: Table, scale: Scale | None) -> tuple[Summary, _Values]:
    """Make the table `parsed`, and give the distinct ratings. Without a scale, outliers are bad rows."""
    options, scale = table.options, scale or (Scale.parse(table.source.scale) if table.source.scale else None)
    words = values.TRUTH_WORDS | {word.lower(): value for word, value in options.word_values.items()}
    if unrated := options.not_rated:
        table.leave_out(_NOT_RATED, "list_contains(?::VARCHAR[], coalesce(rating, ''))", unrated)
    rating = number_sql(table, "rating", {word: float(value) for word, value in words.items()})
    table.run(_PARSE.format(rating, *time_sql(table)))
    if numbers := [float(text.replace(",", ".")) for text in unrated if values.is_number(text)]:
        table.leave_out(_NOT_RATED, "list_contains(?::DOUBLE[], rating)", numbers, rows="parsed")
    for name in ("user", "item"):
        check_ids(table, name, f"{name}_id")
    table.reject("rating", "rating IS NULL", _NO_NUMBER, "rating_words", "not_rated")
    table.reject("rating", f"abs(rating) > {LARGEST_RATING}", "is too large for any scale")
    check_times(table)
    found, counts = _distinct(table)
    for condition, reason in _outlier_rules(found, counts) if scale is None else ():
        table.reject("rating", condition, reason, "not_rated", "scale")
    if scale and not (fits := scale.holds(found)).all():
        table.scratch.register("off_scale", {"rating": found[~fits]})
        advice = f"is not on the scale {scale}; to widen it, give --scale MIN:MAX:STEP, or see --not-rated"
        table.reject("rating", "rating IN (FROM off_scale)", advice, "scale", "not_rated")
    found, counts = _distinct(table)
    if scale is None and np.abs(found).max(initial=0) > _LARGEST_INFERRED:
        doubt = f"The ratings run from {found[0]:.12g} to {found[-1]:.12g}, as on no usual scale."
        advice = "If they are from the wrong column, give --columns; if they are right, --scale MIN:MAX:STEP."
        raise BadFile(f"{doubt} {advice}", "columns", "scale")
    summary = table.summarize(rows := int(counts.sum()))
    summary.not_rated = table.left_out[_NOT_RATED]
    if not rows:
        what = "only rows that --not-rated leaves out" if summary.not_rated else "no rows"
        raise BadFile(f"The file has {what}.", *["not_rated"] * bool(summary.not_rated))
    # A real lowest rating is not many times as common as the next.
    if scale is None and len(found) >= 4 and found[0] == 0 and counts[0] > max(5 * counts[1], rows / 10):
        raise BadFile(
            f"The rating 0 is {counts[0] / rows:.0%} of all, so it may mean no rating. "
            f"If it does, give --not-rated 0; if it is the lowest rating, --scale {Scale.infer(found)}.",
            *("not_rated", "scale"),
        )
    if scale is None:  # it must hold each word's value, also if no row has that word yet
        seen, found = found, np.union1d(found, list(options.word_values.values()))
        counts = np.bincount(found.searchsorted(seen), counts, len(found)).astype(np.int64)
    lows = highs = found
    if len(found) > MOST_VALUES:
        counts, edges = np.histogram(found, _BINS, weights=counts)
        lows, highs = edges[:-1], edges[1:]
    bars = zip(lows, highs, counts.tolist(), strict=True)
    summary.histogram = [Bar(low=low, high=high, count=n) for low, high, n in bars]
    return summary, found


def _distinct(table: Table) -> tuple[_Values, _Values]:
    query = "SELECT rating, count(*) AS n FROM parsed GROUP BY 1 ORDER BY 1"
    found = table.scratch.execute(query).fetchnumpy()
    return np.asarray(found["rating"], dtype=np.float64), np.asarray(found["n"], dtype=np.int64)


def _outlier_rules(values: _Values, counts: _Values) -> Iterator[tuple[str, str]]:
    """Conditions on `rating` for what must not shape an inferred scale, each with its reason."""
    sizes, positions = np.unique(np.abs(values), return_inverse=True)
    within = np.bincount(positions, counts).cumsum()
    # Scales start near zero, so a rare 1 among 9s and 10s is no outlier, but a 55 among 1s to 5s is.
    for last in np.flatnonzero(sizes[1:] > np.maximum(2 * sizes[:-1], _USUAL_TOP)):
        kept = values[np.abs(values) <= sizes[last]]
        is_one_code = last + 2 == len(sizes) and len(kept) >= 3
        if is_one_code or (len(kept) >= 2 and 2 * within[last] > within[-1]):
            reason = f"lies far outside the others, which run from {kept[0]:g} to {kept[-1]:g}; "
            yield f"abs(rating) > '{float(sizes[last])!r}'::DOUBLE", reason + _REMEDY.format("VALUE")
            values = kept
            break
    # One negative number with a gap above it, as in -1, 1, 2, 3, is a usual code for "not rated".
    if len(values) >= 4 and values[0] <= -1 and values[1] >= 0 and values[1] - values[0] > 1:
        reason = f"lies apart from the others, which run from {values[1]:g} to {values[-1]:g}; "
        yield "rating < 0", reason + _REMEDY.format(f"{values[0]:g}")


def prepare(database: Database, table: Table) -> Checked:
    """A given scale replaces the stored one. With neither, it is the file's own, or is inferred."""
    given, stated = table.options.given_scale, table.source.scale
    with database.read() as connection:
        stored = read_state(connection).scale
    summary, found = check_ratings(table, given or stored)
    summary.users, summary.items = table.one(DISTINCT_IDS)
    summary.sample = table.sample("user_id AS user, item_id AS item, rating, time")

    def choose(known: Scale | None) -> Scale:
        scale = known or (Scale.parse(stated) if stated else Scale.infer(found))
        summary.scale = ScaleSummary(**vars(scale), inferred=not (known or stated))
        return scale

    def begin(connection: sa.Connection) -> None:
        scale = choose(given or lock_state(connection).scale)  # it may have been set meanwhile
        if not scale.holds(found).all():
            advice = "Nothing was stored. To widen it, give --scale MIN:MAX:STEP."
            raise ScaleConflict(f"The file does not fit the scale {scale}. {advice}", flags=["scale"])
        set_scale(connection, scale)

    def chunks() -> Iterator[tuple[int, bytes]]:
        table.scratch.execute(_WRITE_LINES, {"path": str(path := table.folder / "sorted.tsv")})
        with path.open("rb") as file:
            while lines := b"".join(islice(file, PER_CHUNK)):
                yield from split_lines(lines)

    if (expected := choose(given or stored)) != stored and table.options.dry_run:
        with database.read() as connection:
            check_stored_ratings_fit(connection, expected)
    return Checked(summary, chunks(), summary.rows, begin)


class RatingChunk(LineChunk):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        same_item = compress(count(), map(eq, self.items, self.items[1:]))
        self.has_repeats = any(self.users[index] == self.users[index + 1] for index in same_item)

    def holds(self, user: str, item: str) -> bool:
        end = bisect_right(self.users, user)
        index = bisect_left(self.items, item, bisect_left(self.users, user, hi=end), end)
        return index < end and self.items[index] == item

    def rows(self) -> list[Row]:
        times = [int(time) if time else None for time in self.cells[3::4]]
        return list(zip(self.users, self.items, map(float, self.cells[2::4]), times, strict=True))


@dataclass
class RatingWriter(ChunkWriter):
    _last: list[Row] = field(default_factory=list)  # in a dry run, a pair's repeats may go on in the next

    def decode(self, data: bytes) -> RatingChunk:
        return RatingChunk(data)

    def write(self, connection: sa.Connection, chunk: RatingChunk) -> Counter[str]:
        is_dry = self.import_id is None
        if merged := (merged_among if is_dry else follow_merges)(connection, chunk.users):
            rows = [(merged.get(user, user), *rest) for user, *rest in chunk.rows()]
            chunk = RatingChunk(_lines(sorted(rows, key=itemgetter(0, 1))))
        stored = _read_stored(connection, chunk)
        for last in self._last:
            stored = [row for row in stored if row[:2] != last[:2]] + [last]
        deleted_at = read_deletions(connection, zip(chunk.users, chunk.items, strict=True))
        counts, changed = Counter(added=len(chunk)), None
        if is_dry or chunk.has_repeats or deleted_at or any(chunk.holds(row[0], row[1]) for row in stored):
            same = set(stored)
            fresh = [row for row in chunk.rows() if chunk.has_repeats or row not in same]
            latest = {row[:2]: row[2:] for row in stored if fresh}
            counts = Counter(vars(apply_in_order(((row[:2], row[2:]) for row in fresh), latest, deleted_at)))
            counts["unchanged"] += len(chunk) - len(fresh)
            changed = [row for pair, value in latest.items() if (row := pair + value) not in same]
        if is_dry:
            pair = chunk.users[-1], chunk.items[-1]
            self._last = [row for row in (*stored, *(changed or ())) if row[:2] == pair][-1:]
        elif changed != []:
            _store(connection, chunk, changed)
            update_state(connection, ratings_revision=read_state(connection).ratings_revision + 1)
            self.add_items(connection, chunk.items)
        return counts


def _read_stored(connection: sa.Connection, chunk: RatingChunk) -> list[Row]:
    """What is stored in the chunk's stretch of the key or, if that is crowded, for its pairs alone."""
    if connection.dialect.name == "postgresql":
        # Its statistics lag behind an import, and would have it scan and sort the whole table.
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    most = _ROWS_PER_LOOKUP * len(chunk)
    bounds = {"first_user": chunk.users[0], "first_item": chunk.items[0], "most": most}
    bounds |= {"last_user": chunk.users[-1], "last_item": chunk.items[-1]}
    found = connection.scalar(sa.text(f"SELECT count(*) FROM (SELECT 1 {_STRETCH}) AS stretch"), bounds)
    if found == most:
        pairs = set(zip(chunk.users, chunk.items, strict=True))
        return [pair + value[:2] for pair, value in read_pairs(connection, pairs).items()]
    query = sa.text(f"SELECT user_id, item_id, rating, timestamp {_STRETCH}")
    with connection.execute(query, bounds) as result:
        return list(result.cursor.fetchall())  # the driver's plain tuples are quicker to make and to hash


def _lines(rows: Sequence[Sequence[Any]]) -> bytes:
    lines = (f"{user}\t{item}\t{n}\t{'' if time is None else time}\n" for user, item, n, time in rows)
    return "".join(lines).encode()


def _store(connection: sa.Connection, chunk: RatingChunk, changed: list[Row] | None) -> None:
    """The rows that change or, where all are new, the chunk as it is."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        cells: list[Any] = list(chain.from_iterable(changed)) if changed else chunk.cells.copy()
        cells[2::4] = map(float, cells[2::4])  # SQLite's own reading of a decimal can be off in the last bit
        for part in batches(cells, _CELLS_PER_INSERT):
            places = ",".join(["(?, ?, ?, nullif(?, ''))"] * (len(part) // 4))
            driver.execute(f"INSERT OR REPLACE INTO {_INTO} VALUES {places}", part)
        return
    if changed:
        driver.execute(_CREATE_INCOMING)
    target = "incoming" if changed else _INTO
    with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (NULL '')") as copy:
        copy.write((_lines(changed) if changed else chunk.data).replace(b"\\", b"\\\\"))
    if changed:
        driver.execute(f"INSERT INTO {_INTO} SELECT * FROM incoming {_OR_REPLACE}")
