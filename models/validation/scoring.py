"""A version's metrics on held-out users: rating errors and nDCG, each beside a baseline's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats
from models.compute.tilt import tilted
from models.compute.top import best
from models.data.biases import DAMPING, fit_biases
from models.data.corpus import Corpus
from models.data.scale import Scale
from models.ranking.candidates import tiers
from models.ranking.learning import Example, example, fit_weights
from models.ratings.anchored import Anchored, AnchoredPosterior, Pull
from models.ratings.model import Predictions
from models.scorers.base import Feature
from models.scorers.rating import RatingScorer
from models.training.folds import Trial
from models.training.ndcg import LIST_LENGTH, ndcg
from models.training.pull import choose_pull
from models.version.recommender import Recommender
from models.version.record import Metrics

_HALVES = (0, 1)


class _Predicted(NamedTuple):
    """A trial's hidden ratings, and what was predicted of them before any pull."""

    user: int  # among those of all folds
    scale: Scale
    values: Floats
    probabilities: Floats
    gaps: Floats
    by_bias: Floats

    def losses(self, pull: Pull) -> Floats:
        """The squared error, the bias model's, the absolute error and the log loss, as [loss, rating]."""
        scale, values, probabilities = self.scale, self.values, self.probabilities
        if any(pull):
            probabilities = tilted(probabilities, scale.values, np.dot(pull, self.gaps))
        found = Predictions.of(probabilities, scale.values, np.ones(len(values), np.bool_))
        chances = np.maximum(probabilities[np.arange(len(values)), scale.bins(values)], 1e-12)
        squares = (found.mean - values) ** 2, (self.by_bias - values) ** 2
        return np.array([*squares, np.abs(found.median - values), -np.log(chances)])


class Validation:
    """Collects the trials of every fold. Errors are pooled over ratings, and nDCG averaged over trials."""

    def __init__(self) -> None:
        self._predicted: list[_Predicted] = []
        self._examples: tuple[list[Example], ...] = tuple([] for _ in _HALVES)  # no user is in both
        self._most_liked: list[float] = []

    def add(self, model: Recommender, trained_on: Corpus, trials: Iterable[Trial]) -> None:
        scale, biases = trained_on.scale, fit_biases(trained_on)
        likes = trained_on.likes_per_item
        everything = np.ones(len(likes), dtype=np.bool_)
        first_user = self._predicted[-1].user + 1 if self._predicted else 0
        for trial in trials:
            given, user = trial.given, model.user(trial.given)
            scorer = user.scorer(RatingScorer)
            probabilities = scorer.distributions(user, trial.items)
            gaps: Floats = np.zeros((2, len(trial.items)))
            if isinstance(posterior := user.prepared(scorer), AnchoredPosterior):
                gaps = posterior.gaps(trial.items, probabilities)
            offset = (given.values - biases.mean - biases.items[given.items]).sum() / (
                len(given.items) + DAMPING
            )
            by_bias = np.clip(biases.mean + biases.items[trial.items] + offset, scale.min, scale.max)
            self._predicted.append(
                _Predicted(first_user + trial.user, scale, trial.values, probabilities, gaps, by_bias)
            )

            if len(liked := trial.items[scale.liked(trial.values) & trial.chosen]):
                candidates = next(tiers(user, everything, given.items))
                weights = model.ranker.weights_for(given)
                self._examples[trial.user % 2].append(example(user, weights, candidates, liked))
                most_liked = candidates.trained[best(likes[candidates.trained], LIST_LENGTH)]
                self._most_liked.append(ndcg((most_liked[:, None] == liked).any(axis=1), len(liked)))

    def pulled(self, model: Recommender) -> Recommender:
        """Return the model with the pull toward the bias model that the trials called for."""
        scorer = model.scorers[RatingScorer.name]
        if not (isinstance(scorer, RatingScorer) and isinstance(scorer.model, Anchored)):
            return model
        scorer = replace(scorer, model=replace(scorer.model, pull=self._pull))
        return replace(model, scorers={**model.scorers, scorer.name: scorer})

    @cached_property
    def _pull(self) -> Pull:
        if not any(each.gaps.any() for each in self._predicted):
            return Pull()
        return choose_pull(
            np.concatenate(
                [each.probabilities @ each.scale.values - each.values for each in self._predicted]
            ),
            np.hstack([each.gaps for each in self._predicted]),
            np.concatenate([np.full(len(each.values), each.user) for each in self._predicted]),
        )

    def weights(self, features: Sequence[Feature]) -> dict[str, float]:
        """Fit the ranker's weights on all the held-out users."""
        return fit_weights([each for half in self._examples for each in half], features)

    def metrics(self, features: Sequence[Feature]) -> Metrics:
        """Return the metrics, which are empty if nobody was held out.

        nDCG is cross-validated: each half of the users is ranked with weights fitted on the other half.
        """
        if not self._predicted:
            return {}
        losses = np.hstack([each.losses(self._pull) for each in self._predicted])
        squared, bias_squared, absolute, log = losses.mean(axis=1).tolist()
        # With a full pull the two are one model, and must not differ by rounding.
        rmse, bias_rmse = (float(f"{each**0.5:.7g}") for each in (squared, bias_squared))
        metrics = Metrics(rmse=rmse, bias_rmse=bias_rmse, mae=absolute, log_loss=log)
        scores = []
        for half in _HALVES:
            weights = fit_weights(self._examples[1 - half], features)
            scores += [
                ndcg(each.liked[each.order(weights)], each.liked_count) for each in self._examples[half]
            ]
        if scores:
            metrics |= {"ndcg": float(np.mean(scores)), "most_liked_ndcg": float(np.mean(self._most_liked))}
        return metrics
