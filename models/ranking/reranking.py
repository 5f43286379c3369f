"""The second stage, for a user who has events: the network ranks a shortlist, which then leads the list."""

import numpy as np

from models.compute.arrays import Ints, Mask
from models.compute.top import best
from models.ranking.candidates import without
from models.ranking.network import inputs
from models.ranking.pipeline import page
from models.ranking.ranker import Ranker, Weights
from models.ranking.scoring import NOTHING, Ranked, scores_of
from models.ranking.shortlist import shortlist
from models.scorers.base import UserState
from models.scorers.events.base import visit_of
from models.scorers.events.embedding import EventEmbeddingScorer
from models.scorers.live import LiveScorer

_FROM_WEIGHTS = 100
_IN_FULL = ("interests", "rise")  # these steer as much as ever, however many events the user has
_MOST_DISLIKED = 20


def rerank(user: UserState, ranker: Ranker, weights: Weights, eligible: Mask, left_out: Ints) -> Ranked:
    """Where the user also has ratings, picks or interests, the weights add candidates and have a share."""
    history = user.history
    if ranker.network is None or not np.count_nonzero(history.events.items >= 0):
        return NOTHING
    visit, embedding = visit_of(user), user.scorer(EventEmbeddingScorer)
    items = shortlist(user.scorers, visit, without(eligible, left_out))[0]
    items, share = items[items >= 0].astype(np.int64), ranker.network_share(history)
    if is_mixed := share < 1 or bool(history.interests):
        others = page(user, weights, eligible, left_out, _FROM_WEIGHTS).items
        items = np.union1d(items, others[others < embedding.item_count])
    if user.catalog.news.pulse is not None:
        rising = np.setdiff1d(user.scorer(LiveScorer).propose(user), left_out)
        items = np.union1d(items, rising[eligible[rising]])
    if not len(items):
        return NOTHING
    scores = share * ranker.network.logits(inputs(user.scorers, visit, items[None].astype(np.int32)))[0]
    if is_mixed:
        shared = {name: weight * (1 if name in _IN_FULL else 1 - share) for name, weight in weights.items()}
        scores += scores_of(user, shared, items)
    elif user.catalog.news.pulse is not None:
        scores += scores_of(user, {"rise": weights["rise"]}, items)
    if len(disliked := history.disliked):
        scores += ranker.likeness_to_disliked * embedding.likeness(items, disliked[:_MOST_DISLIKED]) ** 3
    order = best(scores, len(scores))
    return Ranked(items[order], scores[order])
