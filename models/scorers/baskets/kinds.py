"""Kinds of thing, which a shop does not declare: frosting is one, and cake mix another of the same aisle.

An item's aisle is its most specific category. Within an aisle, items with much the same words in their titles
are a kind. A word counts as far as it belongs to that aisle, so a brand or a unit counts little.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.jit import kernel
from models.compute.table import Table
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.terms import title_words

_LEAST_COSINE, _MOST_COMPARED = 0.5, 200
_PER_RIVAL, _MOST_RIVALS = 0.4, 10


class Kinds(NamedTuple):
    of_items: Ints
    aisles: Ints  # of each kind


@dataclass(frozen=True, eq=False)
class KindScorer(Scorer):
    """Whether an item is of the kind, or from the aisle, of any item of a cart."""

    name = "kinds"
    provides = (
        Feature("same_kind", is_fixed=True, for_complements=-20.0),
        Feature("same_aisle", is_fixed=True, for_complements=-0.3),
        Feature("other_kind", is_fixed=True, for_alternatives=-30.0),
        Feature("other_aisle", is_fixed=True, for_alternatives=-30.0),
    )
    turns = 8

    people: Ints
    kinds: Kinds

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if data.is_trial or not (any(data.described.titles.values()) or len(data.categories.names)):
            return None
        return cls(data.people, data.shared(kinds_of))

    def features(self, query: Query, items: Ints) -> Floats:
        return query.for_each(items, self._of_cart).transpose(1, 0, 2)

    def of_new_items(self, query: Query, rows: Ints) -> dict[str, Floats]:
        found, (own, nearest) = np.zeros((4, len(rows))), query.catalog.live.closest(rows)
        found[2:] = 1
        found[:, own] = self._of_cart(query, nearest)
        return dict(zip((each.name for each in self.provides), found, strict=True))

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        if query.relation != "alternatives":
            return None
        same = self._of_cart(query, np.arange(len(self.people)))[:2].sum(axis=0)
        items = np.flatnonzero(same)
        scores = 100 * same[items] + np.log1p(self.people[items])
        return best_eligible(items, scores, eligible, SHORTLIST)[None]

    def markdowns(self, query: Query, items: Ints, scores: Floats) -> Floats:
        """Marks an item down for each better one of its kind, so that complements are of several kinds."""
        order = np.lexsort((items, -scores, kinds := self.kinds.of_items[items]))
        rivals = np.empty(len(items))
        rivals[order] = np.arange(len(items)) - kinds[order].searchsorted(kinds[order])
        return _PER_RIVAL * np.minimum(rivals, _MOST_RIVALS)

    def _of_cart(self, query: Query, items: Ints) -> Floats:
        own, kinds = self.kinds.of_items[query.cart], self.kinds.of_items[items]
        same = np.isin(kinds, own), np.isin(self.kinds.aisles[kinds], self.kinds.aisles[own])
        return np.array([*same, ~same[0], ~same[1]], np.float32)


def kinds_of(data: Dataset) -> Kinds:
    ids, listed = data.items.ids, data.described.categories
    sizes = Counter(name for item in ids for name in listed.get(item, ()))
    names = [
        min(listed.get(item) or [""], key=lambda name: (sizes[name] < 2, sizes[name], name)) for item in ids
    ]
    aisles, words = np.unique(names, return_inverse=True)[1], data.described.shared(title_words)
    rows = np.repeat(np.arange(len(ids)), np.diff(words.starts))
    _, terms, in_aisle = np.unique(
        aisles[rows] << 32 | words.columns, return_inverse=True, return_counts=True
    )
    own, anywhere = in_aisle[terms], np.bincount(words.columns)[words.columns]
    # A word that no other item of the aisle has, as a name, tells nothing of its kind.
    squares = np.log(own) * own / anywhere * np.log((len(ids) + 1) / anywhere)
    values = np.sqrt(squares / (np.bincount(rows, squares)[rows] + 1e-12))
    vectors = Table.of(sparse.csr_array((values, terms, words.starts), (len(ids), len(in_aisle) + 1)))
    leaders = _leaders(vectors, np.argsort(-data.people, kind="stable"), len(in_aisle) + 1)
    # Without a title, the category is all that tells an item's kind.
    is_bare = (np.diff(words.starts) == 0) & (np.array(names) != "")
    _, firsts, kinds = np.unique(
        np.where(is_bare, -1 - aisles, leaders), return_index=True, return_inverse=True
    )
    return Kinds(kinds.astype(np.int32), aisles[firsts].astype(np.int32))


@kernel
def _leaders(vectors: Table, best_first: Ints, term_count: int) -> Ints:
    """Each item follows the nearest earlier leader that is near enough, or else becomes one."""
    starts, terms, values = vectors
    leaders, sums = np.arange(len(best_first)), np.zeros(len(best_first), np.float32)
    # For each term, a linked list of its first leaders' entries.
    heads, sizes = np.full(term_count, -1), np.zeros(term_count, np.int64)
    links, owners = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    for item in best_first:
        highest = _LEAST_COSINE
        for is_adding in (True, False):
            for own in range(starts[item], starts[item + 1]):
                other = heads[terms[own]]
                while other >= 0:
                    leader = owners[other]
                    if sums[leader] > highest and not is_adding:
                        highest, leaders[item] = sums[leader], leader
                    sums[leader] = sums[leader] + values[own] * values[other] if is_adding else 0
                    other = links[other]
        for own in range(starts[item], starts[item + 1] if leaders[item] == item else 0):
            term = terms[own]
            if sizes[term] < _MOST_COMPARED:
                links[own], owners[own], heads[term], sizes[term] = heads[term], item, own, sizes[term] + 1
    return leaders
