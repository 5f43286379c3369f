"""A ridge regression of the next item on the history, for long and dense histories.

A table of pairs counts an item's followers again for each of its neighbours that the history also has. A
regression shares the credit out. With the history's weights falling by r at each step back, and
F[i,j] = Σ r^(steps − 1) over the times that j came after i, the coefficients are (N + r (F + Fᵀ) + λ)⁻¹ F,
where N has the items' counts on its diagonal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.table import WHOLE, Table
from models.compute.top import leading
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Links, Scorer, by_span

_ITEMS, _KEPT = 4_000, 300  # the most popular items, and the largest coefficients of each
_LEAST_STEPS, _LEAST_STEPS_PER_ITEM = 30, 50  # with less, the pairs do as well
_DECAY, _STEPS, _RIDGE = 0.96, 70, 300.0


@dataclass(frozen=True, eq=False)
class AutoregressionScorer(Scorer):
    name = "autoregression"
    provides = by_span(name, 0.0, 0.0, 0.0)
    turns = 4
    is_personal = True

    table: Table

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        log, count = data.log.sample, len(data.items)
        length = np.count_nonzero(np.diff(data.worths.weigh(log, data.scale).baskets)) + 1
        if length < max(_LEAST_STEPS * len(log.keys), _LEAST_STEPS_PER_ITEM * min(count, _ITEMS), 2):
            return None
        counts = np.bincount(log.items, minlength=count)
        head = leading(counts.astype(np.float64), _ITEMS)
        places, size = np.full(count, len(head)), len(head) + 1  # all other items are one
        places[head] = np.arange(len(head))
        items, follows = places[log.items], np.zeros(size * size, np.float32)
        for steps in range(1, _STEPS + 1):
            pairs = (items[:-steps] * size + items[steps:])[log.users[:-steps] == log.users[steps:]]
            np.add.at(follows, pairs, np.float32(_DECAY ** (steps - 1)))
        wanted = follows.reshape(size, size)[:-1, :-1]
        gram = _DECAY * (wanted + wanted.T) + np.diag((counts[head] + _RIDGE).astype(np.float32))
        found = np.ascontiguousarray(linalg.lu_solve(linalg.lu_factor(gram, overwrite_a=True), wanted))
        kept = np.argpartition(-np.abs(found), min(_KEPT, len(head) - 1), axis=1)[:, :_KEPT]
        cells = np.repeat(head, kept.shape[1]), head[kept].ravel()
        table = sparse.coo_array((np.take_along_axis(found, kept, 1).ravel(), cells), (count, count))
        return cls(Table.of(table).rounded())

    def features(self, query: Query, items: Ints) -> Floats:
        own = query.summary
        return np.arcsinh(100 * self.table.sums_at(own.sets(own.by_span), items))

    def links(self, summary: Summary, items: Ints) -> Links:
        return self.table.links(summary.sets(summary.by_span), items), summary.by_span

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.best_sums(own.sets(own.by_span[:, 1].copy()), eligible, SHORTLIST, WHOLE)
