import numpy as np
import pytest

from models.compute.arrays import no_progress
from models.compute.errors import ModelError
from models.data.history import History
from models.data.options import TrainingOptions
from models.ratings.fitting import fit_recipe
from models.training import auto
from tests.models.planted import World, random_ratings
from tests.models.support import rating_version


def test_the_best_of_those_compared_is_fitted_and_recorded():
    record = rating_version(World().ratings(users=60), TrainingOptions("auto")).record
    errors = [row["rmse"] for row in record["compared"]]
    assert (record["model"], len(errors), errors) == ("auto", 6, sorted(errors))
    assert record["metrics"]["rmse"] == pytest.approx(errors[0])


def test_chosen_sizes_are_kept():
    ratings = World().ratings(users=40)
    options = TrainingOptions("auto", factors=3, item_classes=4, tastes=2)
    _, compared = auto.choose(ratings, options)
    singles = {row["name"] for row in compared if "+" not in row["name"]}
    assert singles == {"dm-continuous (3 factors)", "dm (4 classes, 2 tastes)"}


def test_a_size_of_the_other_kind_is_refused():
    with pytest.raises(ModelError, match="dm has no factors"):
        TrainingOptions("dm", factors=3)


def test_an_average_is_the_weighted_mean_of_its_members():
    ratings, items = random_ratings(0), np.arange(20)
    recipe = [(TrainingOptions("dm-continuous", restarts=2), 0.75), (TrainingOptions(restarts=1), 0.25)]
    given = History.volunteered(items[:3], np.array([1, 5, 3]))

    def probabilities(members):
        model = fit_recipe(ratings, members, no_progress).model
        return model.from_arrays(model.to_arrays(), ratings.scale).fold_in(given).probabilities(items)

    expected = sum(weight * probabilities([(options, 1.0)]) for options, weight in recipe)
    np.testing.assert_allclose(probabilities(recipe), expected, rtol=1e-6)
