"""Scoring items for a list: a weighted sum of a few signs that the user would pick and like them."""

import numpy as np

from models.arrays import Floats, Ints
from models.portrait import Portrait

SIGNS = ("knows", "likes", "popularity", "closeness", "affinity", "kinship")
DEFAULT_BLEND = np.array([0.7, 0.8, 0.1, 1.2, 0.8, 0.7])
# A stranger is best served by the chance of both knowing and liking an item.
_STRANGER_BLEND, _ENOUGH_RATINGS = np.array([1.0, 1.0, 0.0, 1.0, 0.5, 0.7]), 5
# Questions are about famous items, so their answers say less for fame than volunteered ratings do.
_ANSWERS_BLEND = np.array([0.9, 1.0, -0.3, 1.0, 0.7, 1.0])
_FLOORS = np.array([[0], [1e-6], [1e-7]], dtype=np.float32)
_AVERSION = 3.0
_MOST_REASONS = 3
_LEAST_REASON_SHARE = 0.5  # of the strongest reason


def signs(user: Portrait, items: Ints) -> Floats:
    """As [sign, item]."""
    table = np.empty((len(SIGNS), len(items)), dtype=np.float32)
    table[0], table[1] = user.knows(items), user.belief.liking(items)
    table[2], table[3] = user.familiarity.audiences.popularity[items], np.maximum(user.closeness[items], 0)
    table[4], table[5] = user.affinity(items), user.kinship(items)
    np.log(np.maximum(table[:3], _FLOORS), out=table[:3])
    return table


def aversion(user: Portrait, items: Ints) -> Floats:
    """Steers away from disliked items' neighbours, the more so the less else the user has said.

    It is outside the blend, so that no choice of weights answers five dislikes with more of the same.
    """
    disliked = np.count_nonzero(user.votes < 0) / max(len(user.votes), 1)
    return np.float32(_AVERSION * disliked**3) * np.minimum(user.closeness[items], 0)


def log_scores(user: Portrait, items: Ints, blend: Floats) -> Floats:
    rated, answered = len(user.evidence.items), np.count_nonzero(user.evidence.prompted)
    shift = (rated - answered) * (blend - _STRANGER_BLEND) + answered * (_ANSWERS_BLEND - _STRANGER_BLEND)
    weights, scores = _STRANGER_BLEND + shift / max(rated, _ENOUGH_RATINGS), aversion(user, items)
    # Not a matrix product, whose rounding depends on an item's place and so would split ties.
    for weight, sign in zip(weights.astype(np.float32), signs(user, items), strict=True):
        scores += weight * sign
    return scores


def reasons(user: Portrait, items: Ints, sources: Ints) -> list[Ints]:
    """For each item, those of `sources` that are nearest to it, nearest first."""
    nearest, strongest = user.familiarity.neighbours.strongest(sources, items, _MOST_REASONS)
    telling = strongest > _LEAST_REASON_SHARE * strongest[:, :1]
    return [row[kept] for row, kept in zip(nearest, telling, strict=True)]
