"""Events as part of a profile, by what their types mean."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from app.core.values import now
from app.events.by_user import history, history_of_type, read_history
from app.events.tables import VIEW, event_types, events, is_purchase
from app.events.types import read_meanings
from models.data.profile import MOST_EVENTS, GivenEvent, Profile, in_order

MOST_FACTS = 10_000  # of one user's purchases, or dislikes of one type

_COLUMNS = "item_id", "type", "timestamp", "value", "arrival"
_MEANING = sa.select(event_types.c.meaning).where(event_types.c.type == events.c.type).scalar_subquery()
_NEWEST = history(*_COLUMNS, newest_first=True)
_NEWEST_THAT_COUNT = _NEWEST.add_columns(_MEANING).where(_MEANING != "ignored").limit(MOST_EVENTS)
_VIEWS, _OF_TYPE = _NEWEST.where(events.c.type == sa.bindparam("type")), history_of_type(*_COLUMNS)


def with_events(
    profile: Profile,
    given: Sequence[GivenEvent],
    meanings: Mapping[str, str],
    excluding: Collection[str] | None = None,
) -> Profile:
    """Add events after the profile's own. `excluding` names the types whose items lists leave out.

    By default those are all that are not ignored. Only the newest 1,000 steer a list, but older ones still
    keep their items out of it.
    """
    if not given:
        return profile
    ordered = in_order(given, now())
    counted = [each for each in ordered if meanings.get(each.type) != "ignored"]
    is_disliked = dict.fromkeys(reversed(list(profile.disliked)), True)
    for each in counted:  # the newest word on an item holds
        is_disliked.pop(each.item, None)
        is_disliked[each.item] = meanings.get(each.type) == "dislike"
    disliked = [item for item in reversed(is_disliked) if is_disliked[item]]
    excluded = counted if excluding is None else [each for each in ordered if each.type in excluding]
    wanted = [each for each in (*profile.events, *counted[-MOST_EVENTS:]) if not is_disliked.get(each.item)]
    return replace(
        profile,
        events=wanted[-MOST_EVENTS:],
        disliked=disliked,
        excluded={*profile.excluded, *(each.item for each in excluded)},
    )


def with_stored_events(
    connection: sa.Connection, user: str, profile: Profile, excluding: Collection[str] | None = None
) -> Profile:
    """Ignored events do not push others out of the newest 1,000. `user` must not be a merged id."""
    rows = read_history(connection, _NEWEST_THAT_COUNT, user)[::-1]
    meanings, is_cut = {row.type: row[-1] for row in rows}, len(rows) == MOST_EVENTS
    if is_cut or excluding:
        meanings = read_meanings(connection)
        held = {row.arrival for row in rows}
        others = [
            row
            for name, meaning in meanings.items()
            if _is_read_apart(name, meaning, excluding, is_cut=is_cut)
            for row in _newest_of_type(connection, user, name, meaning)
            if row.arrival not in held
        ]
        rows = sorted([*others, *rows], key=attrgetter("timestamp", "arrival"))
    return with_events(profile, [row[:4] for row in rows], meanings, excluding)


def _is_read_apart(name: str, meaning: str, excluding: Collection[str] | None, *, is_cut: bool) -> bool:
    """Whether a type has a say in lists that the newest events may not show."""
    is_named = name in (excluding or ())
    if meaning == "ignored":
        return is_named
    return is_cut and (is_named or name != VIEW or meaning == "dislike")


def _newest_of_type(
    connection: sa.Connection, user: str, name: str, meaning: str
) -> Sequence[sa.Row[*tuple[Any, ...]]]:
    most = MOST_FACTS if meaning == "dislike" or is_purchase(name) else MOST_EVENTS
    return read_history(connection, (_VIEWS if name == VIEW else _OF_TYPE).limit(most), user, type=name)
