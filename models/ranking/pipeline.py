"""history → candidates → named features → ranker → rules → page. `reasons.py` then explains the page.

Recommendations, similar items and the most rated differ only in their history and weights. `order.py` merges
these pages with the network's shortlist and the new items, and `rules.py` applies an owner's rules.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from models.compute.arrays import Ints, Mask
from models.ranking.boosts import Boosts
from models.ranking.candidates import tiers
from models.ranking.ranker import Weights
from models.ranking.scoring import Ranked, joined, top
from models.scorers.base import UserState

Rule: TypeAlias = Callable[[Ranked], Ranked]  # changes the list from its start to the page's end

MOST_RATED: Weights = {"raters": 1.0}
MOST_RATED_OF_INTEREST: Weights = {"raters": 1.0, "lifted_raters": 1.0}


def page(
    user: UserState,
    weights: Weights,
    eligible: Mask,
    left_out: Ints,
    n: int,
    offset: int = 0,
    rules: Sequence[Rule] = (),
    boosts: Boosts | None = None,
) -> Ranked:
    """Entries `offset` to `offset + n`. `eligible` covers the whole catalogue, and is not changed."""
    parts: list[Ranked] = []
    wanted = offset + n
    for candidates in tiers(user, eligible, left_out, boosts):
        if candidates.size <= offset and not (parts or rules):  # wholly before the page, so not scored
            offset -= candidates.size
        else:
            parts.append(top(user, weights, candidates, wanted, boosts))
        wanted -= candidates.size
        if wanted <= 0:
            break
    return _cut(parts[0] if len(parts) == 1 else joined(*parts), n, offset, rules)


def _cut(ranked: Ranked, n: int, offset: int, rules: Sequence[Rule]) -> Ranked:
    for rule in rules:
        ranked = rule(ranked)
    return ranked.part(slice(offset, offset + n))
