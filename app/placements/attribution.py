"""A variant's lists and what came through them, from the sums by day."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from app.core.values import from_microseconds
from app.placements.report_schemas import DayFigures, EventFigures, EventSum
from app.placements.sums import LISTS
from app.placements.tables import comparison_days
from models.data.profile import DAY
from models.evaluation.experiments import Arm, share_interval


@dataclass(frozen=True)
class Attribution:
    """One variant's rows of `comparison_days`."""

    rows: Sequence[sa.RowMapping] = ()

    def within(self, days: range) -> "Attribution":
        return Attribution([row for row in self.rows if row["day"] in days])

    def total(self, column: str, kind: str = LISTS) -> Any:
        return sum(row[column] for row in self.rows if row["type"] == kind)

    def arm(self, kind: str) -> Arm:
        """The users, and those with this type of event. Expired rows can count one twice, hence the cap."""
        return Arm(users := self.total("last_users"), min(self.total("last_users", kind), users))

    def events(self, types: Iterable[str]) -> dict[str, EventFigures]:
        arms = {kind: self.arm(kind) for kind in types}
        return {
            kind: EventFigures(
                **vars(self._event_sum(kind)),
                users=arm.converted,
                rate=arm.converted / arm.users if arm.users else None,
                interval=list(share_interval(arm)),
            )
            for kind, arm in arms.items()
        }

    def days(self, days: range) -> list[DayFigures]:
        by_day = _grouped(self.rows, "day")
        return [by_day[day]._day(day) for day in days]

    def _day(self, day: int) -> DayFigures:
        return DayFigures(
            day=from_microseconds(day * DAY).date(),
            lists=self.total("count"),
            users=self.total("users"),
            events={row["type"]: self._event_sum(row["type"]) for row in self.rows if row["type"] != LISTS},
        )

    def _event_sum(self, kind: str) -> EventSum:
        count, lists = self.total("count", kind), self.total("count")
        return EventSum(
            count=count, value=self.total("value", kind), per_list=count / lists if lists else None
        )


def read_attribution(connection: sa.Connection, comparison: int) -> defaultdict[str, Attribution]:
    """By variant."""
    rows = connection.execute(comparison_days.select().filter_by(comparison=comparison)).mappings()
    return _grouped(rows, "variant")


def _grouped(rows: Iterable[sa.RowMapping], column: str) -> defaultdict[Any, Attribution]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return defaultdict(Attribution, {key: Attribution(own) for key, own in groups.items()})
