"""The pipeline against brute force, and with scorers added or taken away."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from models.compute.arrays import Floats
from models.compute.errors import DamagedModel, ModelError
from models.data.catalog import NOTHING_LIVE
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.ranking.ranker import RATINGS, SOURCES
from models.ranking.rules import Rules
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.registry import SCORERS
from models.version import storage
from models.version.pages import Page
from models.version.warm_up import warm_up
from tests.models.planted import GENRES, genre_fans, ratings_from
from tests.models.support import features_of, fitted, page, shorten, trained

FAN = Profile({"space00": 5, "space04": 5, "crime01": 1})


class Shop:
    """A version's items, and new ones of every genre."""

    live, products, series = NOTHING_LIVE, None, None

    def __init__(self, items, new=90):
        self.ids = [*items.ids, *(f"{GENRES[n % 3]}-new{n:02}" for n in range(new))]
        self.new_rows = np.arange(len(items), len(self.ids))
        self.row_count = len(self.ids)

    def ids_at(self, rows):
        return [self.ids[row] for row in rows]

    def rows_of(self, ids):
        return np.flatnonzero([item in ids for item in self.ids])

    def positions(self, ids):
        return np.array([self.ids.index(item) if item in self.ids else -1 for item in ids], np.int64)

    def categories_of(self, item):
        return [genre for genre in GENRES if item.startswith(genre)]

    def rows_in(self, categories):
        return np.flatnonzero([item.startswith(tuple(categories)) for item in self.ids])

    def rating_counts(self, rows):
        return np.zeros_like(rows)


@pytest.fixture(scope="module")
def ratings():
    plain = ratings_from(genre_fans())
    return plain.with_categories(
        {item: Shop(plain.vocabulary).categories_of(item) for item in plain.vocabulary.ids}
    )


@pytest.fixture(scope="module", params=["dm", "dm-continuous"])
def model(request, ratings):
    return fitted(ratings, TrainingOptions(request.param))


def all_scores(model, profile, shop):
    """The weighted sum of every feature, for every row of the catalogue."""
    query, rows = model.scoring(profile, shop).query, np.arange(len(model.items))
    total, weights = np.zeros(len(shop.ids)), model.ranker.weights
    for scorer in model.ranker.scorers.values():
        for feature, values in zip(scorer.provides, features_of(scorer, query, rows[None]), strict=True):
            total[rows] += weights[feature.name][0] * np.ravel(values)
        for name, values in scorer.of_new_items(query, shop.new_rows).items():
            total[shop.new_rows] += weights[name][0] * values
    return total


def cases(model, count):
    """With any weights, and without embeddings, by which tastes would trade places."""
    random, shop = np.random.default_rng(0), Shop(model.items)
    for fan in genre_fans(count, seed=2):
        rated = dict(list(fan.items())[: random.integers(12)])
        profile = Profile(rated) if random.random() < 0.5 else Profile(answers=rated | {"crime06": None})
        weights = {each.name: [random.uniform(-0.5, 2)] * len(SOURCES) for each in model.ranker.features}
        weights["live_count"] = [0] * len(SOURCES)  # it counts only before the first version
        eligible = random.random(len(shop.ids)) < random.choice([0.1, 1])
        wanted = Page(eligible, int(random.integers(1, 40)), catalog=shop)
        yield replace(model, ranker=replace(model.ranker, weights=weights, embeddings=None)), profile, wanted


def listed(model, profile, wanted, **changes):
    """The rows, and the logs of their scores."""
    found = model.recommend(profile, replace(wanted, **changes))
    return np.array([wanted.catalog.ids.index(item) for item in found.items], int), np.log(found.scores)


def left_for(profile, wanted):
    return wanted.eligible & ~np.isin(wanted.catalog.ids, list(profile.known))


@pytest.mark.parametrize("size", [16, SHORTLIST])
def test_the_shortlist_and_then_the_rest_come_as_by_scoring_everything(model, monkeypatch, size):
    shorten(monkeypatch, size, 1000)
    for own, profile, wanted in cases(model, 30):
        truth, left = all_scores(own, profile, wanted.catalog), left_for(profile, wanted)
        rows, logs = listed(own, profile, wanted, n=1000)
        assert sorted(rows) == np.flatnonzero(left).tolist()
        head, tail = np.split(rows, [min(size, left[: len(model.items)].sum())])
        assert sorted(head) == sorted(own.scoring(profile, wanted.catalog).candidates(left))
        np.testing.assert_allclose(logs[: len(head)] - logs[0], truth[head] - truth[head[0]], atol=3e-4)
        assert (np.diff(logs) <= 0).all()
        for part in (tail[tail < len(model.items)], tail[tail >= len(model.items)]):
            assert (np.diff(truth[part]) < 3e-4).all()
        assert listed(own, profile, wanted, offset=3)[0].tolist() == rows[3 : 3 + wanted.n].tolist()


def test_beyond_the_first_tier_popularity_decides_and_pages_agree(model, monkeypatch):
    shorten(monkeypatch, 16, 16)
    for own, profile, wanted in cases(model, 10):
        rows, logs = listed(own, profile, wanted, n=1000)
        assert sorted(rows) == np.flatnonzero(left_for(profile, wanted)).tolist()
        assert (np.diff(logs) <= 0).all()
        assert (np.diff(model.people[rows[rows < len(model.items)][32:]]) <= 0).all()
        pages = [
            listed(own, profile, wanted, offset=each) for each in range(0, len(rows) + wanted.n, wanted.n)
        ]
        assert np.concatenate([each for each, _ in pages]).tolist() == rows.tolist()


def test_a_filter_changes_all_scores_by_one_factor(model):
    """Or items that tie would not come by id, and a filter would change their order."""
    whole = model.recommend(FAN, page(model, 1000))
    for size in (2, 3, 7):
        for start in range(0, 40, size):
            items, scores = whole.items[start : start + size], whole.scores[start : start + size]
            found = model.recommend(FAN, Page(np.isin(model.items.ids, items), size))
            assert found.items == items
            np.testing.assert_allclose(
                np.divide(found.scores, scores), found.scores[0] / scores[0], rtol=1e-9
            )


def test_rules_apply_before_the_page(model):
    plain, pinned = model.recommend(FAN, page(model, 6)).items, Rules(pins={0: model.items.find("flop0")})
    assert model.recommend(FAN, page(model, 2, offset=4, rules=pinned)).items == plain[3:5]


def test_a_version_needs_no_rating_model(model):
    scorers = {name: scorer for name, scorer in model.ranker.scorers.items() if name != "rating"}
    ranker = replace(model.ranker, scorers=scorers)
    plain = storage.from_bytes(storage.to_bytes(replace(model, ranker=ranker, scale=None)))
    warm_up(plain)
    found = plain.recommend(Profile({"space00": 1}), page(model, 3))
    assert (sorted(found.items), found.ratings) == (["space01", "space02", "space03"], [None] * 3)
    assert plain.similar(["space00"], page(model, 3)) == model.similar(["space00"], page(model, 3))
    assert plain.questions(FAN, page(model, 3), "bayesian") == model.questions(FAN, page(model, 3), "popular")
    with pytest.raises(ModelError, match="no rating model"):
        plain.predict(FAN, ["space02"])


@dataclass(frozen=True, eq=False)
class LikeShare(Scorer):
    name = "like_share"
    provides = (Feature("like_share"),)

    liked: Floats

    @classmethod
    def fit(cls, data, progress):
        return cls(data.feedback.likes_per_item / (data.feedback.per_item + 5))

    def features(self, query, items):
        return [self.liked[items]]


def test_a_further_scorer_is_fitted_and_stored_and_leaves_older_versions_alone(model, ratings):
    older, before = storage.to_bytes(model), model.recommend(FAN, page(model, 20))
    SCORERS.insert(0, LikeShare)
    try:
        stored = storage.to_bytes(trained(ratings, TrainingOptions(restarts=1)))
        newer = storage.from_bytes(stored)
        assert storage.from_bytes(older).recommend(FAN, page(model, 20)) == before
    finally:
        SCORERS.remove(LikeShare)
    assert newer.record["blend"]["like_share"] == round(newer.ranker.weights["like_share"][RATINGS], 6) > 0.1
    without = replace(
        newer, ranker=replace(newer.ranker, weights=newer.ranker.weights | {"like_share": [0] * len(SOURCES)})
    )
    assert without.recommend(FAN, page(model, 5)).scores != newer.recommend(FAN, page(model, 5)).scores
    with pytest.raises(DamagedModel, match="no scorer 'like_share'"):
        storage.from_bytes(stored)


@dataclass(frozen=True, eq=False)
class OnlyInTrials(LikeShare):
    steps: list[int]
    largest: float

    @classmethod
    def fit(cls, data, progress):
        liked = LikeShare.fit(data, progress).liked
        return cls(liked, [1, 2], liked.max().astype(np.float32)) if data.is_trial else None


def test_a_scorer_that_only_the_trial_found_is_kept_with_its_plain_fields(ratings):
    SCORERS.insert(0, OnlyInTrials)
    try:
        version = trained(ratings, TrainingOptions(restarts=1))
        stored = storage.from_bytes(storage.to_bytes(version))
    finally:
        SCORERS.remove(OnlyInTrials)
    scorer = stored.ranker.scorers["like_share"]
    assert (scorer.steps, scorer.largest) == ([1, 2], pytest.approx(scorer.liked.max()))
    assert stored.recommend(FAN, page(stored, 5)) == version.recommend(FAN, page(version, 5))


def test_a_page_of_any_length_takes_memory_only_for_the_candidates(model):
    assert len(model.recommend(FAN, page(model, 10**12)).items) == len(model.items) - len(FAN.ratings)
