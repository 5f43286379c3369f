"""One interface over served and baseline models, through which the protocols predict, list and ask.

docs/how-it-works/papers.md says where the baselines' settings come from.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias, cast

import numpy as np

from models.compute.arrays import Mask, Progress
from models.compute.errors import ModelError
from models.compute.top import best
from models.data.dataset import Dataset
from models.data.history import History
from models.data.options import MODEL_NAMES, ModelName, TrainingOptions
from models.data.profile import Profile
from models.data.ratings import Ratings
from models.evaluation.baselines import BASELINE_NAMES
from models.evaluation.baselines.bias import Bias, MostLiked
from models.evaluation.baselines.criteria import criterion_for
from models.evaluation.baselines.gaussian import fit_gaussian
from models.evaluation.baselines.mixture import fit_aspects, fit_clusters, fit_flexible
from models.evaluation.baselines.neighbours import Diagnosis, Neighbours
from models.evaluation.baselines.preference import fit_preferences
from models.ranking.onboarding import STRATEGIES
from models.ratings.model import Estimate, Predictor
from models.training.measuring import LIST_LENGTH
from models.training.trainer import train
from models.version.pages import Page
from models.version.recommender import Recommender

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
MOST_LIKED = "most-liked"
ALL_MODELS = (*MODEL_NAMES, *BASELINE_NAMES, MOST_LIKED)
ALL_STRATEGIES = (*STRATEGIES, "model-entropy", "prediction-entropy", "helf")

Asker: TypeAlias = Callable[[Profile, Mask], str]  # the next question, from the eligible items


@dataclass(frozen=True, eq=False)
class System:
    name: str
    trained_on: Ratings
    model: Predictor
    served: Recommender | None
    fit_seconds: float

    @classmethod
    def fit(cls, name: str, ratings: Ratings, seed: int, progress: Progress) -> Self:
        started, served = time.perf_counter(), None
        model: Predictor
        if name in MODEL_NAMES:
            served = train(
                Dataset.of_ratings(ratings), TrainingOptions(cast(ModelName, name), seed), progress
            ).version
            model = served.rating_model
        else:
            model = MostLiked.fit(ratings) if name == MOST_LIKED else BASELINES[name](ratings, seed)
        progress(1)
        return cls(name, ratings, model, served, time.perf_counter() - started)

    def estimate(
        self,
        profile: Profile,
        item_ids: Sequence[str],
        categories: Mapping[str, Collection[str]] | None = None,
    ) -> Estimate:
        """Predict the items' ratings. A served model predicts a new item from its categories."""
        if self.served is not None and categories:
            found = self.served.predict(profile, item_ids, lambda item: categories.get(item, ()))
            return Estimate.of(found.probabilities, self.served.rating_model.scale, found.known)
        return self.model.fold_in(self._history(profile)).estimate(
            self.trained_on.vocabulary.positions(item_ids)
        )

    def recommend(self, profile: Profile, eligible: Mask) -> list[str]:
        if self.served is not None:
            return self.served.recommend(profile, Page(eligible, LIST_LENGTH)).items
        history = self._history(profile)
        items = np.setdiff1d(np.flatnonzero(eligible), history.items, assume_unique=True)
        if not len(items):
            return []
        order = self.model.fold_in(history).estimate(items).order
        return self.trained_on.vocabulary.at(items[best(order, LIST_LENGTH)])

    def askers(self, strategies: Sequence[str], seed: int) -> dict[str, Asker]:
        """Return an asker for each strategy that this model supports. Raise if it supports none."""
        askers = {name: asker for name in strategies if (asker := self._asker(name, seed))}
        if not askers:
            possible = [name for name in ALL_STRATEGIES if self._asker(name, seed)]
            raise ModelError(
                f"{self.name} cannot ask by {', '.join(strategies)}. It can by {', '.join(possible)}."
            )
        return askers

    def _asker(self, strategy: str, seed: int) -> Asker | None:
        ids, served = self.trained_on.vocabulary.ids, self.served
        if strategy == "random":  # the served strategy takes no seed
            random = np.random.default_rng([seed, 1])
            return lambda _profile, eligible: ids[int(random.choice(np.flatnonzero(eligible)))]
        if served is not None and strategy in STRATEGIES:
            return lambda profile, eligible: served.questions(profile, Page(eligible, 1), strategy).items[0]
        if strategy in ("bayesian", "prediction-error"):
            return None
        if (criterion := criterion_for(strategy, self.model, self.trained_on)) is None:
            return None

        def ask(profile: Profile, eligible: Mask) -> str:
            items = np.flatnonzero(eligible)
            return ids[int(items[criterion(self._history(profile), items).argmax()])]

        return ask

    def _history(self, profile: Profile) -> History:
        return History.of(profile, self.trained_on.vocabulary)
