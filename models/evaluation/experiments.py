"""Comparing groups of users, in ways that stay valid however often one looks (Robbins's mixtures)."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, gammaln, ndtri

ALPHA, POWER = 0.05, 0.8

_TUNED_FOR = 1_000  # a difference's interval is relatively narrowest at about eight times so many users
_SMALLEST_LIFT = 0.05
_SPLIT_ALPHA, _SPLIT_CONCENTRATION = 0.001, 100
_EDGE, _MOST_GROWTH = 1e-15, 1e15


class Arm(NamedTuple):
    users: int
    converted: int


class Moments(NamedTuple):
    """Sums over a group's users, of their outcome y and of x, which was known before they were split."""

    users: int
    y: float
    yy: float
    x: float = 0
    xx: float = 0
    xy: float = 0

    @staticmethod
    def of(arm: Arm) -> "Moments":
        return Moments(arm.users, arm.converted, arm.converted)

    def plus(self, other: "Moments") -> "Moments":
        return Moments._make(own + more for own, more in zip(self, other, strict=True))

    @property
    def slope(self) -> float:
        """Of y on x. Taking so much of x off y lowers its variance most (CUPED)."""
        spread = self.xx - self.x**2 / self.users
        return (self.xy - self.x * self.y / self.users) / spread if spread > 1e-9 * self.xx else 0

    def mean(self, slope: float = 0) -> float:
        return (self.y - slope * self.x) / self.users

    def variance(self, slope: float = 0) -> float:
        return max(
            (self.yy - 2 * slope * self.xy + slope**2 * self.xx) / self.users - self.mean(slope) ** 2, 0
        )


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


def mean_interval(group: Moments) -> tuple[float, float]:
    """The normal mixture's confidence sequence for the mean of y."""
    radius = _radius(_variance(group, 0, is_share=False) / group.users, group.users)
    return group.mean() - radius, group.mean() + radius


def difference(control: Moments, other: Moments, comparisons: int = 1, *, is_share: bool) -> Difference:
    """The normal mixture's confidence sequence for `other` less `control`. Both must have users."""
    both = control.plus(other)
    slope, inverse = both.slope, 1 / control.users + 1 / other.users
    estimate = other.mean(slope) - control.mean(slope)
    # The pooled variance guards a small arm in which nobody has converted yet, or spent much.
    variance = max(
        sum(_variance(each, slope, is_share) / each.users for each in (control, other)),
        _variance(both, slope, is_share) * inverse,
    )

    def radius(growth: float) -> float:
        return _radius(variance / growth, 4 / inverse * growth, comparisons)

    level = _smoothed(both) if is_share else abs(both.mean())
    sought, more = max(abs(estimate), _SMALLEST_LIFT * level), None
    if radius(1) > sought > radius(_MOST_GROWTH):
        more = math.ceil((_growth_until(radius, sought) - 1) * both.users)
    limit = 1 if is_share else math.inf
    return Difference(
        estimate, max(estimate - radius(1), -limit), min(estimate + radius(1), limit), more, sought
    )


def users_needed(usual: Moments, shares: Sequence[float], lift: float, *, is_share: bool) -> int | None:
    """How many users like these it takes, in all, to find a relative lift with the chance POWER.

    The first share is the control's, and the smallest other one decides. None if no number would do.
    """
    control, other = shares[0] / sum(shares), min(shares[1:]) / sum(shares)
    inverse = 1 / control + 1 / other
    # More purchases bring more variance with them.
    variance = _variance(usual, usual.slope, is_share) * (1 + lift * max(control, other) / (control + other))

    def smallest_found(users: float) -> float:
        own = variance * inverse / users
        return _radius(own, 4 / inverse * users, len(shares) - 1) + float(ndtri(POWER)) * math.sqrt(own)

    sought = lift * abs(usual.mean())
    if not smallest_found(1) > sought > smallest_found(_MOST_GROWTH):
        return None
    return math.ceil(_growth_until(smallest_found, sought))


def _radius(variance: float, users: float, comparisons: int = 1) -> float:
    """Around an estimate of this variance, from as many users as would give it in two equal arms."""
    information = users / _TUNED_FOR
    bound = math.log1p(information) + 2 * math.log(comparisons / ALPHA)
    return math.sqrt(variance * (1 + 1 / information) * bound)


def _variance(group: Moments, slope: float, is_share: bool) -> float:
    """A little more than is seen, so that a few users who all did the same prove nothing."""
    if is_share:
        return group.variance(slope) + _smoothed(group) * (1 - _smoothed(group)) - group.variance()
    return group.variance(slope) + group.yy / group.users**2


def _smoothed(group: Moments) -> float:
    return (group.y + 1) / (group.users + 2)


def _growth_until(radius: Callable[[float], float], sought: float) -> float:
    return math.exp(brentq(lambda log: radius(math.exp(log)) - sought, 0, math.log(_MOST_GROWTH)))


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
