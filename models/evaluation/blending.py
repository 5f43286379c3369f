"""Choosing a list's blend: the weights under which held-out users' liked items rank highest."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from models.arrays import Floats, Ints, Mask
from models.evaluation.metrics import ndcg
from models.portrait import Portrait
from models.selection import lists
from models.selection.ranking import best

_CONTENDERS = 100  # only the top of a list matters, so only the order there is learned
_PULL_TO_DEFAULT = 2.0
# Whatever the data says, a list stays personal, well liked and well known.
_BOUNDS = ((0.1, 2.0), (0.5, 3.0), (-0.3, 0.6), (0.5, 6.0), (0.2, 3.0), (0.3, 3.0))


@dataclass(frozen=True)
class Contest:
    """One user's best candidates under the default blend."""

    signs: Floats  # [sign, contender]
    aversion: Floats
    liked: Mask
    liked_count: int

    def ndcg(self, blend: Floats) -> float:
        order = np.argsort(-(blend @ self.signs + self.aversion), kind="stable")
        return ndcg(self.liked[order], self.liked_count)


def contest(user: Portrait, candidates: Ints, usual_liking: Floats, liked: Ints) -> Contest:
    judge = lists.Judge(user, lists.DEFAULT_BLEND)
    items = judge.contenders(candidates, usual_liking)
    items = items[best(judge.log_scores(items), _CONTENDERS)]
    return Contest(*judge.signs(items), (items[:, None] == liked).any(axis=1), len(liked))


def fit_blend(contests: list[Contest]) -> Floats:
    """Maximises the liked items' log-probability under a softmax of the scores, which is concave."""
    telling = [each for each in contests if each.liked.any()]
    if not telling:
        return lists.DEFAULT_BLEND
    size = max(len(each.liked) for each in telling)
    signs = np.zeros((len(telling), len(lists.SIGNS), size))
    offsets, wanted = np.full((len(telling), size), -1e9), np.zeros((len(telling), size))
    for row, each in enumerate(telling):
        own = slice(len(each.liked))
        signs[row, :, own], offsets[row, own] = each.signs, each.aversion
        wanted[row, own] = each.liked / each.liked.sum()

    def loss(blend: Floats) -> tuple[float, Floats]:
        logs, drift = log_softmax(blend @ signs + offsets, axis=1), blend - lists.DEFAULT_BLEND
        gradient = np.einsum("usc,uc->s", signs, np.exp(logs) - wanted) + _PULL_TO_DEFAULT * drift
        return float(_PULL_TO_DEFAULT / 2 * drift @ drift - (wanted * logs).sum()), gradient

    blend: Floats = minimize(loss, lists.DEFAULT_BLEND, jac=True, method="L-BFGS-B", bounds=_BOUNDS).x
    return blend
