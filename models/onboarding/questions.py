"""Which items to ask about: those that teach much and that the user can answer.

    score = gain × P(knows) + 3 × I × P(knows)^0.3 × P(likes)^0.7 × (1 − ρ)

Gain is what the rating would teach, and I what merely knowing the item would; knowing an item that one
likes says most about a list. Each term is scaled to a maximum of 1, or less where knowing tells next to
nothing. ρ is the item's largest correlation, in who rated it, with one that was asked before.
"""

from collections.abc import Callable

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.top import leading
from models.rating_model import Posterior
from models.scorers.base import UserState
from models.scorers.exposure import ExposureScorer
from models.scorers.neighbours import NeighbourScorer
from models.scorers.rating import RatingScorer

_SHORTLIST = 100  # the items that the user is most likely to know
_FINALISTS = 20  # of those, the ones whose costly gain is worked out, and two more for each question
_EXPOSURE_WEIGHT = 3.0
_LEAST_INFORMATION = 0.01  # nats; scaling up less than this would let one odd rater choose the questions
_LONG_SHOT = 0.15  # of the best chance of an answer; questions fade out below it

Gain = Callable[[Ints], Floats]


def posterior_of(user: UserState) -> Posterior:
    posterior: Posterior = user.prepared(user.scorer(RatingScorer))
    return posterior


def choose(user: UserState, candidates: Ints, gain: Gain, n: int) -> tuple[Ints, Floats]:
    """A batch of questions. Each that joins it marks down the items that go together with it."""
    items, knows, of_knowing = _shortlist(user, candidates, max(_SHORTLIST, 2 * n))
    neighbours = user.scorer(NeighbourScorer).table
    overlaps = neighbours.overlap(user.history.seen, items)
    count = _FINALISTS + 2 * n if posterior_of(user).gains_are_costly else len(items)
    items, knows, bonuses = _finalists(items, knows, of_knowing, overlaps, count)
    scores = _scores(gain(items), knows, bonuses)
    picks: list[int] = []
    for place in range(min(n, len(items))):
        if place:
            left = 1 - neighbours.overlap(items[picks[-1:]], items)
            left[picks] = 1
            scores *= left
        picks.append(_best_unpicked(scores, picks))
    return items[picks], scores[picks]


def best_gains(user: UserState, candidates: Ints) -> Floats:
    """The most that one more question can teach about the user's ratings, and about their audience."""
    items, knows, of_knowing = _shortlist(user, candidates, _SHORTLIST)
    of_rating = posterior_of(user).information_gain(items) * knows
    return np.array([of_rating.max(initial=0), of_knowing.max(initial=0)])


def _shortlist(user: UserState, candidates: Ints, size: int) -> tuple[Ints, Floats, Floats]:
    """Items, P(knows), and what knowing each would teach."""
    exposure = user.scorer(ExposureScorer)
    audiences, memberships = exposure.audiences, user.prepared(exposure)
    items = candidates[leading(audiences.roughly_knows(memberships, candidates), size)]
    knows, information = audiences.knows(memberships, items), audiences.information(memberships, items)
    return items, knows, _of_knowing(information, knows, posterior_of(user).liking(items))


def _best_unpicked(scores: Floats, picks: list[int]) -> int:
    if picks:
        scores = scores.copy()
        scores[picks] = -1
    return int(scores.argmax())


@kernel
def _of_knowing(information: Floats, knows: Floats, liking: Floats) -> Floats:
    fade = np.minimum(knows / (_LONG_SHOT * _largest(knows, 1e-9)), 1) ** 2
    gains: Floats = information * fade * knows ** np.float32(0.3) * liking ** np.float32(0.7)
    return gains


@kernel
def _finalists(
    items: Ints, knows: Floats, of_knowing: Floats, overlaps: Floats, count: int
) -> tuple[Ints, Floats, Floats]:
    """The best if all gains were equal, with P(knows) and the second term of their scores."""
    bonuses = _EXPOSURE_WEIGHT * of_knowing / _largest(of_knowing, _LEAST_INFORMATION) * (1 - overlaps)
    chosen = np.sort(np.argsort(-bonuses - knows / _largest(knows, 1e-9), kind="mergesort")[:count])
    return items[chosen], knows[chosen], bonuses[chosen]


@kernel
def _scores(gains: Floats, knows: Floats, bonuses: Floats) -> Floats:
    of_rating = gains * knows
    largest = _largest(of_rating, 0.0)
    return bonuses + of_rating / largest if largest > 1e-6 else bonuses  # or rounding noise would decide


@kernel
def _largest(terms: Floats, least: float) -> float:
    for term in terms:
        least = max(least, term)
    return least
