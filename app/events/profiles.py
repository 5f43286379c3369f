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
    disliked = [each.item for each in reversed(counted) if meanings.get(each.type) == "dislike"]
    disliked = list(unwanted := dict.fromkeys([*disliked, *profile.disliked]))
    excluded = counted if excluding is None else [each for each in ordered if each.type in excluding]
    return replace(
        profile,
        events=[each for each in (*profile.events, *counted) if each.item not in unwanted][-MOST_EVENTS:],
        disliked=disliked,
        excluded={*profile.excluded, *(each.item for each in excluded)},
    )


def with_stored_events(
    connection: sa.Connection, user: str, profile: Profile, excluding: Collection[str] | None = None
) -> Profile:
    """Ignored events do not push others out of the newest 1,000. `user` must not be a merged id."""
    rows = list(reversed(read_history(connection, _NEWEST_THAT_COUNT, user)))
    if excluding:
        ignored = _NEWEST.where(_MEANING == "ignored", events.c.type.in_(excluding))
        rows += read_history(connection, ignored, user)
    given = [row[:4] for row in rows]
    return with_events(profile, given, {row[1]: row[4] for row in rows}, excluding)
