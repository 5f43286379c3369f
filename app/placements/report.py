"""A placement's report. It reads only sums, so it is quick at any size."""

import math
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from app.core.values import from_microseconds, now
from app.events.known_types import KnownTypes, read_known_types
from app.events.tables import CLICK
from app.placements.attribution import read_attribution
from app.placements.definitions import read_comparison
from app.placements.outcomes.cells import Outcomes, read_outcomes
from app.placements.outcomes.counting import revenue_types
from app.placements.report_schemas import (
    Comparison,
    Judged,
    OutcomeFigures,
    Report,
    ReportQuery,
    VariantFigures,
)
from app.placements.schemas import HOLDOUT
from app.placements.sums import LISTS
from app.placements.tables import comparisons
from app.placements.verdicts import Judge, Side
from models.data.profile import DAY
from models.evaluation.experiments import Arm, Moments, is_split_off, mean_interval, share_interval

_LISTED = 100


def read_report(connection: sa.Connection, name: str, query: ReportQuery, *, up_to_date: bool) -> Report:
    chosen = read_comparison(connection, name, query.comparison)
    attribution = read_attribution(connection, chosen.id)
    everyone, judged = read_outcomes(connection, chosen.id)
    has_outcomes, has_ended = chosen.follow_up_days is not None, chosen.ended_at is not None
    judge = _judge(chosen, query, read_known_types(connection), everyone, judged)
    goal, by_outcomes = judge.goal, judge.follow_up_days is not None

    rows = [row for each in attribution.values() for row in each.rows]
    used = [row["day"] for row in rows]
    last = max([(chosen.ended_at or now()) // DAY, *used])
    days = range(max(last + 1 - query.days, min([chosen.started_at // DAY, *used])), last + 1)
    attributed_types = sorted({goal, *(row["type"] for row in rows)} - {LISTS})
    types = sorted({goal, *everyone.types}) if has_outcomes else []

    variants, sides = [], []
    for each in chosen.variants:
        own, whole = each["name"], attribution[each["name"]]
        arm, recent = whole.arm(goal), whole.within(days)
        compared = judged.moments(own, goal, is_share=judge.is_share) if by_outcomes else Moments.of(arm)
        users = everyone.users(own) if has_outcomes else arm.users
        unjudged = users - compared.users if by_outcomes else 0
        uncapped = compared if judge.cap is None else judged.moments(own, goal, is_share=False, capped=False)
        sides.append(side := Side(own, each["share"], each.get("kind") == HOLDOUT, compared, uncapped))
        variants.append(
            VariantFigures(
                name=own,
                share=side.share,
                holdout=side.is_holdout,
                lists=recent.total("count"),
                empty_lists=recent.total("empty") if has_outcomes else None,
                users=recent.total("last_users"),
                total_users=users,
                waiting=0 if has_ended else unjudged,
                cut_short=unjudged if has_ended else 0,
                mixed=everyone.mixed(own),
                judged=Judged(users=compared.users, mean=compared.mean() if compared.users else None),
                anonymous_lists=recent.total("anonymous"),
                dropped=recent.total("dropped"),
                outcomes={kind: _outcome(everyone, own, kind) for kind in types},
                events=recent.events(attributed_types),
                days=recent.days(days),
                verdict=None,
            )
        )
    (_, control), *rivals = (pair for pair in zip(variants, sides, strict=True) if pair[1].share)
    for figures, side in rivals:
        figures.verdict = judge.verdict(control, side)

    newest = comparisons.select().filter_by(placement=name).order_by(comparisons.c.id.desc()).limit(_LISTED)
    return Report(
        placement=name,
        comparison=chosen.id,
        goal=goal,
        measure="rate" if judge.is_share else "value",
        judged_by="outcomes" if by_outcomes else "events",
        follow_up_days=chosen.follow_up_days,
        approximate=judge.follow_up_days == 0,
        cap=judge.cap,
        earlier_cap=judged.earlier_cap if by_outcomes and math.isfinite(judged.earlier_cap) else None,
        currency=judge.currency,
        method=judge.method(),
        variants=variants,
        split_is_off=is_split_off([each.total_users for each in variants], [each.share for each in variants]),
        dropped=sum(each.dropped for each in variants),
        up_to_date=up_to_date,
        comparisons=[
            Comparison(
                id=each.id,
                started_at=from_microseconds(each.started_at),
                ended_at=each.ended_at and from_microseconds(each.ended_at),
                variants=each.variants,
            )
            for each in connection.execute(newest)
        ],
    )


def _judge(
    comparison: sa.Row[*tuple[Any, ...]],
    query: ReportQuery,
    known_types: KnownTypes,
    everyone: Outcomes,
    judged: Outcomes,
) -> Judge:
    goal = query.goal or comparison.goal
    rivals = sum(bool(each["share"]) for each in comparison.variants) - 1
    judge = Judge(goal, None, True, comparison.currency, comparison.ended_at is not None, rivals)
    if goal == CLICK or comparison.follow_up_days is None:
        return judge
    is_share = (query.measure or comparison.measure) == "rate"
    cap = math.inf if is_share else judged.cap(goal)
    return replace(
        judge,
        follow_up_days=comparison.follow_up_days,
        is_share=is_share,
        waiting=everyone.users() - judged.users(),
        cap=None if math.isinf(cap) else cap,
        capped_users=judged.capped_users(goal),
        has_earlier=judged.moments(None, goal, is_share=is_share).x > 0,
        first_split=comparison.first_split_at and from_microseconds(comparison.first_split_at),
        has_returns=goal in revenue_types(known_types.knowing([goal])),
    )


def _outcome(everyone: Outcomes, variant: str, kind: str) -> OutcomeFigures:
    whole, capped = (everyone.moments(variant, kind, is_share=False, capped=each) for each in (False, True))
    arm, ends = Arm(whole.users, int(everyone.moments(variant, kind, is_share=True).y)), None
    if whole.yy:
        # A huge customer widens the interval upward, and need not pull its lower end below everyone else's.
        (low, high), (capped_low, capped_high) = mean_interval(whole), mean_interval(capped)
        low = capped_low if whole.y >= capped.y else min(low, capped_low)
        ends = [low if everyone.has_negative(kind) else max(low, 0.0), max(high, capped_high)]
    return OutcomeFigures(
        count=everyone.count(variant, kind),
        users=arm.converted,
        rate=arm.converted / arm.users if arm.users else None,
        interval=list(share_interval(arm)),
        value=round(whole.y, 6),
        value_per_user=round(whole.y, 6) / whole.users if whole.users else None,
        value_interval=ends,
    )
