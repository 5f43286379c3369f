"""A row for each person of a comparison, and the sums of those rows, which always change together.

Whoever writes either must hold `lock_sums`, or have stopped appends.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from app.core.database import upsert
from app.core.values import batches
from app.placements.tables import outcome_cells, participants
from models.evaluation.spending import band_of

EVERYONE = ""  # in place of a type. The `count` of its cells is that of the mixed
NO_TOTALS = "{}"
AT_ONCE = 0  # as a time at which a tally is due

Totals: TypeAlias = dict[str, tuple[int, float]]  # the count and the value of each type
Who: TypeAlias = tuple[str, int]  # a user, who is never a merged one, and a comparison

_CELL_KEY = outcome_cells.primary_key.columns.keys()
_CELL_SUMS = [each.name for each in outcome_cells.c if not each.primary_key]


class Person(NamedTuple):
    """A row of `participants`."""

    user_id: str
    comparison: int
    variant: str
    first_list: int
    arrival: int
    counted_from: int
    earlier: float | None = None
    totals: str = NO_TOTALS
    expired: str = NO_TOTALS
    is_mixed: bool = False
    is_judged: bool = False
    due: int | None = AT_ONCE
    revision: int = 0

    @property
    def who(self) -> Who:
        return self.user_id, self.comparison


def totals_in(text: str) -> Totals:
    found: Totals = {} if text == NO_TOTALS else from_json(text)
    return found


def sum_totals(*parts: Totals) -> str:
    """The sum, as the JSON that is stored. Rounding makes a whole refund come to exactly 0."""
    sums: Totals = {}
    for part in parts:
        for name, (count, value) in part.items():
            before = sums.get(name, (0, 0.0))
            sums[name] = before[0] + count, round(before[1] + value, 8)
    return to_json({name: own for name, own in sorted(sums.items()) if any(own)}).decode()


def people_of(connection: sa.Connection, users: Collection[str]) -> dict[Who, Person]:
    """These users' rows, in all comparisons."""
    rows = (
        row
        for some in batches(sorted(users))
        for row in connection.execute(participants.select().where(participants.c.user_id.in_(some))).all()
    )
    return {(row[0], row[1]): Person._make(row) for row in rows}


def mark_due(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> None:
    connection.execute(
        participants.update().where(*which).values(due=AT_ONCE, revision=participants.c.revision + 1)
    )


def replace_people(connection: sa.Connection, old: Sequence[Person], new: Sequence[Person]) -> None:
    """Replace rows, and move their sums to match. `old` must be as they are stored."""
    kept = {each.who for each in new}
    if gone := [{"user": each.user_id, "of": each.comparison} for each in old if each.who not in kept]:
        delete = participants.delete().filter_by(user_id=sa.bindparam("user"), comparison=sa.bindparam("of"))
        connection.execute(delete, gone)
    if new:
        insert = upsert(connection, participants)
        values: dict[str, Any] = {name: insert.excluded[name] for name in Person._fields[2:]}
        values["revision"] = participants.c.revision + 1
        connection.execute(
            insert.on_conflict_do_update(index_elements=Person._fields[:2], set_=values),
            [each._asdict() for each in new],
        )
    _move_sums(connection, old, new)


def _move_sums(connection: sa.Connection, old: Iterable[Person], new: Iterable[Person]) -> None:
    parts: defaultdict[tuple[Any, ...], list[Sequence[float]]] = defaultdict(list)
    for sign, people in ((-1, old), (1, new)):
        for person in people:
            for key, sums in _cells_of(person, sign):
                parts[key].append(sums)
    changes = ((key, list(map(sum, zip(*own, strict=True)))) for key, own in parts.items())
    rows = [
        dict(zip(_CELL_KEY + _CELL_SUMS, (*key, *sums), strict=True)) for key, sums in changes if any(sums)
    ]
    if not rows:
        return
    insert = upsert(connection, outcome_cells)
    more = {name: outcome_cells.c[name] + insert.excluded[name] for name in _CELL_SUMS}
    connection.execute(insert.on_conflict_do_update(index_elements=_CELL_KEY, set_=more), rows)
    # An emptied cell takes its rounding errors with it, however large its values were.
    if emptied := [{f"own_{name}": row[name] for name in _CELL_KEY} for row in rows if row["users"] <= 0]:
        own: dict[str, Any] = {name: sa.bindparam(f"own_{name}") for name in _CELL_KEY}
        connection.execute(outcome_cells.delete().filter_by(users=0, **own), emptied)


def _cells_of(person: Person, sign: int) -> Iterator[tuple[tuple[Any, ...], Sequence[float]]]:
    x = person.earlier or 0.0
    group, earlier_band = (person.comparison, person.variant), band_of(x)
    for name, (count, y) in {EVERYONE: (person.is_mixed, 0.0), **totals_in(person.totals)}.items():
        key = *group, name, person.is_judged, bool(name and count), band_of(y), earlier_band
        yield key, (sign * count, sign, sign * y, sign * y * y, sign * x, sign * x * x, sign * x * y)
