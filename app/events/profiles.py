"""Adding a user's events to their profile, by what each type means."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import count
from operator import add, itemgetter
from typing import Any, TypeAlias

import numpy as np
import sqlalchemy as sa
from pydantic_core import from_json

from app.core.sqlite import exact_json
from app.core.values import now
from app.events.by_user import history, history_of_type, read_history
from app.events.known_types import KnownTypes
from app.events.tables import VIEW, event_types, events
from models.data.profile import MOST_EVENTS, Event, Events, Profile, in_order
from models.data.purchases import cancelled

MOST_FACTS = 10_000  # of one user's purchases, returns or dislikes of one type
MOST_PURCHASES = 250_000  # for `buy-again`, which needs them all

# Sums up events as one JSON text. The driver would give up the GIL at every row.
AS_COLUMNS = {
    "sqlite": f"""json_array(
        json_group_array(item_id), json_group_array(type), json_group_array(timestamp),
        json_group_array({exact_json("value")}), json_group_array(arrival),
        json_group_object(CAST(arrival AS text), order_id) FILTER (WHERE order_id IS NOT NULL)
    )""",
    "postgresql": """CAST(json_build_array(
        json_agg(item_id), json_agg(type), json_agg(timestamp), json_agg(value), json_agg(arrival),
        json_object_agg(arrival, order_id) FILTER (WHERE order_id IS NOT NULL)
    ) AS text)""",
}

_Columns: TypeAlias = Sequence[Any]
_Query: TypeAlias = sa.Select[*tuple[Any, ...]]

_COLUMNS = "item_id", "type", "timestamp", "value", "arrival", "order_id"
_NEWEST = history(*_COLUMNS, newest_first=True)
_IGNORED = sa.select(event_types.c.type).where(event_types.c.meaning == "ignored")
_NOT_IGNORED = _NEWEST.where(events.c.type.not_in(_IGNORED))
_VIEWS, _OF_TYPE = _NEWEST.where(events.c.type == sa.bindparam("type")), history_of_type(*_COLUMNS)


def with_events(
    profile: Profile,
    ordered: Sequence[Event],
    known_types: KnownTypes,
    excluding: Collection[str] | None = None,
) -> Profile:
    """Add events, as `in_order` gives them, after the profile's own.

    `excluding` names the types whose items lists leave out, by default all that are not ignored. Only the
    newest 1,000 steer a list, but older ones still keep their items out of it.
    """
    if not ordered:
        return profile
    log = standing = Events.of([*profile.log, *ordered] if profile.log else ordered)
    known_types = known_types.knowing(names := set(log.types))
    if names & known_types.returns or min(filter(None, log.values), default=0) < 0:
        standing = _without_returned(log, known_types, excluding)
    counted, wanted, disliked = standing, standing, []
    if not names <= known_types.interests:
        meanings, is_disliked = known_types.meanings, dict[str, bool]()
        not_ignored = known_types.interests.union(name for name in names if meanings[name] == "dislike")
        counted = standing.only([name in not_ignored for name in standing.types])
        for item, name in zip(counted.items, counted.types, strict=True):  # an item's newest event decides
            is_disliked.pop(item, None)
            is_disliked[item] = meanings[name] == "dislike"
        disliked = [item for item in reversed(is_disliked) if is_disliked[item]]
        newest = counted[-MOST_EVENTS:]
        wanted = newest.only(
            [each.type in known_types.interests and not is_disliked[each.item] for each in newest]
        )
    left_out = counted if excluding is None else standing.only([name in excluding for name in standing.types])
    purchases = known_types.purchases
    bought = standing if names <= purchases else standing.only([name in purchases for name in standing.types])
    stated = profile.ratings, profile.answers, profile.times, profile.picks, profile.interests
    steering = wanted if len(wanted) <= MOST_EVENTS else wanted[-MOST_EVENTS:]
    return Profile(*stated, steering, disliked, set(left_out.items), bought, log, profile.at, profile.traits)


def _without_returned(log: Events, known_types: KnownTypes, excluding: Collection[str] | None) -> Events:
    """Drop each return and the purchase that it cancels. A return that keeps its item out of lists stays."""
    codes, signs = dict(zip(log.items, count())), np.array(known_types.signs(log.types, log.values))
    items = np.array([codes[item] for item in log.items])
    is_gone = cancelled(0 * items, items, np.array(log.times), signs).tolist()
    kept = {
        name
        for name in known_types.returns
        if known_types.meanings[name] == "dislike" or name in (excluding or ())
    }
    return log.only([not gone or name in kept for gone, name in zip(is_gone, log.types, strict=True)])


def with_columns(
    profile: Profile, columns: _Columns, known_types: KnownTypes, excluding: Collection[str] | None
) -> Profile:
    """Add stored events, from AS_COLUMNS. They may come in any order, and more than once."""
    items, types, times, values, arrivals, orders = columns
    places = dict(zip(arrivals, count()))
    order = sorted(map(places.__getitem__, sorted(places)), key=times.__getitem__)
    take = itemgetter(*order, 0)  # of one place alone it would give no tuple
    found, present = Events(*(take(each)[:-1] for each in (items, types, times, values))), now()
    if orders:
        found.orders = [orders.get(str(arrivals[place])) for place in order]
    if found.times[-1] <= present:
        return with_events(profile, found, known_types, excluding)
    # An ignored event must have no say in the time that one from the future is given.
    needed = known_types.returns.union(excluding or ())
    given = [
        each for each in found if known_types.meanings.get(each.type) != "ignored" or each.type in needed
    ]
    return with_events(profile, in_order(given, present), known_types, excluding)


def with_long_history(
    connection: sa.Connection,
    user: str,
    profile: Profile,
    known_types: KnownTypes,
    excluding: Collection[str] | None,
    *,
    all_purchases: bool = False,
) -> Profile:
    """Add the newest 1,000 that are not ignored, and the older ones that keep their items out of lists.

    `user` must not be a merged id.
    """
    *columns, orders = _read(connection, _NOT_IGNORED, user, MOST_EVENTS)
    is_cut = len(columns[0]) == MOST_EVENTS
    for name, meaning in known_types.meanings.items():
        is_whole = all_purchases and name in known_types.purchases | known_types.returns
        is_needed = is_whole or name in known_types.returns or name in (excluding or ())
        if (is_needed and meaning == "ignored") or (
            is_cut and (is_needed or meaning == "dislike" or (meaning == "interest" and name != VIEW))
        ):
            is_decisive = meaning == "dislike" or name in known_types.declared | known_types.returns
            most = MOST_PURCHASES if is_whole else MOST_FACTS if is_decisive else MOST_EVENTS
            *older, more = _read(connection, _VIEWS if name == VIEW else _OF_TYPE, user, most, type=name)
            columns, orders = list(map(add, columns, older)), {**(orders or {}), **(more or {})}
    return with_columns(profile, [*columns, orders], known_types, excluding) if columns[0] else profile


def _read(connection: sa.Connection, query: _Query, user: str, most: int, **values: str) -> _Columns:
    whole = _as_columns(query, connection.dialect.name)
    [(text,)] = read_history(connection, whole, user, most=most, **values)
    return [each or [] for each in from_json(text)]  # without rows, PostgreSQL gives null


@cache
def _as_columns(query: _Query, dialect: str) -> _Query:
    newest = query.limit(sa.bindparam("most")).subquery()
    return sa.select(sa.literal_column(AS_COLUMNS[dialect])).select_from(newest)
