"""Examples that look like real requests: a history, its shortlist with the features, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, rows_between, starts_of
from models.compute.threads import in_parallel
from models.data.catalog import TrainedItems
from models.data.dataset import Dataset
from models.data.interactions import Interactions
from models.data.purchases import Purchases
from models.data.query import Query
from models.ranking.candidates import shortlist
from models.ranking.ranker import RATINGS
from models.scorers.base import SHORTLIST
from models.training.measuring import ideal
from models.training.split import Targets
from models.version.recommender import Recommender

_AT_ONCE = 256
_BASKET = 3  # so many wanted items on average are no longer one step
# The first candidates are all learned from. Of the others, one stands for each run (a sampled softmax).
_LEADING, _RUN = 30, 7
_KEPT = _LEADING + (SHORTLIST - _LEADING) // _RUN


class Examples(NamedTuple):
    """Lists to learn from. Each has some candidates, of which at least one was wanted."""

    inputs: Floats  # [example, candidate, feature]
    offsets: Floats  # [example, candidate]: the log of how many candidates it stands for
    wanted: Floats  # [example, candidate]: its share of what was wanted
    weights: Floats

    @classmethod
    def taken(cls, parts: list[Self]) -> Self:
        """Joins them and empties the list, since they are large."""
        joined = cls(*map(np.concatenate, zip(*parts, strict=True)))
        parts.clear()
        return joined

    def part(self, rows: Ints | slice) -> Self:
        return type(self)(*(each[rows] for each in self))

    def losses(self, logits: Callable[[Floats], Floats]) -> Floats:
        """Each example's cross-entropy."""
        parts = (self.part(slice(first, first + _AT_ONCE)) for first in range(0, len(self.weights), _AT_ONCE))
        logs = (each.wanted * np.log(softmax(logits(each.inputs) + each.offsets) + 1e-20) for each in parts)
        return -np.concatenate([np.empty(0), *(each.sum(axis=1) for each in logs)])


def softmax(logits: Floats) -> Floats:
    chances: Floats = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -60))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def examples(
    trial: Recommender, data: Dataset, rows: Interactions, targets: Targets, names: Sequence[str]
) -> list[Examples]:
    """Batches of examples with the named features. As when it is served, a list leaves out what was rated."""
    # An item that is in the vocabulary with nobody yet would give away that it comes later.
    eligible, ranker = trial.people > 0, trial.ranker
    known = replace(rows, items=np.where(eligible[rows.items], rows.items, np.int32(-1)))
    weighed, catalog = trial.worths.weigh(rows, trial.scale), TrainedItems(trial.items, trial.categories)
    scorers = [each for each in ranker.scorers.values() if each.is_learned()]
    places = {each.name: place for place, each in enumerate(ranker.features)}
    columns, is_there = [places.get(name, 0) for name in names], np.array([name in places for name in names])
    best_first, is_rated = np.argsort(-trial.people, kind="stable"), rows.types < 0
    is_bought, seed = data.is_purchase(rows), data.seed
    purchases = (known.items[is_bought], rows.times[is_bought])
    places_among = starts_of(is_bought)
    wants_one = (targets.ends - targets.firsts).sum() < _BASKET * targets.size

    def of_batch(first: int) -> Examples:
        some = targets.part(slice(first, first + _AT_ONCE))
        bought = Purchases(
            *purchases, places_among[some.begins], places_among[some.firsts], rows.times[some.firsts]
        )
        traits = [data.traits.get(key, {}) for key in rows.keys[some.users].tolist()] if data.traits else ()
        whole = known, weighed, some.begins, some.firsts, len(eligible), catalog
        query = Query(*whole, bought=bought, traits=traits)
        items = shortlist(scorers, query, eligible, best_first)
        if is_rated.any():
            items[_among(rows, some.begins, some.firsts, is_rated, items)] = -1
        found = _among(rows, some.firsts, some.ends, weighed.likes >= 1, items)
        if wants_one or len(purchases[0]):
            chosen, sizes, wanted = _sampled(items, found, np.random.default_rng([seed, first]))
            features, weights = ranker.describe(scorers, query, chosen), some.weights
            if not wants_one:  # a basket counts by the share of it that could be found
                weights = wanted.sum(axis=1) / (some.ends - some.firsts)
        else:  # of a rater's many likes, only the order at the top matters, and each find adds to nDCG
            features = ranker.describe(scorers, query, items)
            scores = np.where(items >= 0, np.tensordot(ranker.table[RATINGS], features, 1), -np.inf)
            top = np.argsort(-scores, axis=1)[:, :_KEPT]
            features = np.take_along_axis(features, top[None], 2)
            sizes = 1 * (np.take_along_axis(items, top, 1) >= 0)
            wanted = np.take_along_axis(found, top, 1).astype(np.float32)
            weights = wanted.sum(axis=1) / ideal(some.ends - some.firsts)
        kept = np.flatnonzero(wanted.any(axis=1))
        inputs = np.ascontiguousarray(features[columns].transpose(1, 2, 0)[kept])
        inputs *= is_there & (sizes[kept, :, None] > 0)
        wanted = wanted[kept] / wanted[kept].sum(axis=1, keepdims=True)
        return Examples(inputs, np.log(sizes[kept] + 1e-30, dtype=np.float32), wanted, weights[kept])

    return list(in_parallel(of_batch, range(0, targets.size, _AT_ONCE)))


def _among(rows: Interactions, begins: Ints, ends: Ints, counts: Mask, lists: Ints) -> Mask:
    """For lists as [range, place]: whether the entry is the item of a row of that range which counts."""
    sizes, numbers = ends - begins, np.arange(len(lists)) << 32
    places = rows_between(begins, ends)
    pairs = np.sort(np.append((np.repeat(numbers, sizes) + rows.items[places] + 1)[counts[places]], 2**62))
    found: Mask = pairs[pairs.searchsorted(keys := numbers[:, None] + lists + 1)] == keys
    return found


def _sampled(items: Ints, found: Mask, random: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """The candidates that are kept, how many each stands for, and how many of those were wanted."""
    runs, is_real = (each[:, _LEADING:].reshape(len(items), -1, _RUN) for each in (found, items >= 0))
    draws = random.random(runs.shape) + is_real + runs
    places = _LEADING + _RUN * np.arange(runs.shape[1]) + draws.argmax(axis=2)
    chosen = np.hstack([items[:, :_LEADING], np.take_along_axis(items, places, axis=1)])
    wanted = np.hstack([found[:, :_LEADING], runs.sum(axis=2)]).astype(np.float32)
    return chosen, np.hstack([items[:, :_LEADING] >= 0, is_real.sum(axis=2)]), wanted
