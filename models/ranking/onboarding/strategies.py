"""The next questions, by each of the strategies."""

from collections.abc import Sequence

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.top import best
from models.ranking.candidates import most_rated, tiers, without
from models.ranking.onboarding import Strategy, for_lists, questions
from models.ranking.onboarding.variance import has_groups
from models.ranking.pipeline import MOST_RATED, MOST_RATED_OF_INTEREST, Rule, page
from models.ranking.scoring import NOTHING, Ranked, joined
from models.scorers.base import UserState
from models.scorers.exposure import ExposureScorer
from models.scorers.neighbours import NeighbourScorer
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import RatingScorer

_BEFORE_OTHERS = 5.0  # no other question scores as high
_PICKED_FIRST: tuple[Strategy, ...] = ("bayesian", "prediction-error")
_NEEDED = frozenset(scorer.name for scorer in (RatingScorer, ExposureScorer, NeighbourScorer))


def can_choose(user: UserState) -> bool:
    """Whether the version has the scorers that the criteria need. If not, the most rated items are asked."""
    return user.scorers.keys() >= _NEEDED


def ask(
    user: UserState,
    eligible: Mask,
    seen: Ints,
    picked: Ints,
    n: int,
    strategy: Strategy,
    rules: Sequence[Rule] = (),
) -> Ranked:
    """Return the next questions. New items come last, with the score 0, since a version cannot use them."""
    asked = NOTHING
    if strategy in _PICKED_FIRST and len(picked):
        asked = _of_picked_items(user, np.setdiff1d(picked[eligible[picked]], seen), n, strategy)
    if strategy == "popular" or not can_choose(user):
        if not len(asked.items):
            weights = MOST_RATED if strategy == "popular" else MOST_RATED_OF_INTEREST
            return page(user, weights, eligible, seen, n, rules=rules)
    elif not len(asked.items):
        asked = _of_trained_items(user, eligible, seen, n, strategy)
    elif missing := n - len(asked.items):
        others = _of_trained_items(user, eligible, np.concatenate([seen, asked.items]), missing, strategy)
        asked = joined(asked, others)
    if missing := n - len(asked.items):
        rest = page(user, MOST_RATED, eligible, np.concatenate([seen, asked.items]), missing).items
        asked = joined(asked, Ranked(rest, np.zeros(len(rest))))
    for rule in rules:
        asked = rule(asked)
    return asked


def best_gains(user: UserState, eligible: Mask, seen: Ints) -> Floats:
    """The most that one more question can teach: about ratings, about exposure, and about categories."""
    gains = questions.best_gains(user, most_rated(user, eligible, seen))
    if not has_groups(user):
        return gains
    return np.append(
        gains, for_lists.category_information(user, for_lists.probes(user, eligible, seen)).max(initial=0)
    )


def warm_up(user: UserState, eligible: Mask) -> None:
    """Compile `questions.choose`, which a version with groups reaches only once its head is used up."""
    candidates = most_rated(user, eligible, user.history.items)
    for strategy in _PICKED_FIRST:
        questions.choose(user, candidates, _criterion(user, strategy), 2)


def _of_picked_items(user: UserState, picked: Ints, n: int, strategy: Strategy) -> Ranked:
    """The user can surely rate what they picked, as the papers assume of every question."""
    gains, is_trained = np.zeros(len(picked)), picked < user.scorer(PopularityScorer).item_count
    if can_choose(user) and is_trained.any():
        gains[is_trained] = _criterion(user, strategy)(picked[is_trained])
    return Ranked(picked, gains + _BEFORE_OTHERS).part(best(gains, n))


def _criterion(user: UserState, strategy: Strategy) -> questions.Gain:
    posterior = questions.posterior_of(user)
    return posterior.error_reduction if strategy == "prediction-error" else posterior.information_gain


def _of_trained_items(user: UserState, eligible: Mask, seen: Ints, n: int, strategy: Strategy) -> Ranked:
    if strategy == "random":
        random, left = np.random.default_rng(), without(eligible, seen)
        candidates: Ints = np.flatnonzero(left[: user.scorer(PopularityScorer).item_count])
        items = random.choice(candidates, min(n, len(candidates)), replace=False)
        return Ranked(items, -np.sort(-random.random(len(items))))
    gain = _criterion(user, strategy)
    if strategy == "bayesian-plain":
        if (tier := next(tiers(user, eligible, seen), None)) is None:
            return NOTHING
        gains = gain(tier.trained)
        return Ranked(tier.trained, gains).part(best(gains, n))
    if has_groups(user) and len((chosen := for_lists.choose(user, eligible, seen, gain, n)).items):
        return chosen
    return Ranked(*questions.choose(user, most_rated(user, eligible, seen), gain, n))
