"""Which items to ask about: those that teach much and that the user can answer.

    score = gain × P(knows) + 3 × I × P(knows)^0.3 × P(likes)^0.7 × (1 − ρ)

Gain is what the rating would teach, and I what merely knowing the item would; knowing an item that one
likes says most about a list. Each term is scaled to a maximum of 1, or less where knowing tells next to
nothing. ρ is the item's largest correlation, in who rated it, with one that was asked before.
"""

from collections.abc import Callable

import numpy as np

from models.arrays import Floats, Ints
from models.portrait import Portrait
from models.selection.ranking import best

_SHORTLIST = 100  # the items that the user is most likely to know
_FAMILIARITY_WEIGHT = 3.0
_LEAST_TELLING = 0.01  # nats; scaling up less than this would let one odd rater choose the questions
_LONG_SHOT = 0.15  # of the best chance of an answer; questions fade out below it

Gain = Callable[[Ints], Floats]


def choose(user: Portrait, candidates: Ints, gain: Gain, n: int) -> tuple[Ints, Floats]:
    """A batch of questions. Each that joins it marks down the items that go together with it."""
    items, of_rating, of_knowing = _lessons(user, candidates, gain, max(_SHORTLIST, 2 * n))
    scores = _scaled(of_rating) + _FAMILIARITY_WEIGHT * _scaled(of_knowing, _LEAST_TELLING) * (
        1 - user.familiarity.neighbours.overlap(user.evidence.asked, items)
    )
    chosen, chosen_scores = np.empty(min(n, len(items)), dtype=np.int64), np.empty(min(n, len(items)))
    for place in range(len(chosen)):
        pick = scores.argmax()
        chosen[place], chosen_scores[place] = items[pick], scores[pick]
        if place + 1 < len(chosen):
            items, scores = np.delete(items, pick), np.delete(scores, pick)
            scores *= 1 - user.familiarity.neighbours.overlap(chosen[place : place + 1], items)
    return chosen, chosen_scores


def best_lesson(user: Portrait, candidates: Ints) -> Floats:
    """The most that one more question can teach about the user's ratings, and about their audience."""
    _, of_rating, of_knowing = _lessons(user, candidates, user.belief.information_gain, _SHORTLIST)
    return np.array([of_rating.max(initial=0), of_knowing.max(initial=0)])


def _lessons(user: Portrait, candidates: Ints, gain: Gain, size: int) -> tuple[Ints, Floats, Floats]:
    knows = user.knows(candidates)
    likeliest = np.sort(best(knows, size))
    items, knows = candidates[likeliest], knows[likeliest]
    information = user.familiarity.audiences.information(user.memberships, items)
    information *= np.minimum(knows / (_LONG_SHOT * knows.max(initial=1e-9)), 1) ** 2
    return items, gain(items) * knows, information * knows**0.3 * user.belief.liking(items) ** 0.7


def _scaled(terms: Floats, least: float = 0.0) -> Floats:
    largest = terms.max(initial=least)
    return terms / largest if largest > 1e-6 else np.zeros(len(terms))  # or rounding noise would decide
