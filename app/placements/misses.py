"""The searches that found nothing, or only items with some of their words."""

import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.core.database import upsert
from app.core.values import MAX_N, Request, from_microseconds, now
from app.events.merges import merged_among
from app.placements.batches import first_id_at, time_of
from app.placements.purging import LIST_DAYS
from app.placements.tables import missed_searches as table
from app.serving.searching import QueryFields
from models.data.profile import DAY

_COMMON = 5  # searchers; one person may have several ids
_TYPING = 30_000_000  # microseconds in which one query may grow into another


class Miss(NamedTuple):
    list_id: str
    user_id: str | None
    query: str
    found_part: bool | None  # None for a hit, which is never stored, but shows that a miss was half typed


class MissQuery(Request):
    found: Literal["nothing", "part"] = Field(
        default="nothing", description="With `part`, those that found only items that lack some of the words."
    )
    days: int = Field(default=LIST_DAYS, ge=1, le=LIST_DAYS)
    n: int = Field(default=50, ge=1, le=MAX_N)


class MissedQuery(BaseModel):
    query: str = Field(description="In lower case.")
    searches: int
    users: int = Field(description="Searches that named no user are not among them.")
    last_searched: datetime


class MissedSearches(BaseModel):
    queries: list[MissedQuery] = Field(description="The commonest first.")


def miss_of(
    list_id: str, user: str | None, asked: QueryFields, offset: int, found: Mapping[str, Any]
) -> Miss | None:
    """Only a first page counts."""
    whys = {each["why"] for each in found["items"]}
    is_miss = whys <= {"partial_match"}
    if offset or not asked.has_text or not (is_miss or user):
        return None
    query = unicodedata.normalize("NFC", " ".join(asked.query.lower().split()))
    return Miss(list_id, user, query, bool(whys) if is_miss else None)


def write_misses(connection: sa.Connection, misses: Sequence[Miss]) -> None:
    """Of a query that was sent key by key, only the longest stays. The caller must hold off merges."""
    users = {each.user_id for each in misses if each.user_id}
    merged, kept = merged_among(connection, users), dict[str | None, list[Miss]]()
    since = first_id_at(time_of(min(misses).list_id) - _TYPING)
    own = table.c.user_id.in_({merged.get(user, user) for user in users}) & (table.c.list_id >= since)
    stored = set(map(Miss._make, connection.execute(table.select().where(own))))
    new = {each._replace(user_id=each.user_id and merged.get(each.user_id, each.user_id)) for each in misses}
    for miss in sorted(stored | new, key=lambda each: each.list_id):
        earlier = kept.setdefault(miss.user_id, [])
        if miss.user_id and earlier and _is_same_search(earlier[-1], miss):
            miss = max(miss, earlier.pop(), key=lambda each: len(each.query))
        earlier += [miss] * (miss.found_part is not None)
    standing = {each for own in kept.values() for each in own}
    if replaced := [{"key": each.list_id} for each in stored - standing]:
        connection.execute(table.delete().filter_by(list_id=sa.bindparam("key")), replaced)
    if added := [each._asdict() for each in standing - stored]:
        connection.execute(upsert(connection, table).on_conflict_do_nothing(), added)


def _is_same_search(first: Miss, second: Miss) -> bool:
    shorter, longer = sorted((first.query, second.query))
    is_soon = time_of(second.list_id) - time_of(first.list_id) < _TYPING
    return is_soon and shorter != longer and longer.startswith(shorter)


def read_misses(connection: sa.Connection, asked: MissQuery, *, only_common: bool = False) -> MissedSearches:
    row, searches, people = table.c, sa.func.count(), sa.func.count(table.c.user_id.distinct())
    query = (
        sa.select(row.query, searches, people, sa.func.max(row.list_id))
        .where(
            row.list_id >= first_id_at(now() - asked.days * DAY), row.found_part == (asked.found == "part")
        )
        .group_by(row.query)
        .order_by(searches.desc(), row.query)
        .limit(asked.n)
    )
    if only_common:
        searchers = people + searches - sa.func.count(row.user_id)
        query = query.where(~row.query.contains("@")).having(searchers >= _COMMON)
    return MissedSearches(
        queries=[
            MissedQuery(
                query=text, searches=count, users=users, last_searched=from_microseconds(time_of(last))
            )
            for text, count, users, last in connection.execute(query)
        ]
    )
