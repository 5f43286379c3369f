"""What the log says of some people: their events in the follow-up, less refunds, and earlier spending."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from app.events.by_user import without_sorting
from app.events.senses import Senses
from app.events.tables import IS_NO_VIEW, VIEW, events
from app.placements.outcomes.people import Person, Totals, Who
from app.placements.tables import comparisons, participants
from models.data.profile import DAY
from models.data.purchases import PURCHASE, RETURN, refunds

EARLIER_DAYS = 365
LARGEST_VALUE = 1e15
END_OF_TIME = 2**62

_PERSON, _COMPARISON = participants.c, comparisons.c
_VALUE = sa.case(
    (events.c.value > LARGEST_VALUE, LARGEST_VALUE),
    (events.c.value < -LARGEST_VALUE, -LARGEST_VALUE),
    else_=events.c.value,
)

PEOPLE = participants.join(comparisons, _COMPARISON.id == _PERSON.comparison)
FOLLOW_UP_END = _PERSON.first_list + _COMPARISON.follow_up_days * sa.literal(DAY, sa.BigInteger)
LAST_COUNTED = sa.case(
    (_COMPARISON.follow_up_days > 0, FOLLOW_UP_END), else_=sa.func.coalesce(_COMPARISON.ended_at, END_OF_TIME)
)


def purchase_types(senses: Senses) -> frozenset[str]:
    """Money is money, even if lists are to ignore its type."""
    return senses.declared or senses.interests


def count_outcomes(
    connection: sa.Connection, senses: Senses, people: Sequence[Person], until: int = END_OF_TIME
) -> dict[Who, list[Totals]]:
    """The parts of each one's totals, from the stored events up to this time. A refund may come later."""
    last, bought = sa.case((until < LAST_COUNTED, until), else_=LAST_COUNTED), purchase_types(senses)
    query = (
        _events_of(people, _PERSON.counted_from, last)
        .where(~_is_negative(bought))
        .add_columns(events.c.type, sa.func.count(), sa.func.sum(_VALUE), sa.func.max(last))
        .group_by(events.c.type)
    )
    found: dict[Who, list[Totals]] = {each.who: [] for each in people}
    firsts = {each.who: each.counted_from for each in people}
    spans: defaultdict[str, dict[int, range]] = defaultdict(dict)  # of the buyers, by comparison
    with without_sorting(connection):
        rows = connection.execute(query).all()
    for user, comparison, name, count, value, end in rows:
        if (who := (user, comparison)) in found:
            found[who].append({name: (count, value or 0.0)})
            if name in bought:
                spans[user][comparison] = range(firsts[who], end + 1)
    for user, time, taken in _refunds(connection, senses, list(spans)):
        for comparison, span in spans[user].items():
            if time in span:
                found[user, comparison].append(taken)
    return found


def count_earlier(connection: sa.Connection, senses: Senses, people: Sequence[Person]) -> dict[Who, float]:
    """Purchases less returns before the first list, of those that were stored by then.

    If the same users were split the same way before, what they spent since is no longer blind to the variant.
    """
    end, bought = sa.func.coalesce(_COMPARISON.first_split_at, _PERSON.first_list), purchase_types(senses)
    spent = sa.func.sum(sa.case((events.c.type.in_(bought), _VALUE), else_=-sa.func.abs(_VALUE)))
    query = _events_of(people, end - EARLIER_DAYS * DAY, end - 1).where(
        _PERSON.earlier.is_(None),
        events.c.arrival + 0 <= _PERSON.arrival,  # the sum keeps the planner on the index of users
        (events.c.type + "").in_(bought | senses.returns),
    )
    with without_sorting(connection):
        rows = connection.execute(query.add_columns(spent)).all()
    return {(user, comparison): max(round(value or 0, 8), 0.0) for user, comparison, value in rows}


def _events_of(
    people: Sequence[Person], first: sa.ColumnElement[Any], last: sa.ColumnElement[Any]
) -> sa.Select[*tuple[Any, ...]]:
    """A query with a group for each person. Only as a pair with the user do times bound a scan."""
    place, who = sa.tuple_(events.c.user_id, events.c.timestamp), _PERSON["user_id", "comparison"]
    is_own = (place >= sa.tuple_(_PERSON.user_id, first)) & (place <= sa.tuple_(_PERSON.user_id, last))
    return (
        sa.select(*who)
        .select_from(PEOPLE.join(events, is_own))
        .where(
            _PERSON.user_id.in_({each.user_id for each in people}),
            (_PERSON.comparison + 0).in_({each.comparison for each in people}),
        )
        .group_by(*who)
    )


def _is_negative(bought: frozenset[str]) -> sa.ColumnElement[bool]:
    return events.c.type.in_(bought) & (sa.func.coalesce(events.c.value, 0) < 0)


def _refunds(
    connection: sa.Connection, senses: Senses, users: Sequence[str]
) -> Iterator[tuple[str, int, Totals]]:
    """For each return that finds a purchase: the user, that purchase's time, and what it loses."""
    bought, pair = purchase_types(senses), events.c["user_id", "item_id"]
    own: list[Any] = [events.c.user_id.in_(users), events.c.type.in_(types := bought | senses.returns)]
    own += [] if VIEW in types else [IS_NO_VIEW]
    is_return = events.c.type.in_(senses.returns) | _is_negative(bought)
    if not (returned := set(connection.execute(sa.select(*pair).where(*own, is_return)))):
        return
    own[0] = events.c.user_id.in_({user for user, _ in returned})
    # Files often have only the day, so a purchase comes before a return of the same time.
    query = sa.select(*pair, events.c.timestamp, is_return, events.c.arrival, events.c.type, _VALUE)
    rows = sorted(tuple(row) for row in connection.execute(query.where(*own)) if row[:2] in returned)
    for (user, _), of_item in groupby(rows, itemgetter(0, 1)):
        *_, times, are_returns, _, names, values = zip(*of_item, strict=True)
        signs = (RETURN if each else PURCHASE for each in are_returns)
        for place, amount, is_whole in refunds(zip(signs, values, strict=True)):
            yield user, times[place], {names[place]: (-is_whole, -amount)}
