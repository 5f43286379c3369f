"""What holds for every model that can be served."""

import numpy as np
import pytest

from models.compute import threads
from models.compute.errors import ModelError
from models.data.dataset import Dataset
from models.data.options import MODEL_NAMES, TrainingOptions
from models.data.profile import Profile
from models.data.scale import Scale
from models.ranking.onboarding import STRATEGIES
from models.training.trainer import train
from models.version.pages import Page
from models.version.storage import to_bytes
from models.version.warm_up import warm_up
from tests.models.planted import STARS, World, random_ratings, ratings_from
from tests.models.support import page, rating_version, trained


@pytest.fixture(scope="module", params=MODEL_NAMES)
def options(request):
    return TrainingOptions(request.param, restarts=2)


@pytest.fixture(scope="module")
def model(options):
    return rating_version(World().ratings(), options)


def test_planted_distributions_are_recovered(model):
    world = World(seed=1)
    for taste, style in np.ndindex(2, 2):
        predicted = model.predict(Profile(world.user(taste, style, 60)), world.ids).probabilities
        distance = np.abs(predicted - world.truth(taste, style)).sum(axis=1).mean() / 2
        # Knowing nothing of the user is at a distance of 0.5.
        assert distance < 0.16


def test_harsh_and_generous_users_of_one_taste_agree_on_the_order(model):
    world = World(seed=2)
    harsh, generous = (
        model.predict(Profile(world.user(0, style, 20)), world.ids).mean
        for style in (world.HARSH, world.GENEROUS)
    )
    for means in (harsh, generous):
        assert world.kinds[np.argsort(means)].tolist() == sorted(world.kinds)
    assert (generous - harsh).min() > 0.8


def test_the_order_of_ratings_is_immaterial(model):
    world = World(seed=3)
    rated = world.user(0, 0, 12)
    forward, backward = (
        model.predict(Profile(dict(order(rated.items()))), world.ids) for order in (list, reversed)
    )
    assert np.array_equal(forward.probabilities, backward.probabilities)


def test_unknown_items_use_the_prior_and_say_so(model):
    profile = Profile({"new": 1, "item0000": 5})
    predictions = model.predict(profile, ["other", "item0001"])
    assert predictions.known.tolist() == [False, True]
    assert model.unknown_items(profile) == ["new"]
    without = model.predict(Profile({"item0000": 5}), ["other", "item0001"]).mean[1]
    if model.record["model"] == "dm-paper":
        assert predictions.mean[1] == without
    else:
        assert predictions.mean[1] < without


def test_the_summaries_describe_the_distribution(model):
    predictions = model.predict(Profile({"item0000": 5}), ["item0002"])
    (shares,), (median,) = predictions.probabilities, predictions.median
    assert predictions.mean[0] == pytest.approx(shares @ STARS.values)
    assert predictions.std[0] ** 2 == pytest.approx(shares @ STARS.values**2 - predictions.mean[0] ** 2)
    assert shares[STARS.values < median].sum() < 0.5 <= shares[STARS.values <= median].sum()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_questions_are_eligible_and_new(model, strategy):
    eligible = np.arange(60) < 6
    profile = Profile({"item0000": 5}, {"item0001": None, "gone": None})
    asked = model.questions(profile, Page(eligible), strategy)
    assert sorted(asked.items) == ["item0002", "item0003", "item0004", "item0005"]
    assert eligible.sum() == 6
    assert model.questions(profile, Page(np.zeros(60, dtype=bool), 1), strategy).items == []


def test_the_criterion_asks_about_taste_once_style_is_clear(model):
    world = World()
    everyone_agrees = {world.ids[x]: 4 for x in range(1, 30, 3)}
    asked = model.questions(Profile(everyone_agrees), page(model, 5), "bayesian-plain")
    assert 1 not in world.kinds[model.items.positions(asked.items)]


def test_a_seed_gives_one_model_on_any_number_of_cores(options, monkeypatch):
    ratings = random_ratings(0)
    first = trained(ratings, options)
    monkeypatch.setattr(threads, "core_count", lambda: 1)
    assert to_bytes(trained(ratings, options)) == to_bytes(first)
    other = trained(ratings, TrainingOptions(options.model, seed=1, restarts=2))
    assert other.record["history"] != first.record["history"]


def test_progress_rises_to_one_and_can_end_the_work(options):
    seen, data = [], Dataset.of_ratings(random_ratings(0))
    train(data, options, seen.append)
    assert seen == sorted(seen)
    assert seen[0] < 0.2
    assert seen[-1] == 1
    with pytest.raises(ZeroDivisionError):
        train(data, options, lambda done: 1 / 0)


@pytest.mark.parametrize(
    "scale",
    [Scale(0.5, 5, 0.5), Scale(0, 10, 1), Scale(0, 1, 1), Scale(-1, 1, 2), Scale(-10, 10, None)],
    ids=str,
)
def test_any_scale_tells_good_from_bad(options, scale):
    users = [{"good": scale.max, "bad": scale.min, f"other{y % 5}": scale.values[y % 2]} for y in range(60)]
    predictions = trained(ratings_from(users, scale), options).predict(Profile(), ["good", "bad"])
    assert predictions.probabilities.shape == (2, len(scale.values))
    assert predictions.median.tolist() == [scale.max, scale.min]


@pytest.mark.parametrize(
    "users",
    [[{"a": 4}], [{"a": 4, "b": 5, "c": 3}], [{"a": 3}, {"a": 5}, {"a": 4}], [{"a": 4, "b": 4}] * 20],
    ids=["one rating", "one user", "one item", "all equal"],
)
def test_tiny_data_gives_a_sane_model(options, users):
    recommender = trained(ratings_from(users), options)
    warm_up(recommender)
    for profile in (Profile(), Profile({"a": 1})):
        predictions = recommender.predict(profile, ["a", "new"])
        np.testing.assert_allclose(predictions.probabilities.sum(axis=1), 1)
        assert ((predictions.mean >= 1) & (predictions.mean <= 5)).all()
        assert np.isfinite(recommender.questions(profile, page(recommender, 3), "bayesian").scores).all()
    assert recommender.predict(Profile(), ["a"]).mean[0] > 3


def test_options_name_what_is_wrong():
    with pytest.raises(ModelError, match="tastes is 0, but must be from 1 to"):
        TrainingOptions(tastes=0)
    with pytest.raises(ModelError, match="dm-paper"):
        TrainingOptions("svd")
