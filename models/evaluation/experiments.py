"""Comparing shares of users, in ways that stay valid however often one looks (Robbins's mixtures)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, gammaln

ALPHA = 0.05

_TUNED_FOR = 1_000  # a difference's interval is relatively narrowest at about eight times so many users
_SMALLEST_LIFT = 0.05
_SPLIT_ALPHA, _SPLIT_CONCENTRATION = 0.001, 100
_EDGE = 1e-15


class Arm(NamedTuple):
    users: int
    converted: int


class Difference(NamedTuple):
    estimate: float
    low: float
    high: float
    more_users: int | None  # in both arms, until one of the size `sought` would show. None if it would now
    sought: float  # that of the estimate, unless it is too small to matter


def share_interval(arm: Arm) -> tuple[float, float]:
    """The beta-binomial confidence sequence, under Jeffreys's prior. It is exact for any number of users."""
    yes, no = arm.converted, arm.users - arm.converted
    mixture = betaln(yes + 0.5, no + 0.5) - betaln(0.5, 0.5) + math.log(ALPHA)

    def excess(share: float) -> float:
        return float(mixture - yes * math.log(share) - no * math.log1p(-share))

    middle = min(max(yes / max(arm.users, 1), _EDGE), 1 - _EDGE)
    return (
        float(brentq(excess, _EDGE, middle)) if excess(_EDGE) > 0 else 0.0,
        float(brentq(excess, middle, 1 - _EDGE)) if excess(1 - _EDGE) > 0 else 1.0,
    )


def difference(control: Arm, other: Arm, comparisons: int = 1) -> Difference:
    """The normal mixture's confidence sequence for `other` less `control`. Both must have users."""
    estimate = other.converted / other.users - control.converted / control.users
    smoothed = [(each.converted + 1) / (each.users + 2) for each in (control, other)]
    pooled = (control.converted + other.converted + 1) / (control.users + other.users + 2)
    inverse = 1 / control.users + 1 / other.users
    # The pooled variance guards a small arm in which nobody has converted yet.
    variance = max(
        sum(share * (1 - share) / arm.users for share, arm in zip(smoothed, (control, other), strict=True)),
        pooled * (1 - pooled) * inverse,
    )

    def radius(growth: float) -> float:
        information = 4 / inverse * growth / _TUNED_FOR
        bound = math.log1p(information) + 2 * math.log(comparisons / ALPHA)
        return math.sqrt(variance / growth * (1 + 1 / information) * bound)

    sought, more = max(abs(estimate), _SMALLEST_LIFT * pooled), None
    if radius(1) > sought:
        growth = math.exp(brentq(lambda log: radius(math.exp(log)) - sought, 0, 60))
        more = math.ceil((growth - 1) * (control.users + other.users))
    return Difference(estimate, max(estimate - radius(1), -1), min(estimate + radius(1), 1), more, sought)


def is_split_off(users: Sequence[int], shares: Sequence[float]) -> bool:
    """A sequential test for a sample ratio mismatch: the Bayes factor of a Dirichlet mixture."""
    planned = np.array(shares) / sum(shares)
    if np.array(users)[planned == 0].any():
        return True
    counts, planned = np.array(users)[planned > 0], planned[planned > 0]
    prior = _SPLIT_CONCENTRATION * planned
    mixture = (gammaln(prior + counts) - gammaln(prior)).sum()
    mixture += gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum())
    return bool(mixture - counts @ np.log(planned) > -math.log(_SPLIT_ALPHA))
