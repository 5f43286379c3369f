"""Seeded experiments with daily looks, and users of very unequal activity."""

import numpy as np
import pytest
from scipy.stats import binom

from models.evaluation import experiments
from models.evaluation.experiments import Arm, Moments, is_split_off, share_interval

DAYS = 28


def difference(*arms):
    return experiments.difference(*map(Moments.of, arms), is_share=True)


def looks(random, users, rate, heavy_tail):
    """The arm after each day. Users come on any day, return, and convert at any of their visits."""
    visits = np.minimum(random.zipf(heavy_tail, users), 300)
    first = random.integers(DAYS, size=users)
    # A user with many visits is likelier to convert. The chances are scaled to the wanted share of users.
    chances = visits**0.5 * rate / np.mean(visits**0.5)
    converts = random.random(users) < chances
    when = first + (visits > 1) * (random.random(users) * (DAYS - first)).astype(int)
    seen, converted = (
        np.bincount(each, minlength=DAYS).cumsum().tolist() for each in (first, when[converts])
    )
    return list(map(Arm, seen, converted))


def outcome(random, users, rates, heavy_tail=1.8):
    """The sign of the first verdict, or 0."""
    size = random.binomial(users, 0.5)
    arms = (
        looks(random, own, rate, heavy_tail) for own, rate in zip((size, users - size), rates, strict=True)
    )
    for control, other in zip(*arms, strict=True):
        if control.users and other.users and not (found := difference(control, other)).low <= 0 <= found.high:
            return np.sign(found.estimate)
    return 0


@pytest.mark.parametrize(("users", "rate"), [(600, 0.3), (20_000, 0.1), (20_000, 0.003)])
def test_equal_variants_seldom_get_a_winner(users, rate):
    random = np.random.default_rng(0)
    assert np.mean([outcome(random, users, (rate, rate)) != 0 for _ in range(300)]) <= 0.05


def test_a_lift_from_10_to_12_percent_is_found_with_20000_users():
    random = np.random.default_rng(0)
    found = [outcome(random, 20_000, (0.10, 0.12)) for _ in range(200)]
    assert found.count(1) > 160
    assert -1 not in found


def test_a_shares_interval_covers_it_at_every_look():
    random, missed = np.random.default_rng(0), 0
    for _ in range(200):
        converted = random.binomial(20, 0.1, 25).cumsum().tolist()
        intervals = (share_interval(Arm(20 * look, own)) for look, own in enumerate(converted, 1))
        missed += any(not low <= 0.1 <= high for low, high in intervals)
    assert missed <= 10
    assert share_interval(Arm(0, 0)) == (0, 1)
    assert (share_interval(Arm(50, 0))[0], share_interval(Arm(50, 50))[1]) == (0, 1)


def test_its_ends_are_where_the_mixture_is_twenty_times_as_likely():
    shares = np.sin(np.linspace(0, np.pi / 2, 20_001)) ** 2  # an even grid under Jeffreys's prior
    mixture = binom.pmf(30, 200, shares).mean()
    assert mixture / binom.pmf(30, 200, share_interval(Arm(200, 30))) == pytest.approx([20, 20], rel=1e-3)


def test_the_users_still_needed_bring_the_verdict():
    early = difference(Arm(1_000, 100), Arm(1_000, 120))
    growth = 1 + early.more_users / 2_000
    for factor, is_found in ((0.95, False), (1.05, True)):
        size = round(growth * factor * 10) * 100
        assert (difference(Arm(size, size // 10), Arm(size, size * 12 // 100)).low > 0) == is_found


def test_a_split_is_flagged_only_if_it_is_off():
    random = np.random.default_rng(0)
    runs = random.multinomial(500, [0.2, 0.8], (200, 20)).cumsum(axis=1)
    assert sum(any(is_split_off(look, [0.2, 0.8]) for look in run) for run in runs) <= 1
    assert is_split_off([9_500, 10_500], [0.5, 0.5])
    assert not is_split_off([0, 0, 0], [0.5, 0, 0.5])
