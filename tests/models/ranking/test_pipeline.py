"""The pipeline against brute force, and with scorers added or taken away."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from models.compute.arrays import Floats, no_progress
from models.compute.errors import DamagedModel, ModelError
from models.data.history import History
from models.data.catalog import NOTHING_LIVE
from models.data.profile import Profile
from models.ranking import candidates, scoring
from models.ranking.pipeline import page
from models.data.options import TrainingOptions
from models.scorers.base import CorpusScorer, Feature
from models.scorers.registry import SCORERS
from models.training.trainer import fit_parts, train
from models.version import storage
from tests.models.planted import GENRES, genre_fans, ratings_from

FAN = Profile({"space00": 5, "space04": 5, "crime01": 1})


class Shop:
    """A version's items, and new ones of every genre."""

    news = NOTHING_LIVE

    def __init__(self, items, new=90):
        self.ids = [*items.ids, *(f"{GENRES[n % 3]}-new{n:02}" for n in range(new))]
        self.new_rows = np.arange(len(items), len(self.ids))

    def ids_at(self, rows):
        return [self.ids[row] for row in rows]

    def rows_of(self, ids):
        return np.flatnonzero([item in ids for item in self.ids])

    def categories_of(self, item):
        return [genre for genre in GENRES if item.startswith(genre)]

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
    return fit_parts(ratings, [(TrainingOptions(request.param), 1.0)], no_progress, most_restarts=2)


@pytest.fixture
def everything(ratings):
    return np.ones(ratings.item_count, dtype=bool)


def all_scores(user, weights):
    trained, new = np.arange(len(user.catalog.ids) - len(user.catalog.new_rows)), user.catalog.new_rows
    total = np.zeros(len(user.catalog.ids))
    for scorer in user.scorers.values():
        for rows, features in ((trained, scorer.score(user, trained)), (new, scorer.score_new(user, new))):
            total[rows] += sum(weights.get(name, 0) * values for name, values in features.items())
    return total


def cases(model, count):
    random, shop = np.random.default_rng(0), Shop(model.items)
    for fan in genre_fans(count, seed=2):
        rated = dict(list(fan.items())[: random.integers(12)])
        profile = Profile(rated) if random.random() < 0.5 else Profile(answers=rated | {"crime06": None})
        weights = {each.name: random.uniform(-0.5, 2) for each in model.features}
        eligible = random.random(len(shop.ids)) < random.choice([0.1, 1])
        yield (
            model.user(History.of(profile, model.items), shop),
            weights,
            eligible,
            int(random.integers(1, 40)),
        )


@pytest.mark.parametrize("spare", [0, scoring._SPARE])
def test_a_page_is_that_of_scoring_everything(model, monkeypatch, spare):
    monkeypatch.setattr(scoring, "_SPARE", spare)
    for user, weights, eligible, n in cases(model, 60):
        truth, left = all_scores(user, weights), eligible.copy()
        left[user.history.items] = False
        found = page(user, weights, eligible, user.history.items, n, offset=3)
        assert left[found.items].all()
        np.testing.assert_allclose(found.scores, truth[found.items], atol=1e-4)
        np.testing.assert_allclose(found.scores, -np.sort(-truth[left])[3 : 3 + n], atol=1e-4)


def test_no_feature_exceeds_its_bound(model):
    trained = np.arange(len(model.items))
    for user, *_ in cases(model, 30):
        for scorer in model.scorers.values():
            for rows, score, bound in (
                (trained, scorer.score, scorer.bound),
                (user.catalog.new_rows, scorer.score_new, scorer.bound_new),
            ):
                for name, most in (bound(user, rows) or {}).items():
                    assert (score(user, rows)[name] <= most + 1e-5).all(), name


def test_beyond_the_first_tier_scores_are_real_and_pages_agree(model, monkeypatch):
    monkeypatch.setattr(candidates, "TIER_SIZE", 16)
    for user, weights, eligible, n in cases(model, 10):
        rated = user.history.items
        whole = page(user, weights, eligible, rated, 1000)
        assert sorted(whole.items) == sorted(set(np.flatnonzero(eligible)) - set(rated))
        np.testing.assert_allclose(whole.scores, all_scores(user, weights)[whole.items], atol=1e-4)
        pages = [
            page(user, weights, eligible, rated, n, offset) for offset in range(0, len(whole.items) + n, n)
        ]
        assert scoring.joined(*pages).items.tolist() == whole.items.tolist()


def test_a_score_does_not_depend_on_the_other_candidates(model, everything):
    """Or items that tie would not come by id, and a filter would change their order."""
    whole = model.recommend(FAN, everything, 1000)
    for size in (1, 3, 7):
        for start in range(0, 40, size):
            some = np.isin(model.items.ids, whole.items[start : start + size])
            assert model.recommend(FAN, some, size).scores == whole.scores[start : start + size]


def test_rules_apply_before_the_page(model, everything):
    user, weights = model.user(History.of(FAN, model.items)), model.ranker.weights
    plain = page(user, weights, everything, user.history.items, 6)
    turned = page(user, weights, everything, user.history.items, 2, 4, [lambda each: each.part(np.s_[::-1])])
    assert turned.items.tolist() == plain.items[1::-1].tolist()


def test_a_version_needs_no_rating_model(model, everything):
    scorers = {name: scorer for name, scorer in model.scorers.items() if name != "rating"}
    plain = storage.from_bytes(storage.to_bytes(replace(model, scorers=scorers, scale=None)))
    plain.warm_up()
    found = plain.recommend(Profile({"space00": 1}), everything, 3)
    assert (sorted(found.items), found.ratings) == (["space01", "space02", "space03"], [None] * 3)
    assert plain.similar(["space00"], everything, 3) == model.similar(["space00"], everything, 3)
    assert plain.questions(FAN, everything, 3, "bayesian") == model.questions(FAN, everything, 3, "popular")
    with pytest.raises(ModelError, match="no rating model"):
        plain.predict(FAN, ["space02"])


@dataclass(frozen=True, eq=False)
class LikeShare(CorpusScorer):
    name = "like_share"
    features = (Feature("like_share"),)

    shares: Floats

    @classmethod
    def fit(cls, data, progress):
        return cls(data.chosen.likes_per_item / (data.chosen.per_item + 5))

    def score(self, user, items):
        return {"like_share": self.shares[items]}


def test_a_further_scorer_is_fitted_and_stored_and_leaves_older_versions_alone(model, ratings, everything):
    older, before = storage.to_bytes(model), model.recommend(FAN, everything, 20)
    SCORERS.insert(0, LikeShare)
    try:
        stored = storage.to_bytes(train(ratings, TrainingOptions(restarts=1)))
        newer = storage.from_bytes(stored)
        assert storage.from_bytes(older).recommend(FAN, everything, 20) == before
    finally:
        SCORERS.remove(LikeShare)
    assert newer.record["blend"]["like_share"] == newer.ranker.weights["like_share"] > 0.1
    without = replace(newer, ranker=replace(newer.ranker, weights=newer.ranker.weights | {"like_share": 0}))
    assert without.recommend(FAN, everything, 5).scores != newer.recommend(FAN, everything, 5).scores
    with pytest.raises(DamagedModel, match="no scorer 'like_share'"):
        storage.from_bytes(stored)


def test_a_history_has_the_times_that_are_known(model):
    history = History.of(Profile(FAN.ratings, times={"space04": 5, "crime01": 9}), model.items)
    assert model.items.at(history.items[history.times.argsort()]) == ["space04", "crime01", "space00"]


def test_a_page_of_any_length_takes_memory_only_for_the_candidates(model, everything):
    assert len(model.recommend(FAN, everything, 10**12).items) == everything.sum() - len(FAN.ratings)
