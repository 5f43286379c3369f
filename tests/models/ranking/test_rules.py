"""Rules against a plain greedy pass over the whole catalogue."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from models.data.profile import Profile
from models.ranking import candidates, rules
from models.ranking.rules import RUN, Rules
from models.scorers.base import SHORTLIST
from models.version.pages import Page
from tests.models.planted import genre_fans, ratings_from
from tests.models.support import fitted, shorten, trained
from tests.models.visitors import dataset_of, visitor, walks

FAN = Profile({"space00": 5, "space04": 5})


class Authors:
    def __init__(self, of_rows, most):
        self.of_rows, self.most = of_rows, most

    def values_of(self, row):
        return self.of_rows[row]

    def limit(self, value):
        return self.most

    def having(self, values):
        return np.array([not own.isdisjoint(values) for own in self.of_rows])


@pytest.fixture(scope="module")
def by_ratings():
    return fitted(ratings_from(genre_fans()))


@pytest.fixture(scope="module", params=["ratings", "events", "similar"])
def lister(request, by_ratings):
    model, profile = by_ratings, FAN
    if request.param == "events":
        model = trained(dataset_of(walks(100)))
        profile = visitor(*model.items.ids[:2])

    def listed(eligible, given, n=10_000, offset=0):
        if request.param == "similar":
            found = model.similar(["space00", "crime02"], Page(eligible, n, offset, given))
        else:
            found = model.recommend(profile, Page(eligible, n, offset, given))
        return dict(zip(model.items.positions(found.items).tolist(), found.scores, strict=True))

    listed.size = len(model.items)
    return listed


def some_rules(random, size):
    boosts = [
        (random.random(size) < 0.3, random.choice([0.01, 0.5, 3, 100])) for _ in range(random.integers(3))
    ]
    count = random.integers(4)
    pins = dict(zip(random.permutation(30)[:count].tolist(), random.permutation(size).tolist(), strict=False))
    names = random.choice([3, 8, 40])
    authors = [
        frozenset((random.zipf(1.5, random.choice([0, 1, 1, 1, 1, 2])) % names).tolist()) for _ in range(size)
    ]
    return Rules(boosts, pins, Authors(authors, random.integers(1, 4)) if random.random() < 0.7 else None)


def greedy(order, given):
    pins = {place: row for place, row in sorted(given.pins.items()) if row in order}
    left, found = [row for row in order if row not in pins.values()], []

    def fits(row):
        places = dict(enumerate([*found, row])) | pins
        runs = (
            [places.get(n) for n in range(end + 1 - RUN, end + 1)]
            for end in range(len(found), len(found) + RUN)
        )
        counts = (
            Counter(name for each in run if each is not None for name in limits.values_of(each))
            for run in runs
        )
        return all(own[name] <= limits.most for own in counts for name in limits.values_of(row))

    while left or pins:
        if len(found) in pins or not left:
            found.append(pins.pop(min(pins)))
        else:
            limits = given.limits
            found.append(next(filter(fits, left), left[0]) if limits else left[0])
            left.remove(found[-1])
    return found


@pytest.mark.parametrize("pool", [3, rules._POOL])
def test_lists_agree_with_a_greedy_pass(lister, monkeypatch, pool):
    monkeypatch.setattr(rules, "_POOL", pool)
    monkeypatch.setattr(rules, "_PLACES_PER_POOL", pool // 2)
    random = np.random.default_rng(0)
    for _ in range(12):
        eligible, given = (
            random.random(lister.size) < random.choice([0.1, 0.5]),
            some_rules(random, lister.size),
        )
        plain, boosted = lister(eligible, Rules()), lister(eligible, Rules(given.boosts))
        expected = {
            row: own * math.prod(by for mask, by in given.boosts if mask[row]) for row, own in plain.items()
        }
        assert boosted == pytest.approx(expected, rel=1e-3)
        assert list(boosted.values()) == pytest.approx(sorted(expected.values(), reverse=True), rel=1e-3)
        assert list(lister(eligible, given)) == greedy(list(boosted), given)


@pytest.mark.parametrize("tier", [16, candidates.TIER_SIZE])
def test_pages_neither_overlap_nor_skip(lister, monkeypatch, tier):
    shorten(monkeypatch, min(tier, SHORTLIST), tier)
    monkeypatch.setattr(rules, "DEPTH", 45)
    random = np.random.default_rng(1)
    for _ in range(6):
        eligible, n = random.random(lister.size) < 0.4, int(random.integers(7, 30))
        given = replace(some_rules(random, lister.size), variety=random.choice([0, 0.5]))
        whole = list(lister(eligible, given))
        assert sorted(whole) == sorted(lister(eligible, Rules()))
        assert [
            row for start in range(0, len(whole) + n, n) for row in lister(eligible, given, n, start)
        ] == whole


def test_a_boost_or_a_pin_reaches_beyond_the_first_tier(by_ratings, monkeypatch):
    shorten(monkeypatch, 16, 16)
    everything, row = np.ones(len(by_ratings.items), bool), by_ratings.items.find("gem149")
    assert "gem149" not in by_ratings.recommend(FAN, Page(everything, 40)).items
    for given in (Rules([(np.arange(len(everything)) == row, 1e9)]), Rules(pins={0: row})):
        assert by_ratings.recommend(FAN, Page(everything, 1, rules=given)).items == ["gem149"]


def test_variety_is_maximal_marginal_relevance(by_ratings):
    everything, size = np.ones(len(by_ratings.items), bool), len(by_ratings.items)
    plain = by_ratings.recommend(FAN, Page(everything, rules._POOL))
    logs = dict(zip(by_ratings.items.positions(plain.items).tolist(), np.log(plain.scores), strict=True))
    alike, expected = by_ratings.likeness(by_ratings._own_catalog, np.arange(size)), []
    for _ in range(15):
        marks = 0.5 * rules._FULL_MARKDOWN * alike[expected[-RUN:]].max(axis=0, initial=0)
        expected.append(max(logs, key=lambda row: logs[row] - marks[row]))
        del logs[expected[-1]]
    varied = by_ratings.recommend(FAN, Page(everything, 15, rules=Rules(variety=0.5))).items
    assert varied == by_ratings.items.at(np.array(expected)) != plain.items[:15]
