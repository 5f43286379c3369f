"""A screen of covers, chosen jointly."""

from collections import Counter

import numpy as np

from models.compute.arrays import Mask
from models.ranking.candidates import without
from models.ranking.onboarding.respondent import Respondent
from models.ranking.onboarding.variance import Outlook
from models.ranking.order import NOTHING, Ranked, joined
from models.ranking.pipeline import rank

_CANDIDATES = 250
_CANDIDATES_PER_PLACE = 20
_INTEREST_POWER = 0.5
_MOST_CATEGORIES = 10  # of one item
_SAME_SERIES = 0.5  # items that correlate by more than this in who rated them mark each other down
_PER_REPEAT = 0.7  # without groups, what an item's score keeps for each earlier cover of its categories


def choose(user: Respondent, left: Mask, n: int) -> Ranked:
    """The next screen, by variance reduction. Any gap is filled from the list, spread over categories."""
    screen = _by_variance(user, left, n) if user.has_groups else NOTHING
    if missing := n - len(screen.items):
        rest = _spread(user, without(left, screen.items), missing)
        # Beside the others, these remove no variance.
        return joined(screen, Ranked(rest.items, rest.scores * (not len(screen.items))))
    return screen


def _by_variance(user: Respondent, left: Mask, n: int) -> Ranked:
    outlook = Outlook(user)
    items = outlook.likeliest(left, max(_CANDIDATES, 2 * n))
    design = outlook.design(items, as_covers=True)
    # A user who named interests expects to see them, and looks at those covers harder.
    kept = np.exp(user.interest(items) * _INTEREST_POWER, dtype=np.float64)
    places, scores = [], []
    for _ in range(min(n, len(items))):
        gains = (design.gains() + 1e-9) * kept
        places.append(place := int(gains.argmax()))
        scores.append(gains[place])
        design.condition_on(place)
        overlaps = user.overlap(items[place : place + 1], items)
        kept *= np.clip((1 - overlaps) / (1 - _SAME_SERIES), 0.01, 1)
        kept[places] = -1
    return Ranked(items[places], np.array(scores))


def _spread(user: Respondent, left: Mask, n: int) -> Ranked:
    items, base = rank(user.scoring, left, NOTHING.items).order.page(_CANDIDATES_PER_PLACE * n).as_factors()
    base += not user.query.item_count  # before the first version they are counts, which may be 0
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
