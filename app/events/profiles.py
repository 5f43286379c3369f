"""Events as part of a profile, by what their types mean."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import count
from operator import add, itemgetter
from typing import Any, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json

from app.core.sqlite import exact_json
from app.core.values import now
from app.events.by_user import history, history_of_type, read_history
from app.events.tables import VIEW, event_types, events, is_purchase
from models.data.profile import MOST_EVENTS, Event, Events, Profile, in_order

MOST_FACTS = 10_000  # of one user's purchases, or dislikes of one type

# Sums up events as one JSON text. The driver would give up the GIL at every row.
AS_COLUMNS = {
    "sqlite": f"""json_array(
        json_group_array(item_id), json_group_array(type), json_group_array(timestamp),
        json_group_array({exact_json("value")}), json_group_array(arrival)
    )""",
    "postgresql": """CAST(json_build_array(
        json_agg(item_id), json_agg(type), json_agg(timestamp), json_agg(value), json_agg(arrival)
    ) AS text)""",
}

_Columns: TypeAlias = Sequence[list[Any]]
_Query: TypeAlias = sa.Select[*tuple[Any, ...]]

_COLUMNS = "item_id", "type", "timestamp", "value", "arrival"
_NEWEST = history(*_COLUMNS, newest_first=True)
_IGNORED = sa.select(event_types.c.type).where(event_types.c.meaning == "ignored")
_NOT_IGNORED = _NEWEST.where(events.c.type.not_in(_IGNORED))
_VIEWS, _OF_TYPE = _NEWEST.where(events.c.type == sa.bindparam("type")), history_of_type(*_COLUMNS)


def with_events(
    profile: Profile,
    ordered: Sequence[Event],
    meanings: Mapping[str, str],
    excluding: Collection[str] | None = None,
) -> Profile:
    """Add events, as `in_order` gives them, after the profile's own.

    `excluding` names the types whose items lists leave out, by default all that are not ignored. Only the
    newest 1,000 steer a list, but older ones still keep their items out of it.
    """
    if not ordered:
        return profile
    ordered = Events.of(ordered)
    is_plain = not profile.disliked and all(
        meanings.get(name, "interest") == "interest" for name in set(ordered.types)
    )
    counted = ordered if is_plain else [each for each in ordered if meanings.get(each.type) != "ignored"]
    wanted, disliked = counted[-MOST_EVENTS:], []
    wanted = [*profile.events, *wanted] if profile.events else wanted
    if not is_plain:
        is_disliked = dict.fromkeys(reversed(list(profile.disliked)), True)
        for each in counted:  # the newest word on an item holds
            is_disliked.pop(each.item, None)
            is_disliked[each.item] = meanings.get(each.type) == "dislike"
        disliked = [item for item in reversed(is_disliked) if is_disliked[item]]
        wanted = [each for each in wanted if not is_disliked.get(each.item)]
    left_out = counted if excluding is None else [each for each in ordered if each.type in excluding]
    excluded, told = {*profile.excluded, *Events.of(left_out).items}, (profile.picks, profile.interests)
    return Profile(
        profile.ratings, profile.answers, profile.times, *told, wanted[-MOST_EVENTS:], disliked, excluded
    )


def with_columns(
    profile: Profile, columns: _Columns, meanings: Mapping[str, str], excluding: Collection[str] | None
) -> Profile:
    """Add stored events, from AS_COLUMNS. They may come in any order, and more than once."""
    items, types, times, values, arrivals = columns
    places = dict(zip(arrivals, count()))
    order = sorted(map(places.__getitem__, sorted(places)), key=times.__getitem__)
    take = itemgetter(*order, 0)  # of one place alone it would give no tuple
    found, present = Events(*(take(each)[:-1] for each in (items, types, times, values))), now()
    if found.times[-1] <= present:
        return with_events(profile, found, meanings, excluding)
    # An ignored event must have no say in the time that one from the future is given.
    given = [each for each in found if meanings.get(each.type) != "ignored" or each.type in (excluding or ())]
    return with_events(profile, in_order(given, present), meanings, excluding)


def with_long_history(
    connection: sa.Connection,
    user: str,
    profile: Profile,
    meanings: Mapping[str, str],
    excluding: Collection[str] | None,
) -> Profile:
    """Add the newest 1,000 that are not ignored, and the older ones that keep their items out of lists.

    `user` must not be a merged id, and `meanings` has every type.
    """
    columns = _read(connection, _NOT_IGNORED, user, MOST_EVENTS)
    is_cut = len(columns[0]) == MOST_EVENTS
    for name, meaning in meanings.items():
        if _is_read_apart(name, meaning, excluding, is_cut=is_cut):
            most = MOST_FACTS if meaning == "dislike" or is_purchase(name) else MOST_EVENTS
            older = _read(connection, _VIEWS if name == VIEW else _OF_TYPE, user, most, type=name)
            columns = list(map(add, columns, older))
    return with_columns(profile, columns, meanings, excluding) if columns[0] else profile


def _is_read_apart(name: str, meaning: str, excluding: Collection[str] | None, *, is_cut: bool) -> bool:
    """Whether a type has a say in lists that the newest events may not show."""
    is_named = name in (excluding or ())
    if meaning == "ignored":
        return is_named
    return is_cut and (is_named or name != VIEW or meaning == "dislike")


def _read(connection: sa.Connection, query: _Query, user: str, most: int, **values: str) -> _Columns:
    whole = _as_columns(query, connection.dialect.name)
    [(text,)] = read_history(connection, whole, user, most=most, **values)
    return [each or [] for each in from_json(text)]  # without rows, PostgreSQL gives null


@cache
def _as_columns(query: _Query, dialect: str) -> _Query:
    newest = query.limit(sa.bindparam("most")).subquery()
    return sa.select(sa.literal_column(AS_COLUMNS[dialect])).select_from(newest)
