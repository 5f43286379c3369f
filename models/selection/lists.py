"""Scoring items for a list: a weighted sum of a few signs that the user would pick and like them."""

import math
from typing import Any

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.compute.products import rows_times
from models.portrait import Portrait
from models.selection.ranking import best, leading

SIGNS = ("knows", "likes", "popularity", "closeness", "affinity", "kinship")
DEFAULT_BLEND = np.array([0.7, 0.8, 0.1, 1.2, 0.8, 0.7])
# A stranger is best served by the chance of both knowing and liking an item.
_STRANGER_BLEND, _ENOUGH_RATINGS = (1.0, 1.0, 0.0, 1.0, 0.5, 0.7), 5
# Questions are about famous items, so their answers say less for fame than volunteered ratings do.
_ANSWERS_BLEND = (0.9, 1.0, -0.3, 1.0, 0.7, 1.0)
# How far a rating speaks for its item's neighbours. Having seen an item at all shows interest in its kind.
_LIKED, _MIDDLING, _DISLIKED = 1.0, 0.5, -0.25
_AVERSION = 3.0
_LEAST_LIKING, _LEAST_POPULARITY = 1e-6, 1e-7
_CONTENDERS, _TOP = 80, 20  # rough scores choose the first, and exact ones the second from among them
_MOST_REASONS = 3
_LEAST_REASON_SHARE = 0.5  # of the strongest reason
_LOG_PER_BIT = math.log(2) / 2**23


class Judge:
    """Scores items for one user under one blend."""

    def __init__(self, user: Portrait, blend: Floats) -> None:
        self._user, familiarity, evidence, scale = user, user.familiarity, user.evidence, user.scale
        self._votes, self._weights, self._bent = _wishes(
            evidence.items,
            evidence.values,
            evidence.prompted,
            scale.least_liked,
            scale.most_disliked,
            familiarity.traits,
            blend,
        )
        # For every item, from −1 to 1: how near it is to what the user liked or disliked.
        self._closeness = familiarity.neighbours.scores(evidence.items, self._votes)

    def signs(self, items: Ints) -> tuple[Floats, Floats]:
        """As [sign, item]; and the aversion, which is outside the blend."""
        table = _signs(self._user.knows(items), self._user.belief.liking(items), *self._likeness(items))
        return table[:-1], self._weights[-1] * table[-1]

    def log_scores(self, items: Ints) -> Floats:
        user = self._user
        return _log_scores(
            self._weights, user.knows(items), user.belief.liking(items), *self._likeness(items)
        )

    def contenders(self, items: Ints, usual_liking: Floats) -> Ints:
        """Those that may make the top, going by a stranger's liking, few audiences and few traits."""
        if len(items) <= _CONTENDERS:
            return items
        knows = self._user.roughly_knows(items)
        likeness = self._likeness(items, self._user.familiarity.leading_traits)
        scores = _rough_scores(self._weights, knows, usual_liking, *likeness)
        return items[leading(scores, _CONTENDERS)]

    def rank(self, items: Ints, usual_liking: Floats, n: int) -> tuple[Ints, Floats]:
        """The best n and their log scores. A longer list starts with a shorter one."""
        contenders = self.contenders(items, usual_liking)
        scores = self.log_scores(contenders)
        chosen = best(scores, n if len(contenders) == len(items) else min(n, _TOP))
        top, top_scores = contenders[chosen], scores[chosen]
        if len(top) == min(n, len(items)):
            return top, top_scores
        others = items[~np.isin(items, top)]
        scores = self.log_scores(others)
        chosen = best(scores, n - len(top))
        return np.concatenate([top, others[chosen]]), _descending(top_scores, scores[chosen])

    def reasons(self, items: Ints, allowed: Mask | None) -> list[list[int]]:
        """For each item, the liked items that are nearest to it, nearest first."""
        liked = self._votes == _LIKED
        sources = self._user.evidence.items[liked if allowed is None else liked & allowed]
        nearest, strongest = self._user.familiarity.neighbours.strongest(sources, items, _MOST_REASONS)
        counts = _telling(strongest).tolist()
        return [row[:count] for row, count in zip(nearest.tolist(), counts, strict=True)]

    def _likeness(
        self, items: Ints, traits: Floats | None = None
    ) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        """The items; everything's popularity and closeness; and the items' affinity and kinship."""
        familiarity, rated = self._user.familiarity, self._user.evidence.items
        traits = familiarity.traits if traits is None else traits
        affinity = rows_times(traits, items, self._bent[: traits.shape[1]])
        kinship = familiarity.kinship(rated, self._votes, items)
        return items, familiarity.audiences.popularity, self._closeness, affinity, kinship


@kernel
def _wishes(
    items: Ints,
    values: Floats,
    prompted: Mask,
    least_liked: float,
    most_disliked: float,
    traits: Floats,
    blend: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Each rating's vote; the signs' weights and then the aversion's; and the voted sum of traits."""
    votes, bent = np.empty(len(items), np.float32), np.zeros(traits.shape[1], np.float32)
    for n, value in enumerate(values):
        votes[n] = _LIKED if value >= least_liked else _DISLIKED if value <= most_disliked else _MIDDLING
        share = np.float32(votes[n] / math.sqrt(len(items) + 1))
        for trait in range(len(bent)):
            bent[trait] += share * traits[items[n], trait]
    weights, answered = np.empty(len(blend) + 1, np.float32), prompted.sum()
    for sign, stranger in enumerate(_STRANGER_BLEND):
        shift = (len(items) - answered) * (blend[sign] - stranger) + answered * (
            _ANSWERS_BLEND[sign] - stranger
        )
        weights[sign] = stranger + shift / max(len(items), _ENOUGH_RATINGS)
    # No choice of blend may answer five dislikes with more of the same.
    weights[-1] = _AVERSION * ((votes < 0).sum() / max(len(items), 1)) ** 3
    return votes, weights, bent


@kernel
def _signs(
    knows: Floats,
    liking: Floats,
    items: Ints,
    popularity: Floats,
    closeness: Floats,
    affinity: Floats,
    kinship: Floats,
) -> Floats:
    table = np.empty((len(SIGNS) + 1, len(items)), np.float32)
    for n, item in enumerate(items):
        table[0, n] = math.log(knows[n])
        table[1, n] = math.log(max(liking[n], np.float32(_LEAST_LIKING)))
        table[2, n] = math.log(max(popularity[item], np.float32(_LEAST_POPULARITY)))
        table[3, n], table[4, n] = max(closeness[item], 0), affinity[n]
        table[5, n], table[6, n] = kinship[n], min(closeness[item], 0)
    return table


@kernel
def _log_scores(weights: Floats, *given: Any) -> Floats:
    table = _signs(*given)
    scores = np.zeros(table.shape[1], np.float32)
    # Not a matrix product, whose rounding depends on an item's place and so would split ties.
    for sign in range(len(table)):
        for n in range(len(scores)):
            scores[n] += weights[sign] * table[sign, n]
    return scores


@kernel
def _rough_scores(
    weights: Floats,
    knows: Floats,
    usual_liking: Floats,
    items: Ints,
    popularity: Floats,
    closeness: Floats,
    affinity: Floats,
    kinship: Floats,
) -> Floats:
    """A positive float's bits, read as an integer, are its logarithm to within 0.06, plus a constant."""
    known, liked, popular = knows.view(np.int32), usual_liking.view(np.int32), popularity.view(np.int32)
    per_bit, scores = weights * np.float32(_LOG_PER_BIT), np.empty(len(items), np.float32)
    of_knows, of_liking, of_popularity = per_bit[0], per_bit[1], per_bit[2]
    of_closeness, of_affinity, of_kinship, of_aversion = weights[3], weights[4], weights[5], weights[6]
    for n in range(len(items)):
        item = np.uint64(items[n])
        scores[n] = (
            of_knows * np.float32(known[n])
            + of_liking * np.float32(liked[item])
            + of_popularity * np.float32(popular[item])
            + (of_closeness if closeness[item] > 0 else of_aversion) * closeness[item]
            + of_affinity * affinity[n]
            + of_kinship * kinship[n]
        )
    return scores


@kernel
def _telling(strengths: Floats) -> Ints:
    """How many of each row's reasons are worth giving."""
    counts = np.zeros(len(strengths), np.int64)
    for row in range(len(counts)):
        for strength in strengths[row]:
            counts[row] += strength > _LEAST_REASON_SHARE * strengths[row, 0]
    return counts


def _descending(top: Floats, others: Floats) -> Floats:
    """An item that the rough scores missed comes just after the top, and its score says so."""
    missed = np.count_nonzero(others > top[-1])
    bounds = top[-1], others[missed] if missed < len(others) else top[-1] - 1
    return np.concatenate([top, np.linspace(*bounds, missed + 2)[1:-1], others[missed:]])
