"""The next questions, by each of the strategies. `left` is always what may still be asked about."""

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.cohort import next_stage
from models.compute.top import first_eligible
from models.ranking.candidates import without
from models.ranking.onboarding import Strategy, questions
from models.ranking.onboarding.respondent import Respondent
from models.ranking.order import NOTHING, Ranked, joined
from models.ranking.pipeline import rank
from models.scorers.onboarding import InterestScorer
from models.scorers.rating import RatingScorer

_BEFORE_OTHERS = 5.0  # no other question scores as high
_PICKED_FIRST: tuple[Strategy, ...] = ("bayesian", "prediction-error")
_DRAWN_PER_PLACE = 4
_LEAST_WEIGHT = 0.1  # so that an item that nobody is expected to like is still sometimes asked


def ask(user: Respondent, left: Mask, picked: Ints, n: int, strategy: Strategy) -> Ranked:
    """The next n questions. New items come last, with the score 0, since a version cannot use them."""
    asked = NOTHING
    next_stage()
    if strategy in _PICKED_FIRST and len(picked) and left[picked].any():
        asked = _of_picked_items(user, np.sort(picked[left[picked]]), n, strategy)
    if strategy == "popular" or not user.can_choose:
        if not len(asked.items):
            is_untrained = strategy != "popular" and not user.query.item_count
            if is_untrained:  # interests lift the counts
                return rank(user.scoring, left, picked).order.page(n).as_counts()
            if strategy != "popular" and user.has_traits:
                return rank(user.scoring, left, picked).order.page(n).as_factors()
            return _most_popular(user, left, n)
    elif not len(asked.items):
        asked = _of_trained_items(user, left, n, strategy)
    elif missing := n - len(asked.items):
        asked = joined(asked, _of_trained_items(user, without(left, asked.items), missing, strategy))
    if missing := n - len(asked.items):
        rest = _most_popular(user, without(left, asked.items), missing).items
        asked = joined(asked, Ranked(rest, np.zeros(len(rest))))
    return asked


def explore(user: Respondent, left: Mask, share: float, asked: Ranked) -> Ranked:
    """Gives a batch's last places to new items, which need ratings, favouring those that may be liked."""
    if not (share and user.can_choose):
        return asked
    random, new = np.random.default_rng(), user.catalog.new_rows
    places = int(random.random() + share * len(asked.items))  # rounded at random, so the mean is the share
    if not (places and len(new := new[left[new]])):
        return asked
    drawn = random.choice(new, min(_DRAWN_PER_PLACE * places, len(new)), replace=False)
    weights = np.exp(user.scorer(RatingScorer).of_new_items(user.query, drawn)["likes"]) + _LEAST_WEIGHT
    # A weighted draw without replacement.
    chosen = drawn[np.argsort(random.exponential(size=len(drawn)) / weights)[:places]]
    kept = asked.part(np.flatnonzero(~np.isin(asked.items, chosen))[: len(asked.items) - len(chosen)])
    return joined(kept, Ranked(chosen, np.zeros(len(chosen))))


def _most_popular(user: Respondent, left: Mask, n: int) -> Ranked:
    trained = first_eligible(user.scoring.best_first, left, n)
    new = first_eligible(user.catalog.new_rows, left, n)
    counts = user.scorer(InterestScorer).people[trained], user.catalog.rating_counts(new)
    return joined(Ranked(trained, counts[0] * 1.0), Ranked(new, counts[1])).part(slice(n))


def _of_picked_items(user: Respondent, picked: Ints, n: int, strategy: Strategy) -> Ranked:
    """The user can surely rate what they picked, as the papers assume of every question."""
    gains, is_trained = np.zeros(len(picked)), picked < user.query.item_count
    if user.can_choose and is_trained.any():
        gains[is_trained] = _criterion(user, strategy)(picked[is_trained])
    return Ranked(picked, gains + _BEFORE_OTHERS).best(n)


def _criterion(user: Respondent, strategy: Strategy) -> questions.Gain:
    posterior = user.posterior
    return posterior.error_reduction if strategy == "prediction-error" else posterior.information_gain


def _of_trained_items(user: Respondent, left: Mask, n: int, strategy: Strategy) -> Ranked:
    if strategy == "random":
        random, candidates = np.random.default_rng(), np.flatnonzero(left[: user.query.item_count])
        items = random.choice(candidates, min(n, len(candidates)), replace=False)
        return Ranked(items, -np.sort(-random.random(len(items))))
    if strategy == "bayesian-plain":
        return Ranked(items := user.most_popular(left), _criterion(user, strategy)(items)).best(n)
    return questions.choose(user, left, _criterion(user, strategy), n)
