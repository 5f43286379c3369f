"""Reading users' ratings, picks, traits and events as profiles.

They come from one statement, as one JSON text. A statement for each table and user, or a row for each rating,
would take longer than the list that it is for.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from app.core.sqlite import exact_json
from app.core.values import now
from app.events.by_user import without_sorting
from app.events.known_types import KnownTypes, known_types_of
from app.events.profiles import AS_COLUMNS, with_columns, with_long_history
from app.ratings.picks import merged_picks
from models.data.profile import MOST_EVENTS, Profile

_DIALECTS = {
    "sqlite": {
        "users": "json_each(:users) AS asked",
        "quoted": "json_quote",
        "array": "json_array",
        "list": "json_group_array",
        "object": "json_group_object",
        "rating": exact_json("rating"),
        "picks": "json(picks), json(interests)",
        "events": AS_COLUMNS["sqlite"],
    },
    "postgresql": {
        "users": "json_array_elements_text(CAST(:users AS json)) AS asked (value)",
        "quoted": "to_json",
        "array": "json_build_array",
        "list": "json_agg",
        "object": "json_object_agg",
        "rating": "rating",
        "picks": "picks, interests",
        "events": AS_COLUMNS["postgresql"],
    },
}
# A user's events are read as a range, for the reason that `by_user` gives. They come unsorted, which halves
# the time, and not at all if there are more than 1,000.
_SELECT = """
    SELECT '[' || {quoted}(name) || ',' || {quoted}(id) || ',' || (
        SELECT {array}(
            {object}(item_id, {rating}) FILTER (WHERE source IS NULL),
            {object}(item_id, {rating}) FILTER (WHERE source IS NOT NULL),
            {object}(item_id, timestamp) FILTER (WHERE timestamp IS NOT NULL)
        ) FROM ratings WHERE user_id = who.id
    ) || ',' || (
        SELECT {array}({list}(item_id)) FROM dont_knows WHERE user_id = who.id
    ) || ',' || (
        SELECT {array}({list}({array}(timestamp, {picks}))) FROM user_picks WHERE user_id = who.id
    ) || ',' || coalesce((
        SELECT CAST(traits AS text) FROM user_traits WHERE user_id = who.id
    ), '{{}}') || ',' || coalesce((
        SELECT 'null' FROM events WHERE user_id >= who.id AND user_id <= who.id
        ORDER BY user_id, timestamp LIMIT 1 OFFSET {most}
    ), (
        SELECT {events} FROM events WHERE user_id >= who.id AND user_id <= who.id
    )) || ']' AS entry
    FROM (
        SELECT asked.value AS name, coalesce(into_id, asked.value) AS id
        FROM {users} LEFT JOIN user_merges ON user_id = asked.value
    ) AS who
"""
_WITH_TYPES = """
    SELECT '[' || (
        SELECT {array}({list}({array}(type, meaning, role)), (SELECT max(timestamp) FROM events))
        FROM event_types
    ) || ',' || {joined}(entry, ',') || ']'
    FROM ({entries}) AS entries
"""
_STATEMENTS = {
    name: sa.text(_WITH_TYPES.format(**own, joined=joined, entries=_SELECT.format(**own, most=MOST_EVENTS)))
    for (name, own), joined in zip(_DIALECTS.items(), ("group_concat", "string_agg"), strict=True)
}
_NOTHING = Profile()


class Wanted(NamedTuple):
    user: str  # empty for nobody
    excluding: frozenset[str] | None = None  # the types of event whose items lists leave out; None for all
    all_purchases: bool = False


class Stored(NamedTuple):
    user: str  # under whom it is stored, which after a merge is another id
    profile: Profile


def stored_profile(connection: sa.Connection, user: str, excluding: frozenset[str] | None = None) -> Profile:
    return stored_profiles(connection, [Wanted(user, excluding)])[0].profile


def stored_profiles(connection: sa.Connection, wanted: Sequence[Wanted]) -> list[Stored]:
    known_types, at, entries = _parsed(read_users(connection, wanted))
    found = []
    for name, excluding, is_whole in wanted:
        user, profile = _stored(entry := entries[name], known_types, at, excluding)
        if entry[-1] is None:
            profile = with_long_history(
                connection, user, profile, known_types, excluding, all_purchases=is_whole
            )
        found.append(Stored(user, profile))
    return found


def read_users(connection: sa.Connection, wanted: Sequence[Wanted]) -> str:
    """One JSON text: the types of event and the newest event's time, and then each user's entry."""
    if not wanted:
        return "[[null, null]]"
    users = json.dumps(list({each.user for each in wanted}), ensure_ascii=False)
    with without_sorting(connection):
        text: str = connection.execute(_STATEMENTS[connection.dialect.name], {"users": users}).scalar_one()
    return text


def short_profiles(text: str, wanted: Sequence[Wanted]) -> list[Stored | None]:
    """The profiles in a text from `read_users`. None for a user whose events need further statements."""
    known_types, at, entries = _parsed(text)
    return [
        None if entries[user][-1] is None else _stored(entries[user], known_types, at, excluding)
        for user, excluding, _ in wanted
    ]


def _parsed(text: str) -> tuple[KnownTypes, int | None, dict[str, list[Any]]]:
    (types, newest), *entries = from_json(text)
    at = None if newest is None else min(newest, now())
    return known_types_of(tuple(map(tuple, types or ()))), at, {entry[0]: entry for entry in entries}


def _stored(
    entry: list[Any], known_types: KnownTypes, at: int | None, excluding: Collection[str] | None
) -> Stored:
    """One user's entry as a profile. Where there are no rows, PostgreSQL gives null."""
    _, user, (volunteered, asked, times), (unknown,), (picks,), traits, events = entry
    volunteered, answers = volunteered or {}, asked or {}
    if unknown:
        answers = dict.fromkeys(item for item in unknown if item not in volunteered) | answers
    picked = merged_picks(sorted(picks, key=lambda own: own[0])) if picks else _NOTHING
    profile = Profile(volunteered, answers, times or {}, picked.picks, picked.interests, at=at, traits=traits)
    if events and events[0]:
        profile = with_columns(profile, events, known_types, excluding)
    return Stored(user, profile)
