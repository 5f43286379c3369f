"""A placement's report. It reads only the sums by day, so it is quick at any size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from app.core.errors import NotFound
from app.core.values import from_microseconds, now
from app.placements.definitions import read_placement
from app.placements.report_schemas import (
    Comparison,
    DayFigures,
    EventFigures,
    EventSum,
    Report,
    ReportQuery,
    VariantFigures,
)
from app.placements.sums import LISTS
from app.placements.tables import comparison_days, comparisons
from app.placements.verdicts import verdict
from models.data.profile import DAY
from models.evaluation.experiments import Arm, is_split_off, share_interval

_LISTED = 100


def read_report(connection: sa.Connection, name: str, query: ReportQuery, *, up_to_date: bool) -> Report:
    goal = query.goal or read_placement(connection, name).goal
    own = comparisons.select().filter_by(placement=name).order_by(comparisons.c.id.desc())
    chosen = connection.execute(
        (own.filter_by(id=query.comparison) if query.comparison else own).limit(1)
    ).first()
    if chosen is None:
        raise NotFound(f"The placement {name!r} has no such comparison.")
    rows: defaultdict[str, list[sa.RowMapping]] = defaultdict(list)
    for row in connection.execute(comparison_days.select().filter_by(comparison=chosen.id)).mappings():
        rows[row["variant"]].append(row)
    used = [row["day"] for each in rows.values() for row in each]
    last = max([(chosen.ended_at or now()) // DAY, *used])
    days = range(max(last + 1 - query.days, min([chosen.started_at // DAY, *used])), last + 1)
    types = sorted({goal, *(row["type"] for each in rows.values() for row in each)} - {LISTS})
    variants = [_figures(each, rows[each["name"]], days, types) for each in chosen.variants]
    arms = [Arm(*(_sum(rows[each.name], kind, "last_users") for kind in (LISTS, goal))) for each in variants]
    compared = [(each, arm) for each, arm in zip(variants, arms, strict=True) if each.share]
    control, control_arm = compared[0]
    for each, arm in compared[1:]:
        names, reach = (control.name, each.name), control.share + each.share
        each.verdict = verdict(names, (_capped(control_arm), _capped(arm)), goal, len(compared) - 1, reach)
    return Report(
        placement=name,
        comparison=chosen.id,
        goal=goal,
        variants=variants,
        split_is_off=is_split_off([each.users for each in arms], [each.share for each in variants]),
        dropped=sum(each.dropped for each in variants),
        up_to_date=up_to_date,
        comparisons=[
            Comparison(
                id=each.id,
                started_at=from_microseconds(each.started_at),
                ended_at=each.ended_at and from_microseconds(each.ended_at),
                variants=each.variants,
            )
            for each in connection.execute(own.limit(_LISTED))
        ],
    )


def _figures(
    variant: dict[str, Any], all_rows: Sequence[sa.RowMapping], days: range, types: Sequence[str]
) -> VariantFigures:
    rows, by_day = [row for row in all_rows if row["day"] in days], defaultdict(list)
    for row in rows:
        by_day[row["day"]].append(row)
    users, events = _sum(rows, LISTS, "last_users"), {}
    for kind in types:
        arm = _capped(Arm(users, _sum(rows, kind, "last_users")))
        events[kind] = EventFigures(
            **vars(_event_sum(rows, kind)),
            users=arm.converted,
            rate=arm.converted / users if users else None,
            interval=list(share_interval(arm)),
        )
    return VariantFigures(
        name=variant["name"],
        share=variant["share"],
        lists=_sum(rows, LISTS, "count"),
        users=users,
        anonymous_lists=_sum(rows, LISTS, "anonymous"),
        dropped=_sum(rows, LISTS, "dropped"),
        events=events,
        days=[
            DayFigures(
                day=from_microseconds(day * DAY).date(),
                lists=_sum(by_day[day], LISTS, "count"),
                users=_sum(by_day[day], LISTS, "users"),
                events={
                    row["type"]: _event_sum(by_day[day], row["type"]) for row in by_day[day] if row["type"]
                },
            )
            for day in days
        ],
        verdict=None,
    )


def _event_sum(rows: Sequence[sa.RowMapping], kind: str) -> EventSum:
    count, lists = _sum(rows, kind, "count"), _sum(rows, LISTS, "count")
    return EventSum(count=count, value=_sum(rows, kind, "value"), per_list=count / lists if lists else None)


def _sum(rows: Iterable[sa.RowMapping], kind: str, column: str) -> Any:
    return sum(row[column] for row in rows if row["type"] == kind)


def _capped(arm: Arm) -> Arm:
    """Cap `converted` at `users`: a user whose row for a type has expired is counted again for it."""
    return Arm(arm.users, min(arm.converted, arm.users))
