"""Who is in a comparison, and in which variant: first lists, merges, erasure, and the retention of events."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sa

from app.core.database import upsert
from app.events.known_types import read_known_types
from app.events.lookups import ask_each
from app.events.merges import merged_among
from app.events.tables import events
from app.placements.batches import Record, time_of
from app.placements.outcomes.counting import (
    LAST_COUNTED,
    PEOPLE,
    count_outcomes,
    find_refunds,
    midnight_before,
    revenue_types,
)
from app.placements.outcomes.people import (
    AT_ONCE,
    NO_TOTALS,
    Person,
    Who,
    people_of,
    replace_people,
    sum_totals,
    totals_in,
)
from app.placements.sums import Sums, lock_sums
from app.placements.tables import comparisons, participants, settled_returns
from models.data.profile import DAY

_LAST_MERGE = "SELECT max(merged_at) FROM user_merges WHERE into_id = member.value"


def enrol(connection: sa.Connection, lists: Iterable[tuple[Record, int]], sums: Sums) -> None:
    """Add the lists' users to their comparisons. Safe to repeat.

    Each list comes with the newest arrival at its time.
    """
    named = [(record, user, arrival) for record, arrival in lists if (user := record[3]) is not None]
    follow_ups = _follow_ups(connection, {record[1] for record, _, _ in named})
    named = [each for each in named if each[0][1] in follow_ups]
    accounts = merged_among(connection, (user for _, user, _ in named))
    stored = people_of(connection, {accounts.get(user, user) for _, user, _ in named})
    people = dict(stored)
    for (list_id, comparison, variant, *_), user, arrival in named:
        time = time_of(list_id)
        new = Person(accounts.get(user, user), comparison, variant, time, arrival, midnight_before(time))
        people[new.who] = _joined(people.get(new.who, new), new, follow_ups[comparison])
    changed = [each for who, each in people.items() if each != stored.get(who)]
    # After a merge, the log no longer tells whose the earlier events were.
    merged_at = ask_each(connection, {each.user_id for each in changed}, _LAST_MERGE)
    changed = [
        _with_earlier_fixed(each) if merged_at.get(each.user_id, 0) > each.first_list else each
        for each in changed
    ]
    _replace(connection, [stored[each.who] for each in changed if each.who in stored], changed, sums)


def merge_people(connection: sa.Connection, source: str, target: str) -> None:
    """Make two users one, with the variant of the earlier first list. Appends must be stopped."""
    old = list(people_of(connection, (source, target)).values())
    follow_ups, sums = _follow_ups(connection, {each.comparison for each in old}), Sums()
    new: dict[int, Person] = {}
    for each in old:
        own = _with_earlier_fixed(each)._replace(user_id=target, due=AT_ONCE)
        new[own.comparison] = (
            _joined(new[own.comparison], own, follow_ups.get(own.comparison, 0))
            if own.comparison in new
            else own
        )
    _replace(connection, old, list(new.values()), sums, {source: target})
    sums.store(connection)


def erase_people(connection: sa.Connection, names: Collection[str]) -> None:
    """Take a user out of all comparisons and their sums. Appends must be stopped."""
    _replace(connection, list(people_of(connection, names).values()), [], sums := Sums())
    sums.store(connection)


def keep_expiring(connection: sa.Connection, arrivals: Sequence[int], oldest_kept: int) -> None:
    """Before these events expire, move all that precedes `oldest_kept` into their users' `expired` totals."""
    lock_sums(connection)
    known_types = read_known_types(connection)
    person, owners = participants.c, sa.select(events.c.user_id).where(events.c.arrival.in_(arrivals))
    query = participants.select().select_from(PEOPLE).where(person.user_id.in_(owners))
    query = query.where(person.counted_from < oldest_kept, person.counted_from <= LAST_COUNTED)
    if old := list(map(Person._make, connection.execute(query))):
        parts = count_outcomes(connection, known_types, old, oldest_kept - 1)
        new = [
            each._replace(
                expired=sum_totals(totals_in(each.expired), *parts[each.who]),
                counted_from=oldest_kept,  # so that the same events, imported again, do not count twice
                due=AT_ONCE,
            )
            for each in old
        ]
        replace_people(connection, old, new)
        own = comparisons.c.id.in_({each.comparison for each in old})
        connection.execute(comparisons.update().where(own).values(has_expired=True))
    buyers, going = owners.where(events.c.type.in_(revenue_types(known_types))), set(arrivals)
    found = find_refunds(connection, known_types, set(connection.scalars(buyers)))
    if settled := [{"arrival": each.arrival} for each in found if each.purchase in going]:
        connection.execute(upsert(connection, settled_returns).on_conflict_do_nothing(), settled)


def _follow_ups(connection: sa.Connection, ids: Collection[int]) -> dict[int, int]:
    """In days, for those of the comparisons that keep outcomes."""
    if not ids:
        return {}
    key, days = comparisons.c["id", "follow_up_days"]
    return dict(connection.execute(sa.select(key, days).where(key.in_(ids), days.is_not(None))).all())


def _joined(one: Person, other: Person, follow_up_days: int) -> Person:
    """One person from two records of them. The earlier first list decides the variant."""
    first, second = (one, other) if one.first_list <= other.first_list else (other, one)
    if second.is_mixed or second.variant != first.variant:
        first = first._replace(is_mixed=True)
    is_within = not follow_up_days or second.first_list <= first.first_list + follow_up_days * DAY
    if second.expired == NO_TOTALS or not is_within:
        return first
    return first._replace(
        expired=sum_totals(totals_in(first.expired), totals_in(second.expired)),
        counted_from=max(first.counted_from, second.counted_from),
        due=AT_ONCE,
    )


def _with_earlier_fixed(person: Person) -> Person:
    """Keep their earlier spending from being counted later, when the log has another id's events too."""
    return person._replace(earlier=person.earlier or 0.0)


def _replace(
    connection: sa.Connection,
    old: Sequence[Person],
    new: Sequence[Person],
    sums: Sums,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Replace people, and move the counts by day of those who change their id or their variant."""
    by_who: dict[Who, Person] = {each.who: each for each in new}
    for each in old:
        successor = by_who.get(((renamed or {}).get(each.user_id, each.user_id), each.comparison))
        if successor is None or renamed or successor.variant != each.variant:
            sums.move_user(connection, *each.who, each.variant, successor and successor.user_id)
    replace_people(connection, old, new)
