"""Each baseline by name, as a function of the training ratings and a seed.

docs/how-it-works/papers.md says where the settings come from.
"""

from collections.abc import Callable
from functools import partial

from models.data.ratings import Ratings
from models.evaluation.baselines.bias import Bias
from models.evaluation.baselines.gaussian import fit_gaussian
from models.evaluation.baselines.mixture import fit_aspects, fit_clusters, fit_flexible
from models.evaluation.baselines.neighbours import Diagnosis, Neighbours
from models.evaluation.baselines.preference import fit_preferences
from models.ratings.model import Predictor

BASELINES: dict[str, Callable[[Ratings, int], Predictor]] = {
    "dm-baseline": partial(fit_flexible, user_classes=3, item_classes=5, smoothing=0.3, user_prior=0.3),
    "mp": partial(fit_preferences, user_classes=3, item_classes=5, smoothing=12.0, user_prior=3.0),
    "bc": partial(fit_clusters, classes=20, smoothing=10.0),
    "am": partial(fit_aspects, per_item=False, classes=20, smoothing=3.0, user_prior=10.0),
    "am-item": partial(fit_aspects, per_item=True, classes=3, smoothing=0.3, user_prior=3.0),
    "am-gaussian": partial(fit_gaussian, classes=5, smoothing=10.0, damping=3.0),
    "fmm": partial(fit_flexible, user_classes=5, item_classes=20, smoothing=1.0, user_prior=1.0),
    "pd": lambda ratings, _seed: Diagnosis(ratings),
    "pcc": lambda ratings, _seed: Neighbours(ratings, cosine=False),
    "vs": lambda ratings, _seed: Neighbours(ratings, cosine=True),
    "bias": lambda ratings, _seed: Bias.fit(ratings),
}
