"""Keeping people's totals in step with the log.

Whatever may change a person's totals only marks them as due. They are then counted afresh in a read, so that
no writer waits for that, and the result is stored unless they were marked again meanwhile.
"""

import json
from collections.abc import Sequence

import sqlalchemy as sa

from app.core.database import Database
from app.core.values import now
from app.events.known_types import KnownTypes, read_known_types
from app.events.tables import events
from app.placements.outcomes.counting import (
    LAST_COUNTED,
    PEOPLE,
    count_earlier,
    count_outcomes,
    revenue_types,
)
from app.placements.outcomes.people import (
    Person,
    Who,
    mark_due,
    people_of,
    replace_people,
    sum_totals,
    totals_in,
)
from app.placements.sums import writing_sums
from app.placements.tables import comparisons, participants
from models.data.profile import DAY

_PEOPLE_AT_ONCE, _MARKS_AT_ONCE = 500, 2_000

_PERSON, _COMPARISON = participants.c, comparisons.c


def roles_of(known_types: KnownTypes) -> str:
    """The types of purchases and returns, as JSON. When they change, totals must be counted again."""
    return json.dumps([sorted(revenue_types(known_types)), sorted(known_types.returns)])


def mark_owners(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Mark these events' users as due. A purchase or a return counts at any time, as it may move a refund."""
    known_types = read_known_types(connection)
    matters = sa.or_(
        events.c.timestamp.between(_PERSON.counted_from, LAST_COUNTED),
        events.c.type.in_(known_types.declared | known_types.returns),
        events.c.value < 0,
    )
    who = _PERSON["user_id", "comparison"]
    owners = sa.select(*who).select_from(PEOPLE.join(events, events.c.user_id == _PERSON.user_id))
    mark_due(connection, sa.tuple_(*who).in_(owners.where(which, matters).correlate(None)))


def tally_due(database: Database, present: int) -> bool:
    """Count some of those who are due by this time. Return whether there were any."""
    due = participants.select().where(_PERSON.due <= present).order_by(_PERSON.due)
    return tally(database, due.limit(_PEOPLE_AT_ONCE))


def tally(database: Database, query: sa.Select[*tuple[object, ...]]) -> bool:
    """Count the people that the query finds. Return whether there were any."""
    with database.read() as connection:
        if not (old := list(map(Person._make, connection.execute(query)))):
            return False
        new = _tallied(connection, old)
    with writing_sums(database) as connection:
        stored = people_of(connection, {each.user_id for each in old})
        old = [each for each in old if stored.get(each.who) == each]
        replace_people(connection, old, [new[each.who] for each in old if each.who in new])
    return True


def mark_recounts(database: Database) -> bool:
    """Mark some people of a comparison whose follow-up or types' roles have changed. Return if any has."""
    with database.read() as connection:
        if connection.execute(_to_recount(roles_of(read_known_types(connection)))).first() is None:
            return False
    with writing_sums(database) as connection:
        roles = roles_of(read_known_types(connection))
        for comparison, counted_by, first in connection.execute(_to_recount(roles)).all():
            left = [
                _PERSON.comparison == comparison,
                _PERSON.first_list >= (first if counted_by == roles else 0),
            ]
            in_order = sa.select(_PERSON.first_list).where(*left).order_by(_PERSON.first_list)
            last = connection.scalar(in_order.offset(_MARKS_AT_ONCE).limit(1))
            mark_due(connection, *left, *([] if last is None else [_PERSON.first_list <= last]))
            reached = {"roles": roles, "recount_from": None if last is None else last + 1}
            connection.execute(comparisons.update().filter_by(id=comparison).values(reached))
    return True


def _to_recount(roles: str) -> sa.Select[int, str, int]:
    is_stale = (_COMPARISON.roles != roles) | _COMPARISON.recount_from.is_not(None)
    stale = sa.select(_COMPARISON.id, _COMPARISON.roles, _COMPARISON.recount_from).where(is_stale)
    return stale.order_by(_COMPARISON.id.desc()).limit(1)


def _tallied(connection: sa.Connection, people: Sequence[Person]) -> dict[Who, Person]:
    """The people with their totals counted afresh, but for those whose comparison is gone."""
    known_types, present, found = read_known_types(connection), now(), {}
    periods = sa.select(*_COMPARISON["id", "follow_up_days", "ended_at"])
    own = periods.where(_COMPARISON.id.in_({each.comparison for each in people}))
    periods_by_id = {row.id: row for row in connection.execute(own)}
    parts = count_outcomes(connection, known_types, people)
    newcomers = [each for each in people if each.earlier is None]
    earlier = count_earlier(connection, known_types, newcomers) if newcomers else {}
    for each in people:
        if period := periods_by_id.get(each.comparison):
            end = each.first_list + period.follow_up_days * DAY
            found[each.who] = each._replace(
                earlier=earlier.get(each.who, 0.0) if each.earlier is None else each.earlier,
                totals=sum_totals(totals_in(each.expired), *parts[each.who]),
                # After the comparison's end, they may get any list.
                is_judged=end <= min(present, period.ended_at or present),
                due=end if end > present else None,
            )
    return found
