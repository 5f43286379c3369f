"""Onboarding figures, from the stored questionnaires and the daily totals of deleted ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from app.admin.schemas import FunnelStep, Onboarding, OnboardingCounts, OnboardingDay, Outcomes, Stage
from app.core.database import clock
from app.core.values import MAX_QUESTIONS, from_microseconds
from app.questionnaires.tables import deleted_stage_totals, deleted_totals, questionnaires
from models.data.profile import DAY, HOUR

_DROPPED_AFTER = HOUR  # without an answer


def read_onboarding(connection: sa.Connection, days: int) -> Onboarding:
    now = connection.execute(sa.select(clock(connection))).scalar_one()
    total: Counter[str] = Counter()
    by_day: defaultdict[int, Counter[str]] = defaultdict(Counter)
    by_answers: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for group in _groups(connection, now):
        counts = {
            "started": group.started,
            "finished": group.started * group.finished,
            "linked": group.started * group.linked,
            "dropped": group.started * (group.left and not group.finished),
            "open": group.started * (not group.left and not group.finished),
        }
        if group.answers:
            counts |= {f"answered.{name}": count for name, count in counts.items()}
        else:
            counts["unanswered"] = group.started
        counts |= {"asked": group.asked, "dont_know": group.dont_know}
        for counter in (total, by_day[group.day], by_answers[min(group.answers, MAX_QUESTIONS)]):
            counter.update(counts)
    funnel, reached = [], total["started"]
    for answers in range(max(by_answers, default=-1) + 1):
        here = by_answers[answers]
        ends = {name: here[name] for name in ("finished", "dropped", "open")}
        funnel.append(FunnelStep(answers=answers, reached=reached, **ends))
        reached -= here["started"]
    listed = range(now // DAY - days + 1, now // DAY + 1)
    return Onboarding(
        total=OnboardingCounts(**_figures(total)),
        days=[OnboardingDay(day=from_microseconds(n * DAY).date(), **_figures(by_day[n])) for n in listed],
        funnel=funnel,
        stages=_stages(connection, now),
    )


def _stages(connection: sa.Connection, now: int) -> list[Stage]:
    column = questionnaires.c
    each = sa.select(column.stages, column.done_at.is_not(None).label("finished"), _is_left(now))
    own = each.where(column.stages != "").subquery()
    stored = sa.select(own.c.stages, own.c.finished, sa.func.count(), own.c.left).group_by(*own.c)
    rows = [*connection.execute(stored), *connection.execute(sa.select(deleted_stage_totals, sa.true()))]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    places: dict[str, int] = {}  # the latest place that a stage has in any questionnaire
    for stages, finished, started, is_left in rows:
        for place, stage in enumerate(stages.split(",")):
            counts[stage]["reached"] += started
            places[stage] = max(place, places.get(stage, 0))
        counts[stage]["finished" if finished else "dropped" if is_left else "open"] += started
    return [
        Stage(stage=stage, **counts[stage]) for stage in sorted(places, key=lambda name: (places[name], name))
    ]


def _groups(connection: sa.Connection, now: int) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    yield from connection.execute(sa.select(deleted_totals, sa.true().label("left")))
    column = questionnaires.c
    each = sa.select(
        (column.created_at // sa.literal(DAY, sa.BigInteger)).label("day"),
        column.answer_count.label("answers"),
        column.done_at.is_not(None).label("finished"),
        column.linked_at.is_not(None).label("linked"),
        _is_left(now),
        column.asked_count,
        column.dont_know_count,
    ).subquery()
    alike = each.c["day", "answers", "finished", "linked", "left"]
    yield from connection.execute(
        sa.select(
            *alike,
            sa.func.count().label("started"),
            sa.func.sum(each.c.asked_count).label("asked"),
            sa.func.sum(each.c.dont_know_count).label("dont_know"),
        ).group_by(*alike)
    )


def _is_left(now: int) -> sa.Label[bool]:
    last_active = sa.func.coalesce(questionnaires.c.answered_at, questionnaires.c.created_at)
    return (last_active < now - _DROPPED_AFTER).label("left")


def _figures(counts: Counter[str]) -> dict[str, Any]:
    share = counts["dont_know"] / counts["asked"] if counts["asked"] else None
    answered = {name: counts[f"answered.{name}"] for name in Outcomes.model_fields}
    plain = {name: counts[name] for name in OnboardingCounts.model_fields}
    return plain | {"answered": answered, "dont_know_share": share}
