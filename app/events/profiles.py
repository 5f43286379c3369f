"""Events as part of a profile, by what their types mean."""

from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from app.core.values import now
from app.events.by_user import history, history_of_type, read_history
from app.events.tables import VIEW, events, is_purchase
from models.data.profile import MOST_EVENTS, GivenEvent, Profile, in_order

MOST_FACTS = 10_000  # of one user's purchases, or dislikes of one type

_COLUMNS = "item_id", "type", "timestamp", "value", "arrival"
_ITEM, _TYPE = itemgetter(0), itemgetter(1)
_NEWEST = history(*_COLUMNS, newest_first=True)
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
    is_plain = not profile.disliked and all(
        meanings.get(name, "interest") == "interest" for name in set(map(_TYPE, ordered))
    )
    counted = ordered if is_plain else [each for each in ordered if meanings.get(each.type) != "ignored"]
    wanted, disliked = [*profile.events, *counted[-MOST_EVENTS:]], []
    if not is_plain:
        is_disliked = dict.fromkeys(reversed(list(profile.disliked)), True)
        for each in counted:  # the newest word on an item holds
            is_disliked.pop(each.item, None)
            is_disliked[each.item] = meanings.get(each.type) == "dislike"
        disliked = [item for item in reversed(is_disliked) if is_disliked[item]]
        wanted = [each for each in wanted if not is_disliked.get(each.item)]
    left_out = counted if excluding is None else [each for each in ordered if each.type in excluding]
    excluded, told = {*profile.excluded, *map(_ITEM, left_out)}, (profile.picks, profile.interests)
    return Profile(
        profile.ratings, profile.answers, profile.times, *told, wanted[-MOST_EVENTS:], disliked, excluded
    )


def with_stored_events(
    connection: sa.Connection,
    user: str,
    profile: Profile,
    newest: Sequence[Sequence[Any]],
    meanings: Mapping[str, str],
    excluding: Collection[str] | None,
) -> Profile:
    """`newest` has the _COLUMNS of the newest 1,000 that are not ignored, oldest first.

    `user` must not be a merged id, and `meanings` has every type.
    """
    is_cut = len(newest[0]) == MOST_EVENTS
    apart = [name for name, own in meanings.items() if _is_read_apart(name, own, excluding, is_cut=is_cut)]
    given: list[Any] = list(zip(*newest[:4], strict=True))
    if apart:
        older = (row for name in apart for row in _newest_of_type(connection, user, name, meanings[name]))
        rows = {row[-1]: row for row in (*older, *zip(*newest, strict=True))}.values()
        given = [row[:4] for row in sorted(rows, key=itemgetter(2, 4))]
    return with_events(profile, given, meanings, excluding)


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
