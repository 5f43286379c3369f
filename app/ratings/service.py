"""Writing and reading ratings."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, func, select, text

from app.catalog.service import add_missing_items
from app.core.database import upsert
from app.core.state import lock_state, update_state
from app.core.values import WriteCounts
from app.events.merges import follow_merges
from app.ratings.deletions import read_deletions, store_deletions
from app.ratings.scale import check_on_scale, required_scale, withdraw_unfit_proposal
from app.ratings.tables import Source, dont_knows, ratings
from app.ratings.write_order import Pair, apply_in_order


class RatingRow(NamedTuple):
    user: str
    item: str
    rating: float | None  # None deletes
    timestamp: int | None = None  # microseconds since 1970
    source: Source | None = None  # None is "volunteered", unless the same rating is stored with another


_AS_STORED = {"asked": "asked", "volunteered": None}
_Stored = tuple[float, int | None, Source]

# Building a statement takes longer than running it.
_USER = bindparam("user", type_=ratings.c.user_id.type)
_RATINGS = (
    select(*ratings.c["item_id", "rating", "timestamp", "source"])
    .filter_by(user_id=_USER)
    .order_by("item_id")
)
_IS_RATED = exists().where(ratings.c.user_id == _USER, ratings.c.item_id == dont_knows.c.item_id)
_DONT_KNOWS = select(dont_knows.c.item_id).filter_by(user_id=_USER).where(~_IS_RATED).order_by("item_id")

# The pairs travel as one JSON parameter: `(user, item) IN (...)` scans the table on SQLite
# and overflows the planner's stack on PostgreSQL.
_SELECT_PAIRS = {
    "sqlite": """
        SELECT user_id, item_id, rating, timestamp, source FROM json_each(:pairs) AS pair CROSS JOIN ratings
        WHERE user_id = json_extract(pair.value, '$[0]') AND item_id = json_extract(pair.value, '$[1]')
    """,
    "postgresql": """
        SELECT found.* FROM jsonb_array_elements(CAST(:pairs AS jsonb)) AS pair, LATERAL (
            SELECT user_id, item_id, rating, timestamp, source FROM ratings
            WHERE user_id = pair.value ->> 0 AND item_id = pair.value ->> 1 LIMIT 1
        ) AS found
    """,
}


def write_ratings(connection: Connection, rows: Sequence[RatingRow]) -> WriteCounts:
    """Store all rows, or none if one is off the scale."""
    check_on_scale(required_scale(lock_state(connection)), [row[2] for row in rows], "ratings")
    return write_checked_ratings(connection, rows)


def write_checked_ratings(
    connection: Connection, rows: Sequence[RatingRow], *, is_undo: bool = False
) -> WriteCounts:
    """Store rows that are known to be on the scale, by the rule of `write_order`. Add missing items.

    An undo puts back what was there before, so it neither remembers a deletion nor yields to one.
    """
    state = lock_state(connection)
    if merged := follow_merges(connection, (row.user for row in rows)):
        rows = [row._replace(user=merged.get(row.user, row.user)) for row in rows]
    pairs = {row[:2] for row in rows}
    stored, remembered = read_pairs(connection, pairs), read_deletions(connection, pairs)
    latest, deleted_at = dict(stored), dict(remembered)
    writes = ((row[:2], _to_store(row, stored)) for row in rows)
    counts = apply_in_order(writes, latest, None if is_undo else deleted_at)
    store_deletions(connection, dict(deleted_at.items() - remembered.items()))
    changed = {pair: value for pair, value in latest.items() if stored.get(pair) != value}
    removed = stored.keys() - latest.keys()
    if changed:
        add_missing_items(connection, (item for _, item in changed))
        _store(connection, changed)
        withdraw_unfit_proposal(connection, state, [value[0] for value in changed.values()])
    if removed:
        connection.execute(
            delete(ratings).where(
                ratings.c.user_id == bindparam("user"), ratings.c.item_id == bindparam("item")
            ),
            [{"user": user, "item": item} for user, item in removed],
        )
    if changed or removed:
        update_state(connection, ratings_revision=state.ratings_revision + 1)
    return counts


def read_user_ratings(connection: Connection, user: str) -> list[tuple[str, float, int | None, Source]]:
    """Return the user's ratings as (item, rating, timestamp, source), ordered by item."""
    rows = connection.execute(_RATINGS, {"user": user}).all()
    return [(item, rating, time, source or "volunteered") for item, rating, time, source in rows]


def read_dont_knows(connection: Connection, user: str) -> list[str]:
    """The items that the user did not know when asked, and has no rating of."""
    return list(connection.scalars(_DONT_KNOWS, {"user": user}).all())


def count_ratings_by_item(connection: Connection) -> dict[str, int]:
    rows = connection.execute(select(ratings.c.item_id, func.count()).group_by(ratings.c.item_id))
    return dict(rows.all())


def count_ratings(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(ratings)) or 0


def sum_ratings_of(
    connection: Connection, items: Sequence[str], least_liked: float
) -> dict[str, tuple[int, float, int]]:
    """The count, the sum and the likes of each item that has ratings. It scans them all."""
    item, rating = ratings.c["item_id", "rating"]
    query = select(item, func.count(), func.sum(rating), func.count().filter(rating >= least_liked))
    rows = connection.execute(query.where(item.in_(items)).group_by(item))
    return {name: (count, total, likes) for name, count, total, likes in rows}


def read_pairs(connection: Connection, pairs: Collection[Pair]) -> dict[Pair, _Stored]:
    """The rating, timestamp and source of each (user, item) that has one."""
    query = text(_SELECT_PAIRS[connection.dialect.name])
    rows = connection.execute(query, {"pairs": json.dumps(list(pairs), ensure_ascii=False)})
    return {
        (user, item): (rating, time, source or "volunteered") for user, item, rating, time, source in rows
    }


def _to_store(row: RatingRow, stored: dict[Pair, _Stored]) -> tuple[float | None, int | None, Source]:
    before = stored.get(row[:2])
    kept = before[2] if before and before[:2] == (row.rating, row.timestamp) else "volunteered"
    return row.rating, row.timestamp, row.source or kept


def _store(connection: Connection, changed: dict[Pair, _Stored]) -> None:
    statement = upsert(connection, ratings)
    replacement = {name: statement.excluded[name] for name in ("rating", "timestamp", "source")}
    connection.execute(
        statement.on_conflict_do_update(index_elements=["user_id", "item_id"], set_=replacement),
        [
            {
                "user_id": user,
                "item_id": item,
                "rating": rating,
                "timestamp": time,
                "source": _AS_STORED[source],
            }
            for (user, item), (rating, time, source) in changed.items()
        ],
    )
