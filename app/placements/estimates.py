"""How long an experiment would take, by what a placement's own visitors have done."""

import math
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.values import now
from app.events.tables import CLICK
from app.placements.attribution import Attribution, read_attribution
from app.placements.definitions import keeps_outcomes, read_placement
from app.placements.outcomes.cells import read_outcomes
from app.placements.report_schemas import Estimate, EstimateRequest
from app.placements.tables import comparisons, participants
from app.placements.wording import counted, roughly
from models.data.profile import DAY
from models.evaluation.experiments import Moments, users_needed

_FEWEST_REACHING = 20  # with fewer who reached the goal, an estimate could be out by half
_NEWEST_COMPARISONS = 5
_RATE_DAYS = 7
_MOST_DAYS = 3_650


class _Traffic(NamedTuple):
    comparison: sa.Row[*tuple[Any, ...]]
    usual: Moments
    reaching: float
    is_complete: bool  # whether these users' follow-up is over


def estimate(connection: sa.Connection, name: str, asked: EstimateRequest) -> Estimate:
    placement = read_placement(connection, name)
    goal, own_shares = asked.goal or placement.goal, [each.share for each in placement.variants if each.share]
    shares = asked.shares or (own_shares if len(own_shares) > 1 else [0.5, 0.5])
    is_share = goal == CLICK or (asked.measure or placement.measure) == "rate"
    follow_up = placement.follow_up_days if asked.follow_up_days is None else asked.follow_up_days
    traffic = _best_traffic(connection, name, goal, is_share)
    if traffic is None and not keeps_outcomes(placement):
        return _unknown(
            "This comparison began before outcomes were kept. To tell how long a test would take, "
            "save the placement with a follow-up, and let it run for a week or two."
        )
    if traffic is None:
        return _unknown(
            f"This placement has had too little traffic to tell how long a test would take. That needs "
            f"{_FEWEST_REACHING} of its visitors with a “{goal}”{'' if is_share else ' that has a value'}."
        )
    lift = f"a lift of {100 * asked.lift:,g}%"
    if is_share and traffic.usual.mean() * (1 + asked.lift) > 1:
        return _unknown(f"So many visitors have a “{goal}” already that {lift} is impossible.")
    users, unadjusted = (
        users_needed(each, shares, asked.lift, is_share=is_share)
        for each in (traffic.usual, Moments(*traffic.usual[:3]))
    )
    if users is None:
        return _unknown(
            f"No number of visitors would show {lift}, since “{goal}” comes to nothing on average."
        )
    days, is_brief = _days_until(connection, traffic.comparison, users)
    days = days and days + (0 if goal == CLICK else follow_up)
    time = "at this placement's latest pace would not come in ten years"
    if days is not None:
        time = f"at this placement's traffic take about {counted(days, 'day')}"
        time += ", with their follow-up" * bool(follow_up and goal != CLICK)
    detail = f"To find {lift} four times in five, a test needs about {roughly(users):,} visitors, who {time}."
    if is_brief:
        detail += " It may be quicker, since this goes by less than a day of traffic."
    if not traffic.is_complete:
        detail += " It may need fewer, since today's visitors have not had their whole follow-up yet."
    elif goal != CLICK and (measured := traffic.comparison.follow_up_days) != follow_up:
        detail += f" This is measured with {counted(measured, 'day') if measured else 'no end'} of follow-up."
    return Estimate(users=users, users_without_cuped=unadjusted, days=days, detail=detail)


def _unknown(detail: str) -> Estimate:
    return Estimate(users=None, users_without_cuped=None, days=None, detail=detail)


def _best_traffic(connection: sa.Connection, name: str, goal: str, is_share: bool) -> _Traffic | None:
    """Of the latest comparisons, that in which most visitors reached the goal. Judged visitors come first."""
    has_people = sa.exists().where(participants.c.comparison == comparisons.c.id)
    kept = comparisons.select().filter_by(placement=name).where(has_people)
    found = []
    for each in connection.execute(kept.order_by(comparisons.c.id.desc()).limit(_NEWEST_COMPARISONS)).all():
        if goal == CLICK:
            rows = [row for own in read_attribution(connection, each.id).values() for row in own.rows]
            arm = Attribution(rows).arm(CLICK)
            found.append(_Traffic(each, Moments.of(arm), arm.converted, is_complete=True))
            continue
        for outcomes, is_complete in zip(read_outcomes(connection, each.id), (False, True), strict=True):
            usual = outcomes.moments(None, goal, is_share=is_share)
            reaching = outcomes.moments(None, goal, is_share=True).y if usual.yy else 0
            found.append(_Traffic(each, usual, reaching, is_complete))
    enough = (each for each in found if each.reaching >= _FEWEST_REACHING)
    return max(enough, key=lambda each: (each.is_complete, each.reaching), default=None)


def _days_until(
    connection: sa.Connection, comparison: sa.Row[*tuple[Any, ...]], users: int
) -> tuple[int | None, bool]:
    """The days until a comparison has so many users, and whether that rests on under a day of traffic.

    Beyond the users that it has had, its latest pace counts, since those who return are not new. Less than a
    day's traffic is taken for a whole day's, since nights are quiet.
    """
    time = participants.c.first_list
    times = sa.select(time).filter_by(comparison=comparison.id)
    first = connection.execute(times.order_by(time).limit(1)).scalar_one()
    if (reached := connection.scalar(times.order_by(time).offset(users - 1).limit(1))) is not None:
        return max(math.ceil((reached - first) / DAY), 1), False
    end = comparison.ended_at or now()
    last = max(end, first + DAY)
    since = max(last - _RATE_DAYS * DAY, first)
    count = times.with_only_columns(sa.func.count())
    known, recent = (connection.scalar(each) or 0 for each in (count, count.where(time >= since)))
    days = (last - first + (users - known) * (last - since) / recent) / DAY if recent else math.inf
    return math.ceil(days) if days <= _MOST_DAYS else None, last > end
