"""A screen of covers, chosen jointly."""

from collections import Counter

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.ranking.candidates import most_rated
from models.ranking.onboarding.variance import Outlook, has_groups
from models.ranking.pipeline import page
from models.ranking.ranker import Ranker
from models.ranking.scoring import NOTHING, Ranked, joined
from models.scorers.base import UserState
from models.scorers.interests import InterestScorer
from models.scorers.neighbours import NeighbourScorer

_CANDIDATES = 250
_CANDIDATES_PER_PLACE = 20
_INTEREST_POWER = 0.5
_MOST_CATEGORIES = 10  # of one item
_SAME_SERIES = 0.5  # items that correlate by more than this in who rated them mark each other down
_PER_REPEAT = 0.7  # without groups, what an item's score keeps for each earlier cover of its categories


def choose(user: UserState, ranker: Ranker, eligible: Mask, shown: Ints, n: int) -> Ranked:
    """By variance reduction. What the groups cannot fill is filled from the list, spread over categories."""
    screen = _by_variance(user, eligible, shown, n) if has_groups(user) else NOTHING
    if missing := n - len(screen.items):
        rest = _spread(user, ranker, eligible, np.concatenate([shown, screen.items]), missing)
        # Beside the others, these remove no variance.
        return joined(screen, Ranked(rest.items, rest.scores * (not len(screen.items))))
    return screen


def _by_variance(user: UserState, eligible: Mask, shown: Ints, n: int) -> Ranked:
    outlook = Outlook(user)
    items = outlook.likeliest(most_rated(user, eligible, shown), max(_CANDIDATES, 2 * n))
    design, neighbours = outlook.design(items, as_covers=True), user.scorer(NeighbourScorer).table
    # A user who named interests expects to see them, and looks at those covers harder.
    kept = np.ones(len(items)) * np.exp(
        user.scorer(InterestScorer).score(user, items)["interests"] * _INTEREST_POWER
    )
    places, scores = [], []
    for _ in range(min(n, len(items))):
        gains = (design.gains() + 1e-9) * kept
        places.append(place := int(gains.argmax()))
        scores.append(gains[place])
        design.condition_on(place)
        overlaps = neighbours.overlap(items[place : place + 1], items)
        kept *= np.clip((1 - overlaps) / (1 - _SAME_SERIES), 0.01, 1)
        kept[places] = -1
    return Ranked(items[places], np.array(scores))


def _spread(user: UserState, ranker: Ranker, eligible: Mask, shown: Ints, n: int) -> Ranked:
    items, found = page(user, ranker.weights_for(user.history), eligible, shown, _CANDIDATES_PER_PLACE * n)
    base: Floats = np.exp(found, dtype=np.float64) if ranker.is_log else found + np.float64(1)
    categories = [
        tuple(user.catalog.categories_of(item))[:_MOST_CATEGORIES] for item in user.catalog.ids_at(items)
    ]
    used: Counter[str] = Counter()
    places, scores = [], []
    for _ in range(min(n, len(items))):
        repeats = [sum(used[name] for name in own) / max(len(own), 1) for own in categories]
        gains = base * _PER_REPEAT ** np.array(repeats)
        places.append(place := int(gains.argmax()))
        scores.append(gains[place])
        used.update(categories[place])
        base[place] = -np.inf
    return Ranked(items[places], np.array(scores))
