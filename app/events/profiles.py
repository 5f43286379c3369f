"""Events as part of a profile, by what their types mean."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa

from app.core.values import now
from app.events.by_user import history, read_history
from app.events.tables import event_types, events
from models.data.events import MOST_EVENTS, GivenEvent, in_order
from models.data.profile import Profile

_MEANING = sa.select(event_types.c.meaning).where(event_types.c.type == events.c.type).scalar_subquery()
_NEWEST = (
    history("item_id", "type", "timestamp", "value", newest_first=True)
    .add_columns(_MEANING)
    .limit(MOST_EVENTS)
)
_NEWEST_THAT_COUNT = _NEWEST.where(_MEANING != "ignored")


def with_events(
    profile: Profile,
    given: Sequence[GivenEvent],
    meanings: Mapping[str, str],
    excluding: Collection[str] | None = None,
) -> Profile:
    """Add events after the profile's own. `excluding` names the types whose items lists leave out.

    By default those are all that are not ignored.
    """
    if not given:
        return profile
    ordered = in_order(given, now())
    counted = [each for each in ordered if meanings.get(each.type) != "ignored"][-MOST_EVENTS:]
    is_disliked = dict.fromkeys(reversed(list(profile.disliked)), True)
    for each in counted:  # the newest word on an item holds
        is_disliked.pop(each.item, None)
        is_disliked[each.item] = meanings.get(each.type) == "dislike"
    disliked = [item for item in reversed(is_disliked) if is_disliked[item]]
    excluded = counted if excluding is None else [each for each in ordered if each.type in excluding]
    wanted = [each for each in (*profile.events, *counted) if not is_disliked.get(each.item)]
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
    profile = with_events(profile, [row[:4] for row in rows], {row[1]: row[4] for row in rows}, excluding)
    if not excluding:
        return profile
    # Read apart, so that a thousand views do not bring a purchase back.
    named = read_history(connection, _NEWEST.where(events.c.type.in_(excluding)), user)
    return replace(profile, excluded={*profile.excluded, *(row[0] for row in named)})
