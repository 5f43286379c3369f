"""New items in lists. Their scores and the trained items' meet as shares of what the user turns to next."""

import math
from collections.abc import Callable

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, find_sorted
from models.compute.tilt import tilted
from models.data.biases import DAMPING
from models.data.news import News, Pulse
from models.ranking.scoring import NOTHING, Ranked
from models.ratings.model import Posterior
from models.scorers.base import UserState
from models.scorers.content import ContentScorer
from models.scorers.live import LiveScorer
from models.scorers.popularity import PopularityScorer

# The best HEAD trained items are assumed to get this share of the attention that all trained items get.
HEAD, _HEAD_SHARE = 50, 0.3
_LEAST_TRAINED_SHARE = 0.02
# People have had their chance at a trained item, whereas all of a new one's audience is still to come.
_NOVELTY = 3.0
_NEW_ITEMS_SHARE = 0.15  # at most, of them all together: many items without an event are a back catalogue
_PERSONAL = 0.7
_RATINGS_MASS = 1_000
_STAND_INS = 3
_LARGEST_SHARE = 0.3


def has_news(user: UserState) -> bool:
    news = user.catalog.news
    return bool(news.placed is not None or news.pulse is not None or len(news.ratings.rows))


def scored(user: UserState, own_rows: Ints, left: Mask, head: Callable[[], Floats]) -> Ranked:
    """The new items of which something is known. `head` gives the log scores of the best trained items."""
    news, live = user.catalog.news, user.scorer(LiveScorer)
    rows: list[Ints] = []
    shares: list[Floats] = []
    trained_share = 1.0
    if (placed := news.placed) is not None:
        logs = user.scorer(ContentScorer).log_shares(user.scorers, placed, user.voters, user.votes)
        logs += math.log(min(_NOVELTY, _NEW_ITEMS_SHARE / np.exp(placed.log_shares).sum()))
        own, places = find_sorted(placed.rows, news.ratings.rows)
        logs[own] -= np.log1p((news.ratings.counts - news.ratings.likes)[places] / DAMPING)
        rows.append(placed.rows)
        shares.append(np.exp(np.minimum(logs, math.log(_LARGEST_SHARE))))
    rows.append(news.ratings.rows)
    shares.append(news.ratings.likes / (news.ratings.since_training + _RATINGS_MASS))
    if (pulse := news.pulse) is not None:
        is_new, total = pulse.rows >= live.item_count, pulse.counts.sum() + float(live.prior_mass)
        trained_share = max(1 - pulse.counts[is_new].sum() / total, _LEAST_TRAINED_SHARE)
        is_new[news.placed_at(pulse.rows)[0]] = True
        # An item that nobody has met yet keeps its prior, or it would never get its first event.
        rows.append(pulse.rows[is_new])
        shares.append(_personal(pulse, own_rows)[is_new] / total)
    distinct, places = np.unique(np.concatenate(rows), return_inverse=True)
    sums = np.bincount(places, np.concatenate(shares)) * left[distinct]
    if not sums.any():
        return NOTHING
    best = head()
    level = float(np.logaddexp.reduce(best)) - math.log(_HEAD_SHARE * trained_share) if len(best) else 0.0
    return Ranked(distinct[sums > 0], (level + np.log(sums[sums > 0])).astype(np.float32))


def stand_ins(news: News, rows: Ints) -> tuple[Ints, Floats]:
    """The trained items that vote in place of these new ones, and their votes, all below a like's."""
    _, places = news.placed_at(rows)
    if news.placed is None or not len(places):
        return np.empty(0, np.int64), np.empty(0, np.float32)
    near = news.placed.near[places]
    items, votes = [], []
    for row, confidence in enumerate(news.placed.confidence[places].tolist()):
        own = slice(near.indptr[row], near.indptr[row + 1])
        order = np.argsort(-near.data[own], kind="stable")[:_STAND_INS]
        items.append(near.indices[own][order])
        votes.append(0.9 * confidence**0.5 * near.data[own][order] / near.data[own][order].sum())
    distinct, inverse = np.unique(np.concatenate(items), return_inverse=True)
    return distinct.astype(np.int64), np.bincount(inverse, np.concatenate(votes)).clip(max=0.9).astype(
        np.float32
    )


def informed(
    user: UserState, posterior: Posterior, rows: Ints, probabilities: Floats, values: Floats
) -> Floats:
    """Moves new items' predicted ratings toward those of their neighbours, and then of their first raters."""
    news, shifts = user.catalog.news, np.zeros(len(rows))
    own, places = news.placed_at(rows)
    is_new = rows[own] >= user.scorer(PopularityScorer).item_count
    if news.placed is not None and is_new.any():
        own, places = own[is_new], places[is_new]
        placed = news.placed.part(places)
        neighbours, theirs = np.unique(placed.near.indices).astype(np.int64), np.zeros(placed.near.shape[1])
        theirs[neighbours] = posterior.probabilities(neighbours) @ values
        trust = user.scorer(ContentScorer).rating_trust[1 * placed.by_sentences] * placed.confidence
        shifts[own] = trust * (placed.near @ theirs - probabilities[own] @ values)
    own, places = find_sorted(rows, news.ratings.rows)
    if len(own):
        counts, sums = news.ratings.counts[places], news.ratings.sums[places]
        offsets = sums - counts * user.scorer(LiveScorer).mean_rating
        shifts[own] = (DAMPING * shifts[own] + offsets) / (counts + DAMPING)
    if len(moved := np.flatnonzero(shifts)):
        probabilities = probabilities.astype(np.float64)
        probabilities[moved] = tilted(probabilities[moved], values, shifts[moved])
    return probabilities


def _personal(pulse: Pulse, own_rows: Ints) -> Floats:
    """The counts, mostly shared out by the people whose recent items are like the user's (user-based kNN)."""
    _, places = find_sorted(own_rows, pulse.known_rows)
    if not len(places):
        return pulse.counts
    theirs = pulse.people @ np.square(pulse.known_by[places].sum(axis=0))
    if not theirs.any():
        return pulse.counts
    mixed: Floats = (1 - _PERSONAL) * pulse.counts + _PERSONAL * pulse.counts.sum() * theirs / theirs.sum()
    return mixed
