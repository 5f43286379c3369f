"""Each baseline by name, as a function of the training ratings and a seed."""

from collections.abc import Callable

from models.baselines.bias import Bias
from models.data.ratings import Ratings
from models.interface import Predictor

BASELINES: dict[str, Callable[[Ratings, int], Predictor]] = {
    "bias": lambda ratings, _seed: Bias.fit(ratings),
}
