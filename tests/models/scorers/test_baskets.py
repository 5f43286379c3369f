"""Habits and lifts, against planted parameters and brute force."""

from collections import defaultdict
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from models.compute.arrays import no_progress
from models.data.dataset import Dataset, Descriptions
from models.data.interactions import EVENT, Interactions, Rows, person_keys
from models.data.profile import DAY
from models.data.purchases import Purchases
from models.data.vocabulary import Vocabulary
from models.scorers.baskets.habits import HabitScorer, habits_of
from models.scorers.baskets.kinds import kinds_of
from models.scorers.baskets.lifts import LARGEST_BASKET, Baskets, Lifts

GAPS = (10, 20, 30, 45)


def dataset(rows, count, **described):
    """Of (user, item, day)."""
    users, items, days = map(np.array, zip(*rows, strict=True))
    found = Rows(users, items, 0 * users + EVENT, 0 * users, (days * DAY).astype(np.int64), users * np.nan)
    log = Interactions.of(found, person_keys(map(str, range(users.max() + 1))), 10**5 * DAY)
    return Dataset.of_log(
        log, Descriptions(Vocabulary(f"{n:04}" for n in range(count)), **described), Vocabulary(["purchase"])
    )


def times_of(random, gap, noise, until=360):
    days = random.random() * gap + np.cumsum(gap * np.exp(noise * random.standard_normal(200)))
    return days[days < until]


@cache
def planted(noise):
    """Items 0 to 3 have one rhythm for everyone. For item 4, each person has their own."""
    random = np.random.default_rng(0)
    rows = [
        (user, item, own)
        for user in range(120)
        for item, gap in enumerate((*GAPS, GAPS[user % 4]))
        for own in times_of(random, gap, noise)
    ]
    return HabitScorer.fit(dataset(rows, 5), no_progress)


def habits(scorer, item, days, at=0):
    return habits_of(
        Purchases.of_person(np.full(len(days), item), (np.array(days) * DAY).tolist(), int(at * DAY)),
        scorer.table,
    )


@pytest.mark.parametrize("item", range(4))
def test_a_first_purchase_has_the_rhythm_of_its_item(item):
    assert planted(0.1).sure_gaps(habits(planted(0.1), item, [100]))[0] == pytest.approx(GAPS[item], rel=0.05)


@pytest.mark.parametrize("gap", GAPS)
def test_a_persons_own_rhythm_is_recovered_and_its_dates_hold(gap):
    scorer, random, found, held = planted(0.1), np.random.default_rng(1), [], []
    for _ in range(50):
        *days, following = times_of(random, gap, 0.1)[:7]
        found.append(scorer.sure_gaps(habits(scorer, 4, days))[0])
        held.append(abs(days[-1] + found[-1] - following) <= 0.25 * found[-1])
    assert np.mean(found) == pytest.approx(gap, rel=0.03)
    assert np.mean(held) >= 0.9
    days = gap * np.arange(6)
    shares = [scorer.log_shares(habits(scorer, 4, days, days[-1] + later))[0] for later in (1, gap, 10 * gap)]
    assert shares[1] > max(shares[0], shares[2]) + 2


def test_no_date_is_given_where_dates_did_not_hold():
    assert np.isnan(planted(0.1).sure_gaps(habits(planted(0.1), 4, [100]))[0])
    assert not planted(0.7).calibrated.any()
    assert np.isnan(planted(0.7).sure_gaps(habits(planted(0.7), 0, 10 * np.arange(9)))[0])


@pytest.mark.parametrize("seed", range(3))
def test_lifts_agree_with_brute_force(seed):
    random = np.random.default_rng(seed)
    rows = [tuple(random.integers(0, [15, 12, 6])) for _ in range(300)]
    baskets, sums, witnesses = defaultdict(set), np.zeros((12, 12)), np.zeros((12, 12))
    for user, item, when in rows:
        baskets[user, when].add(item)
    for own in baskets.values():
        for pair in permutations(own, 2):
            sums[pair] += len(own) ** -0.5
            witnesses[pair] += 1
    chance = np.outer(sums.sum(axis=1), sums.sum(axis=0)) / sums.sum()
    lifts = Lifts.of(Baskets.of(dataset(rows, 12).log.sample, random), np.arange(12), np.arange(12), 12, 0)
    found = np.array([lifts.at(row, np.arange(12), 2.0, 0.5) for row in range(12)])
    np.testing.assert_allclose(
        found[witnesses > 1], ((sums + 0.5) / (chance + 0.25))[witnesses > 1], rtol=2e-3
    )
    assert lifts.table.as_matrix().count_nonzero() == np.count_nonzero(witnesses > 1) > 50


def test_a_huge_basket_has_pairs_in_proportion_to_its_lines():
    baskets = Baskets.of(
        dataset([(0, item, 1) for item in range(1_000)], 1_000).log.sample, np.random.default_rng(0)
    )
    assert len(baskets.items) == 1_000
    assert baskets.sizes.mean() < 1.1 * LARGEST_BASKET


def test_kinds_go_by_the_words_of_an_aisle_and_not_by_brand_or_size():
    shelves = {
        "Baking": ["layer cake mix", "frosting"],
        "Dairy": ["milk", "butter"],
        "Pets": ["cat milk", "litter"],
    }
    things = [
        (aisle, kind, brand)
        for aisle, own in shelves.items()
        for kind in own
        for brand in ("Aunt Jo's", "Best", "Co-op")
    ]
    titles = {
        f"{n:04}": f"{brand} {kind.title()} {n % 5}oz 12 pack" for n, (_, kind, brand) in enumerate(things)
    }
    categories = {f"{n:04}": ["Food", aisle] for n, (aisle, _, _) in enumerate(things)}
    kinds, aisles = kinds_of(dataset([(0, 0, 1)], len(things), titles=titles, categories=categories))
    assert len({*zip(kinds, (kind for _, kind, _ in things), strict=True)}) == len({*kinds}) == 6
    assert len({*zip(aisles[kinds], (aisle for aisle, _, _ in things), strict=True)}) == len({*aisles}) == 3


def test_a_steady_rhythm_outweighs_what_speaks_against_an_item():
    """Coffee comes every 30 days and tea now and then, and the table says that coffee is falling fast."""
    days = {0: [0, 30, 60, 90, 120, 150], 1: [10, 20, 80, 100, 160]}
    times, items = np.array(sorted((day * DAY, item) for item, own in days.items() for day in own)).T
    scorer = HabitScorer.untrained(2)
    scorer.table[0, 4] = -100
    habits = habits_of(Purchases.of_person(items.astype(np.int32), times, 180 * DAY), scorer.table)
    assert habits.items[scorer.log_shares(habits).argmax()] == 0
