"""Choosing questions by expected gain, weighted by the probability that the user can answer.

    score = gain × P(knows) + 3 × I × P(knows)^0.3 × P(likes)^0.7 × (1 − ρ)

Gain is the information gain or error reduction from the rating. I is the mutual information between knowing
the item and the user's audience; knowing an item that one likes says most about a list. Each term is scaled
to a maximum of 1, or less where I is negligible. ρ is the item's largest correlation, in who rated it, with
one that was asked before.
"""

from collections.abc import Callable

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.top import leading
from models.data.interactions import ANSWER, DONT_KNOW, RATING
from models.ranking.onboarding.respondent import Respondent
from models.scorers.exposure.scorer import ExposureScorer

_SHORTLIST = 100  # the items that the user is most likely to know
_FINALISTS = 20  # of those, how many get their costly gain computed, plus two for each question
_EXPOSURE_WEIGHT = 3.0
_LEAST_INFORMATION = 0.01  # nats; scaling up less than this would let one odd rater choose the questions
_FADE_BELOW = 0.15  # as a share of the highest P(knows); below it, the second term fades out

Gain = Callable[[Ints], Floats]


def choose(user: Respondent, candidates: Ints, gain: Gain, n: int) -> tuple[Ints, Floats]:
    """Choose a batch of questions greedily.

    Each pick lowers the scores of the items that correlate with it.
    """
    items, knows, exposure_gains = _shortlist(user, candidates, max(_SHORTLIST, 2 * n))
    overlaps = user.overlap(
        np.concatenate([user.query.items_of(each) for each in (RATING, ANSWER, DONT_KNOW)]), items
    )
    count = _FINALISTS + 2 * n if user.posterior.gains_are_costly else len(items)
    items, knows, bonuses = _finalists(items, knows, exposure_gains, overlaps, count)
    scores = _scores(gain(items), knows, bonuses)
    picks: list[int] = []
    for place in range(min(n, len(items))):
        if place:
            left = 1 - user.overlap(items[picks[-1:]], items)
            left[picks] = 1
            scores *= left
        picks.append(_best_unpicked(scores, picks))
    return items[picks], scores[picks]


def best_gains(user: Respondent, candidates: Ints) -> Floats:
    """Return the highest gain that one more question offers, about the user's ratings and their audience."""
    items, knows, exposure_gains = _shortlist(user, candidates, _SHORTLIST)
    rating_gains = user.posterior.information_gain(items) * knows
    return np.array([rating_gains.max(initial=0), exposure_gains.max(initial=0)])


def _shortlist(user: Respondent, candidates: Ints, size: int) -> tuple[Ints, Floats, Floats]:
    """Return the items that the user most likely knows, their P(knows), and their exposure gains."""
    audiences, memberships = user.scorer(ExposureScorer).audiences, user.memberships
    items = candidates[leading(audiences.roughly_knows(memberships, candidates), size)]
    knows, information = audiences.knows(memberships, items), audiences.information(memberships, items)
    return items, knows, _exposure_gains(information, knows, user.posterior.liking(items))


def _best_unpicked(scores: Floats, picks: list[int]) -> int:
    if picks:
        scores = scores.copy()
        scores[picks] = -1
    return int(scores.argmax())


def _exposure_gains(information: Floats, knows: Floats, liking: Floats) -> Floats:
    fade = np.minimum(knows / (_FADE_BELOW * knows.max(initial=1e-9)), 1) ** 2
    gains: Floats = information * fade * knows ** np.float32(0.3) * liking ** np.float32(0.7)
    return gains


def _finalists(
    items: Ints, knows: Floats, exposure_gains: Floats, overlaps: Floats, count: int
) -> tuple[Ints, Floats, Floats]:
    """Keep the items that would score best if all gains were equal, with P(knows) and the second term."""
    bonuses = (
        _EXPOSURE_WEIGHT * exposure_gains / exposure_gains.max(initial=_LEAST_INFORMATION) * (1 - overlaps)
    )
    chosen = np.sort(np.argsort(-bonuses - knows / knows.max(initial=1e-9), kind="stable")[:count])
    return items[chosen], knows[chosen], bonuses[chosen]


def _scores(gains: Floats, knows: Floats, bonuses: Floats) -> Floats:
    rating_gains = gains * knows
    largest = rating_gains.max(initial=0)
    return bonuses + rating_gains / largest if largest > 1e-6 else bonuses  # or rounding noise would decide
