"""Which items to ask for a rating, by a sum of three terms that are each scaled to a maximum of 1:

- what the answer, "don't know it" included, would do for the user's list;
- the Bayesian criterion, times P(knows): what a rating would teach the rating model;
- what a rating would teach about which category the user loves, times P(knows).

The first is the variance that it would remove. Beyond the groups' head it is the mutual information between
knowing the item and the user's audience, for items that they may know and like.
"""

from collections.abc import Callable

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.cohort import next_stage
from models.compute.top import best, leading
from models.data.interactions import ANSWER, DONT_KNOW, RATING
from models.ranking.candidates import most_popular
from models.ranking.onboarding.respondent import Respondent
from models.ranking.onboarding.variance import Outlook
from models.ranking.order import Ranked
from models.scorers.exposure import TAIL

_CANDIDATES, _FINALISTS, _WELL_KNOWN, _LIKELIEST_KNOWN = 100, 20, 1_000, 100
_OF_RATING, _OF_CATEGORY = 0.35, 1.5
_LEAST_INFORMATION = 0.05  # nats; less than this is not scaled up
_FADE_BELOW = 0.15  # as a share of the highest P(knows); below it, the mutual information fades out

Gain = Callable[[Ints], Floats]


def choose(user: Respondent, left: Mask, gain: Gain, n: int) -> Ranked:
    """The next n questions. Each that is chosen marks down the items that go together with it."""
    outlook = Outlook(user) if user.has_groups else None
    if outlook and len(items := outlook.likeliest(left, max(_CANDIDATES, 2 * n))):
        next_stage()
        if len(more := user.probes(left)):
            items = np.union1d(items, more[outlook.groups.places[more] != TAIL])
        scores = _scaled(outlook.design(items, as_covers=False).gains())
    else:
        items, information = _by_audience(user, left, max(_LIKELIEST_KNOWN, 2 * n))
        asked = np.concatenate([user.query.items_of(each) for each in (RATING, ANSWER, DONT_KNOW)])
        scores = _scaled(information, _LEAST_INFORMATION / 5) * (1 - user.overlap(asked, items))
    next_stage()
    knows = user.knows(items)
    if user.has_categories:
        scores += _OF_CATEGORY * _scaled(user.category_information(items) * knows, _LEAST_INFORMATION)
    next_stage()
    # The criterion is slow, so it is worked out for those that would lead if it were equal for all.
    finalists = best(scores + _OF_RATING * _scaled(knows), _FINALISTS + 2 * n)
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


def best_gains(user: Respondent, left: Mask) -> Floats:
    """The most that one more question can teach: about ratings, about exposure, and about categories."""
    items, of_exposure = _by_audience(user, left, _LIKELIEST_KNOWN)
    of_rating = user.posterior.information_gain(items) * user.knows(items)
    of_category = user.category_information(user.probes(left))
    return np.array([each.max(initial=0) for each in (of_rating, of_exposure, of_category)])


def _by_audience(user: Respondent, left: Mask, count: int) -> tuple[Ints, Floats]:
    """The items that the user most likely knows, and what each would tell of their audience."""
    items = most_popular(user.scoring.best_first, left, max(_WELL_KNOWN, count))
    knows = user.knows(items)
    items, knows = items[kept := leading(knows, count)], knows[kept]
    fade = np.minimum(knows / (_FADE_BELOW * knows.max(initial=1e-9)), 1) ** 2
    information = user.audiences.information(user.memberships[0], items)
    return items, information * fade * knows**0.3 * user.posterior.liking(items) ** 0.7


def _scaled(terms: Floats, least: float = 1e-6) -> Floats:
    scaled: Floats = terms / max(terms[terms.argmax()] if len(terms) else 0, least)
    return scaled
