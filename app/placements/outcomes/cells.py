"""A comparison's sums of outcomes, as the report and the estimate read them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from app.placements.outcomes.people import EVERYONE
from app.placements.tables import outcome_cells
from models.evaluation.experiments import Moments
from models.evaluation.spending import Cell, Group, cap_of, moments, users_above


class Outcomes:
    """The sums of all the people of a comparison, or of the judged ones. With no variant named, of all."""

    def __init__(self, rows: Iterable[sa.Row[*tuple[Any, ...]]]) -> None:
        self._cells: defaultdict[tuple[str | None, str], list[Cell]] = defaultdict(list)
        self._counts: defaultdict[tuple[str | None, str], int] = defaultdict(int)
        for row in rows:
            _, variant, name, _, reached, band, earlier_band, count, *sums = row
            for key in ((variant, name), (None, name)):
                self._cells[key].append(Cell(reached, band, earlier_band, Moments(*sums)))
                self._counts[key] += count
        self.types = {name for _, name in self._cells} - {EVERYONE}
        self.earlier_cap = cap_of(self._cells[None, EVERYONE], earlier=True)

    def users(self, variant: str | None = None) -> int:
        return sum(each.sums.users for each in self._cells[variant, EVERYONE])

    def mixed(self, variant: str) -> int:
        return self._counts[variant, EVERYONE]

    def count(self, variant: str, name: str) -> int:
        return self._counts[variant, name]

    def has_negative(self, name: str) -> bool:
        return any(each.band < 0 for each in self._cells[None, name])

    def cap(self, name: str) -> float:
        """The most that one user's value counts for. It is set from all variants together."""
        return cap_of(self._cells[None, name])

    def capped_users(self, name: str) -> int:
        return users_above(self._cells[None, name], self.cap(name))

    def moments(self, variant: str | None, name: str, *, is_share: bool, capped: bool = True) -> Moments:
        group = Group(self._cells[variant, EVERYONE], self._cells[variant, name])
        return moments(group, self.cap(name) if capped else math.inf, self.earlier_cap, is_share=is_share)


def read_outcomes(connection: sa.Connection, comparison: int) -> tuple[Outcomes, Outcomes]:
    """Those of everyone, and those of the judged."""
    rows = connection.execute(outcome_cells.select().filter_by(comparison=comparison)).all()
    return Outcomes(rows), Outcomes(row for row in rows if row.is_judged)


def count_people(connection: sa.Connection, comparison: int) -> int:
    users = sa.select(sa.func.sum(outcome_cells.c.users)).filter_by(comparison=comparison, type=EVERYONE)
    return int(connection.scalar(users) or 0)
