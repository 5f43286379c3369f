import numpy as np
import pytest

from models.insights import describe
from models.options import TrainingOptions
from models.training import train
from tests.models.planted import STARS, World, ratings_from


@pytest.mark.parametrize("kind", ["dm", "dm-continuous"])
def test_planted_tastes_and_styles_show(kind):
    world = World()
    model = train(world.ratings(), TrainingOptions(kind, restarts=2))
    found = describe(model)
    kinds = [set(world.kinds[model.items.positions(taste.likes)]) for taste in found.tastes]
    assert {0} in kinds
    assert {2} in kinds
    means = [np.dot(style.probabilities, STARS.values) for style in found.styles]
    assert min(means) < 2.6 < 3.4 < max(means)
    assert describe(train(ratings_from([{"a": 4}]), TrainingOptions(kind))).styles
