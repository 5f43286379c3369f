"""Learning to rank: the weights under which held-out users' liked items come first (ListNet's loss)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from models.compute.arrays import Floats, Ints, Mask
from models.ranking.candidates import Candidates
from models.ranking.ranker import Weights
from models.ranking.scoring import top
from models.scorers.base import Feature, UserState

_LEADING = 80  # only the top of a list matters, so only the order there is learned
_PULL_TO_DEFAULT = 2.0


@dataclass(frozen=True)
class Example:
    """One user's leading candidates under the default weights, and which of them they liked."""

    features: dict[str, Floats]
    liked: Mask
    liked_count: int  # also of those that are not among them

    def order(self, weights: Weights) -> Ints:
        return np.argsort(
            -sum(weight * self.features[name] for name, weight in weights.items()), kind="stable"
        )


def example(user: UserState, weights: Weights, candidates: Candidates, liked: Ints) -> Example:
    items = top(user, weights, candidates, _LEADING).items
    features = {
        name: np.broadcast_to(values, len(items))
        for scorer in user.scorers.values()
        for name, values in scorer.score(user, items).items()
    }
    return Example(features, (items[:, None] == liked).any(axis=1), len(liked))


def fit_weights(examples: Sequence[Example], features: Sequence[Feature]) -> dict[str, float]:
    """Maximises the liked items' log-probability under a softmax of the scores, which is concave."""
    names, default = [each.name for each in features], np.array([each.weight for each in features])
    useful = [each for each in examples if each.liked.any()]
    if not useful:
        return dict(zip(names, default.tolist(), strict=True))
    size = max(len(each.liked) for each in useful)
    table = np.zeros((len(useful), len(names), size))
    padding, wanted = np.full((len(useful), size), -1e9), np.zeros((len(useful), size))
    for row, each in enumerate(useful):
        own = slice(len(each.liked))
        table[row, :, own], padding[row, own] = [each.features[name] for name in names], 0
        wanted[row, own] = each.liked / each.liked.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs, drift = log_softmax(weights @ table + padding, axis=1), weights - default
        gradient = np.einsum("ufc,uc->f", table, np.exp(logs) - wanted) + _PULL_TO_DEFAULT * drift
        return float(_PULL_TO_DEFAULT / 2 * drift @ drift - (wanted * logs).sum()), gradient

    found = minimize(loss, default, jac=True, method="L-BFGS-B", bounds=[each.bounds for each in features])
    return dict(zip(names, found.x.tolist(), strict=True))
