"""history → candidates → named features → ranker → rules → page. `reasons.py` then explains the page.

Recommendations, similar items and the most rated differ only in their history and weights.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from models.arrays import Ints, Mask
from models.ranking.candidates import tiers
from models.ranking.ranker import Weights
from models.ranking.scoring import NOTHING, Ranked, joined, top
from models.scorers.base import UserState

Rule: TypeAlias = Callable[[Ranked], Ranked]  # changes the list from its start to the page's end

MOST_RATED: Weights = {"raters": 1.0}
MOST_RATED_OF_INTEREST: Weights = {"raters": 1.0, "lifted_raters": 1.0}
# Popularity only orders the items that are no neighbours, whose scores are thus just below 0.
SIMILAR: Weights = {"neighbours": 1.0, "popularity": 1e-7}
SIMILAR_BY_EVENTS: Weights = {**SIMILAR, "related_last": 0.5, "cosine_last": 0.5, "title_last": 0.5}

_STEP_DOWN = 0.01


def page(
    user: UserState,
    weights: Weights,
    eligible: Mask,
    left_out: Ints,
    n: int,
    offset: int = 0,
    rules: Sequence[Rule] = (),
    lead: Ranked = NOTHING,
) -> Ranked:
    """Entries `offset` to `offset + n`. `eligible` covers the whole catalogue, and is not changed.

    `lead` is ranked already, and comes first. The other items' scores are then moved to go on from its last.
    """
    if len(lead.items):
        if (missing := offset + n - len(lead.items)) > 0:
            left_out = np.concatenate([left_out, lead.items])
            skipped = 0 if rules else max(offset - len(lead.items), 0)
            first, rest = (
                page(user, weights, eligible, left_out, *span)
                for span in ((1, 0), (missing - skipped, skipped))
            )
            rest = Ranked(rest.items, rest.scores + (lead.scores[-1] - first.scores.sum() - _STEP_DOWN))
            lead, offset = joined(lead, rest), offset - skipped
        return _cut(lead, n, offset, rules)
    parts: list[Ranked] = []
    wanted = offset + n
    for candidates in tiers(user, eligible, left_out):
        if candidates.size <= offset and not (parts or rules):  # wholly before the page, so not scored
            offset -= candidates.size
        else:
            parts.append(top(user, weights, candidates, wanted))
        wanted -= candidates.size
        if wanted <= 0:
            break
    return _cut(parts[0] if len(parts) == 1 else joined(*parts), n, offset, rules)


def _cut(ranked: Ranked, n: int, offset: int, rules: Sequence[Rule]) -> Ranked:
    for rule in rules:
        ranked = rule(ranked)
    return ranked.part(slice(offset, offset + n))
