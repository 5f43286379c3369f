"""Verdicts on value: against plain arithmetic on each user, and in simulated shops with daily looks."""

import math

import numpy as np
import pytest

from models.evaluation.experiments import Moments, difference, mean_interval, users_needed
from models.evaluation.spending import EDGES, band_of, cap_of, moments, users_above
from tests.models.evaluation import shoppers as shop


@pytest.mark.parametrize("seed", range(5))
def test_sums_by_band_give_what_capping_each_user_gives(seed):
    random = np.random.default_rng(seed)
    x = random.lognormal(3, 2, 3_000).round() * (random.random(3_000) < 0.6)
    y = (x + 5) * random.lognormal(0, 1, 3_000) * random.choice([0, 1, -1], 3_000, p=[0.6, 0.38, 0.02])
    y[:3] = 20, 50, 100  # on the edges
    group = shop.group_of(y, x)
    assert {each.band for each in group.active} == set(map(band_of, y[y != 0].tolist()))

    cap, earlier_cap = cap_of(group.active), cap_of(group.everyone, earlier=True)
    for found, values in ((cap, abs(y[y != 0])), (earlier_cap, x[x != 0])):
        assert found == min(edge for edge in EDGES if np.mean(values > edge) <= 0.01)
    assert users_above(group.active, cap) == np.sum(abs(y) > cap) > 0
    x = np.minimum(x, earlier_cap)
    for is_share, own in ((False, np.clip(y, -cap, cap)), (True, 1.0 * (y > 0))):
        found = moments(group, cap, earlier_cap, is_share=is_share)
        assert found == pytest.approx((len(y), own.sum(), own @ own, x.sum(), x @ x, x @ own))
        slope, _ = np.polyfit(x, own, 1)
        assert (found.slope, found.variance(slope)) == pytest.approx((slope, np.var(own - slope * x)))


def test_few_spenders_lose_a_few_extremes_at_most():
    def cap(*values):
        return cap_of(shop.group_of(np.array(values, float), np.zeros(len(values))).active)

    assert cap(*[30] * 8, 9_000) == cap(*[30] * 100) == cap() == math.inf
    assert cap(*[30] * 9, 9_000) == cap(*[30] * 100, *[9_000] * 5) == 50
    assert cap(*[30] * 100, *[9_000] * 6) == math.inf


def ever_outside(people, truths):
    found = [
        [not each.low <= truth <= each.high for each, truth in zip(look, truths, strict=True)]
        for look in shop.looks(people)
    ]
    return np.any(found, axis=0)


@pytest.mark.parametrize(("count", "share"), [(1_500, 0.5), (8_000, 0.1)])
def test_equal_variants_seldom_get_a_winner_by_rate_or_by_value(count, share):
    random = np.random.default_rng(0)
    wrong = [ever_outside(shop.shoppers(random, count, share), (0, 0)) for _ in range(100)]
    assert max(np.mean(wrong, axis=0)) <= 0.05


def test_the_interval_covers_a_planted_lift_at_every_look_and_finds_it():
    random, truths = np.random.default_rng(0), shop.true_differences(0.5, "orders", count=1_000_000)
    runs = [shop.shoppers(random, 20_000, 0.5, 0.5) for _ in range(60)]
    assert max(np.mean([ever_outside(each, truths) for each in runs], axis=0)) <= 0.05
    assert np.mean([list(shop.looks(each))[-1][1].low > 0 for each in runs[:20]]) >= 0.8


def test_the_estimated_users_find_a_lift_about_four_times_in_five():
    random = np.random.default_rng(0)
    _, y, x = shop.judged_on(shop.shoppers(random, 200_000), 99)
    [usual] = shop.capped([shop.group_of(y, x)], "value")
    needed = users_needed(usual, [0.5, 0.5], 0.3, is_share=False)
    assert needed < 0.95 * users_needed(Moments(*usual[:3]), [0.5, 0.5], 0.3, is_share=False)
    runs = (shop.looks(shop.shoppers(random, needed, 0.5, 0.3), [("value", True)]) for _ in range(100))
    assert 0.7 <= np.mean([any(found.low > 0 for (found,) in each) for each in runs]) <= 0.95


def test_earlier_spending_takes_off_a_chance_imbalance():
    random = np.random.default_rng(0)
    earlier = [random.gamma(4, 25, 2_000) * richer for richer in (1, 1.3)]
    groups = [shop.group_of(x / 10 + random.random(2_000), x) for x in earlier]
    plain, adjusted = (
        difference(*shop.capped(groups, "value", each), is_share=False) for each in (False, True)
    )
    assert plain.low > 0
    assert adjusted.low < 0 < adjusted.high < (plain.high - plain.low) / 5


def test_a_handful_of_users_prove_nothing():
    for users in (1, 3, 10):
        found = difference(Moments(users, 0, 0), Moments(users, 10 * users, 100 * users), is_share=False)
        assert found.low < 0 < 10 < found.high
    low, high = mean_interval(Moments(3, 30, 300))
    assert low < 0 < 20 < high
