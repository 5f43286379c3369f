from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from models.data.options import TrainingOptions
from models.version.insights import describe
from tests.models.planted import STARS, World, ratings_from
from tests.models.support import rating_version


@pytest.mark.parametrize("kind", ["dm", "dm-continuous"])
def test_planted_tastes_and_styles_show(kind):
    world = World()
    model = rating_version(world.ratings(), TrainingOptions(kind, restarts=2))
    found = describe(model)
    kinds = [set(world.kinds[model.items.positions(taste.likes)]) for taste in found.tastes]
    assert {0} in kinds
    assert {2} in kinds
    means = [np.dot(style.probabilities, STARS.values) for style in found.styles]
    assert min(means) < 2.6 < 3.4 < max(means)
    assert describe(rating_version(ratings_from([{"a": 4}]), TrainingOptions(kind))).styles


@pytest.fixture(scope="module")
def lopsided():
    """Four users in five have the first taste, and all have one style."""
    world = World()
    return world, ratings_from([world.user(int(n % 5 == 0), World.GENEROUS, 30) for n in range(300)])


def share_that_likes(kind, world, model):
    tastes = [taste for taste in describe(model).tastes if taste.likes]
    return sum(t.share for t in tastes if world.kinds[model.items.positions(t.likes)][0] == kind)


def test_look_alikes_are_merged_and_their_shares_added(lopsided):
    world, ratings = lopsided
    model = rating_version(ratings, TrainingOptions("dm", restarts=2))
    tastes = describe(model).tastes
    assert len(tastes) <= 4
    assert all(len({*a.likes} & {*b.likes}) <= 2 for a, b in combinations(tastes, 2))
    assert share_that_likes(0, world, model) == pytest.approx(0.2, abs=0.05)
    assert sum(taste.share for taste in tastes) == pytest.approx(1, abs=0.03)


def test_a_flat_prior_is_never_given_as_shares(lopsided):
    world, ratings = lopsided
    model = rating_version(ratings, TrainingOptions("dm-paper", tastes=2, styles=1))
    unmeasured = describe(
        replace(model, record={name: own for name, own in model.record.items() if name != "shares"})
    )
    assert {each.share for each in unmeasured.styles + unmeasured.tastes} == {None}
    assert share_that_likes(2, world, model) == pytest.approx(0.8, abs=0.05)


def test_a_lone_taste_likes_nothing_more_than_others_do(lopsided):
    assert describe(rating_version(lopsided[1], TrainingOptions("dm", tastes=1, restarts=2))).tastes == []
