"""Counting people's outcomes from the log: events in the follow-up, less refunds, and earlier spending."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from app.events.by_user import without_sorting
from app.events.known_types import KnownTypes
from app.events.tables import CLICK, IS_NO_VIEW, VIEW, events
from app.placements.outcomes.people import Person, Totals, Who
from app.placements.tables import comparisons, participants, settled_returns
from models.data.profile import DAY
from models.data.purchases import PURCHASE, RETURN, refunds

EARLIER_DAYS = 365
LARGEST_VALUE = 1e15
END_OF_TIME = 2**62

_PERSON, _COMPARISON = participants.c, comparisons.c
_JSON = {"sqlite": ("json_group_array", "json_array"), "postgresql": ("json_agg", "json_build_array")}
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


class Refunded(NamedTuple):
    """What a return takes off a purchase."""

    user: str
    arrival: int  # the return's
    bought_at: int
    purchase: int  # its arrival
    taken: Totals


def revenue_types(known_types: KnownTypes) -> frozenset[str]:
    """The types that returns are taken off, even if lists ignore them."""
    return known_types.declared or known_types.interests - {VIEW, CLICK}


def midnight_before(time: Any) -> Any:
    """The start of that day in UTC, for a number or a column."""
    return time - time % (DAY if isinstance(time, int) else sa.literal(DAY, sa.BigInteger))


def count_outcomes(
    connection: sa.Connection, known_types: KnownTypes, people: Sequence[Person], until: int = END_OF_TIME
) -> dict[Who, list[Totals]]:
    """The parts of each one's totals, from the stored events up to this time. A refund may come later."""
    last, bought = sa.case((until < LAST_COUNTED, until), else_=LAST_COUNTED), revenue_types(known_types)
    by_type = (
        _events_between(_PERSON.counted_from, last, events.c.type, sa.func.count(), sa.func.sum(_VALUE))
        .where(_is_after(_PERSON, events.c.timestamp, events.c.arrival), ~_is_negative(bought))
        .group_by(events.c.type)
        .subquery()
    )
    listed, array = (getattr(sa.func, name) for name in _JSON[connection.dialect.name])
    as_json = sa.select(sa.cast(listed(array(*by_type.c)), sa.Text)).scalar_subquery()
    found: dict[Who, list[Totals]] = {}
    buyers: defaultdict[str, list[sa.Row[*tuple[Any, ...]]]] = defaultdict(list)
    bounds = *_PERSON["counted_from", "first_list", "arrival"], last.label("last")
    for row in _for_each(connection, people, *bounds, as_json):
        totals = {name: (count, value or 0.0) for name, count, value in from_json(row[-1] or "[]")}
        found[row.user_id, row.comparison] = [totals]
        if not bought.isdisjoint(totals):
            buyers[row.user_id].append(row)
    for each in find_refunds(connection, known_types, buyers):
        for row in buyers[each.user]:
            is_within = row.counted_from <= each.bought_at <= row.last
            if is_within and _is_after(row, each.bought_at, each.purchase):
                found[each.user, row.comparison].append(each.taken)
    return found


def count_earlier(
    connection: sa.Connection, known_types: KnownTypes, people: Sequence[Person]
) -> dict[Who, float]:
    """Purchases less returns before the first list, of those that were stored by then.

    If the same users were split the same way before, what they spent since is no longer blind to the variant.
    """
    end, bought = sa.func.coalesce(_COMPARISON.first_split_at, _PERSON.first_list), revenue_types(known_types)
    spent = sa.func.sum(sa.case((events.c.type.in_(bought), _VALUE), else_=-sa.func.abs(_VALUE)))
    query = _events_between(end - EARLIER_DAYS * DAY, end - 1, spent).where(
        # The sums keep the planner on the index of users.
        events.c.arrival + 0 <= _PERSON.arrival,
        (events.c.type + "").in_(bought | known_types.returns),
    )
    rows = _for_each(connection, people, query.scalar_subquery())
    return {(user, comparison): max(round(value or 0.0, 8), 0.0) for user, comparison, value in rows}


def find_refunds(
    connection: sa.Connection, known_types: KnownTypes, users: Collection[str]
) -> Iterator[Refunded]:
    """One for each return of these users that finds a purchase."""
    bought, pair = revenue_types(known_types), events.c["user_id", "item_id"]
    own: list[Any] = [
        events.c.user_id.in_(list(users)),
        events.c.type.in_(types := bought | known_types.returns),
    ]
    own += [] if VIEW in types else [IS_NO_VIEW]
    is_return = events.c.type.in_(known_types.returns) | _is_negative(bought)
    if not (returned := set(connection.execute(sa.select(*pair).where(*own, is_return)))):
        return
    own[0] = events.c.user_id.in_({user for user, _ in returned})
    own.append(~sa.exists().where(settled_returns.c.arrival == events.c.arrival))
    # Files often have only the day, so a purchase comes before a return of the same time.
    query = sa.select(*pair, events.c.timestamp, is_return, *events.c["arrival", "type", "order_id"], _VALUE)
    rows = sorted(tuple(row) for row in connection.execute(query.where(*own)) if row[:2] in returned)
    for (user, _), of_item in groupby(rows, itemgetter(0, 1)):
        *_, times, are_returns, arrivals, names, orders, values = zip(*of_item, strict=True)
        signs = (RETURN if each else PURCHASE for each in are_returns)
        for place, purchase, amount, is_whole in refunds(zip(signs, values, orders, strict=True)):
            taken = {names[purchase]: (-is_whole, -amount)}
            yield Refunded(user, arrivals[place], times[purchase], arrivals[purchase], taken)


def _is_after(person: Any, time: Any, arrival: Any) -> Any:
    """Whether an event follows the first list, for numbers or columns.

    Many events have only a day. One of the first list's day follows it if it arrived later.
    """
    is_of_that_day = (time == midnight_before(person.first_list)) & (arrival > person.arrival)
    return (time >= person.first_list) | is_of_that_day


def _for_each(
    connection: sa.Connection, people: Sequence[Person], *columns: Any
) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    """Each one's user, comparison and these columns. Subqueries probe an index, whatever the statistics."""
    wanted, who = {each.who for each in people}, _PERSON["user_id", "comparison"]
    query = sa.select(*who, *columns).select_from(PEOPLE)
    query = query.where(_PERSON.user_id.in_({user for user, _ in wanted}))
    query = query.where((_PERSON.comparison + 0).in_({comparison for _, comparison in wanted}))
    with without_sorting(connection):
        rows = connection.execute(query).all()
    return (row for row in rows if row[:2] in wanted)


def _events_between(first: Any, last: Any, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """A query of an outer query's person's events. Only as a pair with the user do times bound a scan."""
    place = sa.tuple_(events.c.user_id, events.c.timestamp)
    bounds = place >= sa.tuple_(_PERSON.user_id, first), place <= sa.tuple_(_PERSON.user_id, last)
    return sa.select(*columns).where(*bounds).correlate(participants, comparisons)


def _is_negative(bought: frozenset[str]) -> sa.ColumnElement[bool]:
    return events.c.type.in_(bought) & (sa.func.coalesce(events.c.value, 0) < 0)
