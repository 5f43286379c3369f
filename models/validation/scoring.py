"""A version's metrics on held-out users: rating errors and nDCG, each beside a baseline's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from models.arrays import Floats
from models.compute.top import best
from models.data.biases import DAMPING, fit_biases
from models.data.corpus import Corpus
from models.ranking.candidates import tiers
from models.ranking.learning import Example, example, fit_weights
from models.rating_model import Predictions
from models.recommender import Recommender
from models.record import Metrics
from models.scorers.base import Feature
from models.scorers.rating import RatingScorer
from models.validation.holdout import Trial
from models.validation.ndcg import LIST_LENGTH, ndcg

_HALVES = (0, 1)


class Validation:
    """Collects the trials of every fold. Errors are pooled over ratings, and nDCG averaged over trials."""

    def __init__(self) -> None:
        self._losses: defaultdict[str, list[Floats]] = defaultdict(list)
        self._examples: tuple[list[Example], ...] = tuple([] for _ in _HALVES)  # no user is in both
        self._most_liked: list[float] = []

    def add(self, model: Recommender, trained_on: Corpus, trials: Iterable[Trial]) -> None:
        scale, biases = trained_on.scale, fit_biases(trained_on)
        likes = trained_on.likes_per_item
        everything = np.ones(len(likes), dtype=np.bool_)
        for trial in trials:
            given, user = trial.given, model.user(trial.given)
            probabilities = user.scorer(RatingScorer).distributions(user, trial.items)
            found = Predictions.of(probabilities, scale.values, trial.items >= 0)
            offset = (given.values - biases.mean - biases.items[given.items]).sum() / (
                len(given.items) + DAMPING
            )
            by_bias = np.clip(biases.mean + biases.items[trial.items] + offset, scale.min, scale.max)
            chances = found.probabilities[np.arange(len(trial.items)), scale.bins(trial.values)]
            self._losses["squared"].append((found.mean - trial.values) ** 2)
            self._losses["bias_squared"].append((by_bias - trial.values) ** 2)
            self._losses["absolute"].append(np.abs(found.median - trial.values))
            self._losses["log"].append(-np.log(np.maximum(chances, 1e-12)))

            if len(liked := trial.items[scale.liked(trial.values) & trial.chosen]):
                candidates = next(tiers(user, everything, given.items))
                weights = model.ranker.weights_for(given)
                self._examples[trial.user % 2].append(example(user, weights, candidates, liked))
                most_liked = candidates.trained[best(likes[candidates.trained], LIST_LENGTH)]
                self._most_liked.append(ndcg((most_liked[:, None] == liked).any(axis=1), len(liked)))

    def weights(self, features: Sequence[Feature]) -> dict[str, float]:
        """Fit the ranker's weights on all the held-out users."""
        return fit_weights([each for half in self._examples for each in half], features)

    def metrics(self, features: Sequence[Feature]) -> Metrics:
        """Return the metrics, which are empty if nobody was held out.

        nDCG is cross-validated: each half of the users is ranked with weights fitted on the other half.
        """
        if not self._losses:
            return {}
        means = {name: float(np.concatenate(losses).mean()) for name, losses in self._losses.items()}
        metrics = Metrics(
            rmse=means["squared"] ** 0.5,
            bias_rmse=means["bias_squared"] ** 0.5,
            mae=means["absolute"],
            log_loss=means["log"],
        )
        scores = []
        for half in _HALVES:
            weights = fit_weights(self._examples[1 - half], features)
            scores += [
                ndcg(each.liked[each.order(weights)], each.liked_count) for each in self._examples[half]
            ]
        if scores:
            metrics |= {"ndcg": float(np.mean(scores)), "most_liked_ndcg": float(np.mean(self._most_liked))}
        return metrics
