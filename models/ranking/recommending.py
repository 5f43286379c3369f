"""The order of a person's recommendations: by the weights, led by the network, and joined by new items."""

from collections.abc import Collection

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, find_sorted
from models.ranking import new_items
from models.ranking.candidates import without
from models.ranking.order import Order
from models.ranking.pipeline import page
from models.ranking.ranker import Ranker, Weights
from models.ranking.reranking import rerank
from models.ranking.scoring import NOTHING, Ranked, scores_of
from models.scorers.base import UserState
from models.scorers.live import LiveScorer

_LIGHT_FILTER = 0.8  # one that leaves so many of the trained items hardly changes the head


def personal_order(
    user: UserState, ranker: Ranker, weights: Weights, eligible: Mask, known: Ints, met: Collection[str]
) -> Order:
    """`met` are the items that the person liked or visited, new ones too."""
    lead, others = rerank(user, ranker, weights, eligible, known), NOTHING
    if new_items.has_news(user):
        count = user.scorer(LiveScorer).item_count

        def head() -> Floats:
            """Without the filters, which would else make a poor trained item look as good as the best."""
            if len(lead.items) and np.count_nonzero(eligible[:count]) >= _LIGHT_FILTER * count:
                return lead.scores[: new_items.HEAD]
            trained = np.zeros_like(eligible)
            trained[:count] = True
            found = rerank(user, ranker, weights, trained, known)
            return (
                found if len(found.items) else page(user, weights, trained, known, new_items.HEAD)
            ).scores[: new_items.HEAD]

        left = without(eligible, known)
        others = _with_interests(user, weights, new_items.scored(user, user.catalog.rows_of(met), left, head))
        lead, others = _by_higher_score(user, weights, lead, others, count)
    if len(lead.items):  # a network's logits have no level of their own
        lead, others = (Ranked(each.items, each.scores - lead.scores[0]) for each in (lead, others))
    return Order(user, weights, eligible, known, lead, others)


def _by_higher_score(
    user: UserState, weights: Weights, lead: Ranked, others: Ranked, count: int
) -> tuple[Ranked, Ranked]:
    """A young item has a score as a trained item too, and keeps the higher."""
    if not len(young := np.flatnonzero(others.items < count)):
        return lead, others
    if len(lead.items):
        own, places = find_sorted(others.items[young], np.sort(lead.items), np.argsort(lead.items))
        lower = young[own][others.scores[young[own]] <= lead.scores[places]]
        lead = lead.part(np.flatnonzero(~np.isin(lead.items, np.delete(others.items, lower))))
    else:
        lower = young[others.scores[young] <= scores_of(user, weights, others.items[young])]
    return lead, others.part(np.delete(np.arange(len(others.items)), lower))


def _with_interests(user: UserState, weights: Weights, new: Ranked) -> Ranked:
    if not (user.history.interests and len(new.items)):
        return new
    lifts = scores_of(user, {"interests": weights.get("interests", 0)}, new.items, is_new=True)
    return Ranked(new.items, new.scores + lifts)
