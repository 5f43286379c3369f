"""The next questions, by each of the strategies."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.compute.top import best
from models.onboarding import Strategy, questions
from models.ranking.candidates import most_rated, tiers
from models.ranking.pipeline import MOST_RATED, Rule, page
from models.ranking.scoring import NOTHING, Ranked, joined
from models.scorers.base import UserState
from models.scorers.exposure import ExposureScorer
from models.scorers.neighbours import NeighbourScorer
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import RatingScorer

_NEEDED = frozenset(scorer.name for scorer in (RatingScorer, ExposureScorer, NeighbourScorer))


def can_choose(user: UserState) -> bool:
    """Whether the version has the scorers that the criteria need. If not, the most rated items are asked."""
    return user.scorers.keys() >= _NEEDED


def ask(
    user: UserState, eligible: Mask, seen: Ints, n: int, strategy: Strategy, rules: Sequence[Rule] = ()
) -> Ranked:
    """Return the next questions. New items come last, with the score 0, since a version cannot use them."""
    if strategy == "popular" or not can_choose(user):
        return page(user, MOST_RATED, eligible, seen, n, rules=rules)
    asked = _of_trained_items(user, eligible, seen, n, strategy)
    if missing := n - len(asked.items):  # then no trained item is left
        asked = joined(asked, page(user, MOST_RATED, eligible, np.concatenate([seen, asked.items]), missing))
    for rule in rules:
        asked = rule(asked)
    return asked


def best_gains(user: UserState, eligible: Mask, seen: Ints) -> Floats:
    return questions.best_gains(user, most_rated(user, eligible, seen))


def _of_trained_items(user: UserState, eligible: Mask, seen: Ints, n: int, strategy: Strategy) -> Ranked:
    if strategy == "random":
        random, left = np.random.default_rng(), eligible.copy()
        left[seen] = False
        candidates: Ints = np.flatnonzero(left[: user.scorer(PopularityScorer).item_count])
        items = random.choice(candidates, min(n, len(candidates)), replace=False)
        return Ranked(items, -np.sort(-random.random(len(items))))
    posterior = questions.posterior_of(user)
    if strategy == "bayesian-plain":
        if (first := next(tiers(user, eligible, seen), None)) is None:
            return NOTHING
        gains = posterior.information_gain(first.trained)
        return Ranked(first.trained, gains).part(best(gains, n))
    gain = posterior.information_gain if strategy == "bayesian" else posterior.error_reduction
    return Ranked(*questions.choose(user, most_rated(user, eligible, seen), gain, n))
