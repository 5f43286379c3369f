"""Which items to ask for a rating, by a sum of three terms that are each scaled to a maximum of 1:

- the variance that the answer, "don't know it" included, would remove from the user's list;
- the Bayesian criterion, times P(knows): what a rating would teach the rating model;
- what a rating would teach about which category the user loves, times P(knows).
"""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.top import leading
from models.ranking.onboarding.questions import Gain
from models.ranking.onboarding.respondent import Respondent
from models.ranking.onboarding.variance import Outlook
from models.ranking.order import Ranked
from models.scorers.exposure.mixture import TAIL
from models.scorers.exposure.scorer import ExposureScorer

_CANDIDATES, _FINALISTS = 150, 30
_OF_RATING, _OF_CATEGORY = 0.35, 1.5
_LEAST_INFORMATION = 0.05  # nats; less than this is not scaled up


def choose(user: Respondent, candidates: Ints, left: Mask, gain: Gain, n: int) -> Ranked:
    """A batch. Each item that joins it marks down those that go together with it."""
    outlook = Outlook(user)
    items = outlook.likeliest(candidates, max(_CANDIDATES, 2 * n))
    if len(more := user.probes(left)):
        items = np.union1d(items, more[outlook.groups.places[more] != TAIL])
    knows = user.scorer(ExposureScorer).audiences.knows(user.memberships, items)
    scores = _scaled(outlook.design(items, as_covers=False).gains())
    scores += _OF_CATEGORY * _scaled(user.category_information(items) * knows, _LEAST_INFORMATION)
    # The criterion is slow, so it is worked out for those that would lead if it were equal for all.
    finalists = leading(scores + _OF_RATING * _scaled(knows), _FINALISTS + 2 * n)
    items, knows = items[finalists], knows[finalists]
    scores = scores[finalists] + _OF_RATING * _scaled(gain(items) * knows) + 1e-9
    places: list[int] = []
    found = []
    for _ in range(min(n, len(items))):
        if places:
            scores = scores * np.maximum(1 - user.overlap(items[places[-1:]], items), 0.01)
            scores[places] = -1
        places.append(int(scores.argmax()))
        found.append(scores[places[-1]])
    return Ranked(items[places], np.array(found))


def _scaled(terms: Floats, least: float = 1e-6) -> Floats:
    scaled: Floats = terms / terms.max(initial=least)
    return scaled
