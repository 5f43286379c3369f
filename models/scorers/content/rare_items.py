"""An item that few have seen has few neighbours of its own, so it borrows those nearest to it in text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.table import WHOLE, Table
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import SHORTLIST, Feature, Links, Scorer
from models.scorers.content.scorer import indexed

_RARE, _MOST_COMPARISONS = 5, 200_000_000
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class RareItemScorer(Scorer):
    """`borrowed` grows with the history's weights on a rare item's neighbours in text.

    A list for events does without it, since there the titles' own features are learned.
    """

    name = "rare_items"
    provides = (Feature("borrowed", 1.0, is_fixed=True, for_events=0.0),)
    is_personal = True

    table: Table  # [well-seen item, rare item]
    reliance: Floats  # on the texts: less with each person who had the item

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        """Rare items are placed among the well-seen ones, as new items are."""
        if (content := data.shared(indexed)) is None:
            return None
        index = content.index
        if not 0 < len(rare := np.flatnonzero(data.people[index.anchors] < _RARE)) < len(index.anchors):
            return None
        some = rare[: _MOST_COMPARISONS // len(index.anchors)]
        sentences = index.sentences[some] if content.sentence_model else None
        new_items = content.among(index.anchors[some], index.matrix[some], sentences, rare)
        near = sparse.csr_array(new_items.near.T * new_items.confidence)
        near.data[near.data < _LEAST_WEIGHT] = 0
        near.eliminate_zeros()
        table = Table.of(near)._replace(columns=new_items.rows[near.indices].astype(np.int32))
        return cls(table, (6 / (data.people + 2)).astype(np.float32))

    def features(self, query: Query, items: Ints) -> list[Floats]:
        own = query.summary
        sums = self.table.sums_at(own.sets(own.weights[:, None]), items)[0]
        return [self.reliance[items] * np.log1p(5 * np.maximum(sums, 0))]

    def links(self, summary: Summary, items: Ints) -> Links:
        weights = summary.weights[:, None]
        return self.table.links(summary.sets(weights), items), weights

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.best_sums(own.sets(own.weights), eligible, SHORTLIST, WHOLE)
