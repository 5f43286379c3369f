"""A version's report card: held-out users' errors and lists, beside two baselines."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from models.arrays import Floats
from models.data.biases import DAMPING, fit_biases
from models.data.corpus import Corpus
from models.evaluation.blending import Contest, contest, fit_blend
from models.evaluation.holdout import Trial
from models.evaluation.metrics import LIST_LENGTH, ndcg
from models.interface import Predictions
from models.recommender import Recommender
from models.selection.ranking import best


class Report:
    """Collects the trials of every fold. Errors are pooled over ratings, and nDCG averaged over trials."""

    def __init__(self) -> None:
        self._losses: defaultdict[str, list[Floats]] = defaultdict(list)
        self._contests: list[Contest] = []
        self._most_liked: list[float] = []

    def add(self, model: Recommender, trained_on: Corpus, trials: Iterable[Trial]) -> None:
        scale, biases = model.scale, fit_biases(trained_on)
        likes = trained_on.likes_per_item
        everything = np.ones(len(likes), dtype=np.bool_)
        for trial in trials:
            given, user = trial.given, model.portrait(trial.given)
            found = Predictions.of(user.belief.probabilities(trial.items), scale.values, trial.items >= 0)
            offset = (given.values - biases.mean - biases.items[given.items]).sum() / (
                len(given.items) + DAMPING
            )
            by_bias = np.clip(biases.mean + biases.items[trial.items] + offset, scale.min, scale.max)
            chances = found.probabilities[np.arange(len(trial.items)), scale.bins(trial.values)]
            self._losses["rmse"].append((found.mean - trial.values) ** 2)
            self._losses["bias_rmse"].append((by_bias - trial.values) ** 2)
            self._losses["mae"].append(np.abs(found.median - trial.values))
            self._losses["log_loss"].append(-np.log(np.maximum(chances, 1e-12)))

            if len(liked := trial.items[scale.liked(trial.values) & trial.chosen]):
                candidates = model.shortlist(everything, given.items)
                self._contests.append(contest(user, candidates, model.usual_liking, liked))
                most_liked = candidates[best(likes[candidates], LIST_LENGTH)]
                self._most_liked.append(ndcg((most_liked[:, None] == liked).any(axis=1), len(liked)))

    def blend(self) -> Floats:
        return fit_blend(self._contests)

    def metrics(self, blend: Floats) -> dict[str, float]:
        """Empty if nobody was held out."""
        means = {name: float(np.concatenate(losses).mean()) for name, losses in self._losses.items()}
        metrics = {name: mean**0.5 if name.endswith("rmse") else mean for name, mean in means.items()}
        if self._contests:
            metrics["ndcg"] = float(np.mean([each.ndcg(blend) for each in self._contests]))
            metrics["most_liked_ndcg"] = float(np.mean(self._most_liked))
        return metrics
