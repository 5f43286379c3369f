"""What goes into a basket with a cart. Pairs of items are sparse, so their lift starts from that of their
kinds, and that from their aisles'.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.baskets.kinds import Kinds, kinds_of
from models.scorers.baskets.lifts import Baskets, Lifts

_ENTRIES_PER_ITEM, _WIDEST = 30, 500
_OF_KINDS, _OF_ITEMS, _DAMPING = 1.5, 0.25, 0.25
_TELLING = 2.0  # kinds with a lift below this merely meet in large baskets
_LATELY, _STAPLES = 0.15, 0.99


@dataclass(frozen=True, eq=False)
class BasketScorer(Scorer):
    """The two add up to about the log of an item's chance to share a basket with an item of the cart.

    `with_cart` is its lift, of which a small one counts for less. In `basket_popularity` a staple counts only
    so far, or everything would go with bananas.
    """

    name = "baskets"
    provides = tuple(
        Feature(own, is_fixed=True, for_complements=1.0) for own in ("with_cart", "basket_popularity")
    )
    turns = 24

    bases: Floats
    kinds: Kinds
    of_items: Lifts
    of_kinds: Lifts
    of_aisles: Lifts

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if data.is_trial or not data.event_count:
            return None
        log, count = data.log.sample, len(data.items)
        baskets = Baskets.of(log.only(data.is_purchase(log)), np.random.default_rng(data.seed))
        if not len(baskets.items):
            return None
        kinds, aisles = found = data.shared(kinds_of)

        def lifts(of_lines: Ints, things: Ints, damping: float) -> Lifts:
            size = min(_ENTRIES_PER_ITEM * count // (int(things.max()) + 1), _WIDEST)
            return Lifts.of(baskets, of_lines, things, size, damping)

        items, each_kind = np.arange(count), np.arange(len(aisles))
        tables = lifts(items, items, 0), lifts(kinds, each_kind, _DAMPING), lifts(kinds, aisles, _DAMPING)
        return cls(_bases(baskets, count), found, *tables)

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [query.for_each(items, self._of_cart), self.bases[items]]

    def of_new_items(self, query: Query, rows: Ints) -> dict[str, Floats]:
        lifts, bases = np.zeros(len(rows)), np.full(len(rows), self.bases.min())
        own, nearest = query.catalog.live.closest(rows)
        lifts[own], bases[own] = self._of_cart(query, nearest), self.bases[nearest]
        return {"with_cart": lifts, "basket_popularity": bases}

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        """By the stored pairs alone, so that the work does not grow with the cart times the catalogue."""
        if query.relation != "complements":
            return None
        (kinds, aisles), cart = self.kinds, query.cart.tolist()
        by_aisle, by_kind, by_item = (
            np.zeros(len(own.masses)) for own in (self.of_aisles, self.of_kinds, self.of_items)
        )
        for row in cart:
            some = self.of_aisles.partners(aisle := aisles[kinds[row]])
            by_aisle[some] += (lifts := self.of_aisles.at(aisle, some, 1.0, _OF_KINDS)) * _gate(lifts)
            some = self.of_kinds.partners(kinds[row])
            by_kind[some] += (lifts := self._of_kind(kinds[row], some)) * _gate(lifts)
            by_item[some := self.of_items.partners(row)] += self._of_item(row, some)
        by_kind = np.where(by_kind > 0, by_kind, by_aisle[aisles] / 2) + len(cart) / 2 + 1e-9
        scores = self.bases + np.log(np.maximum(by_kind[kinds], by_item)) - 20 * np.isin(kinds, kinds[cart])
        return best_eligible(np.arange(len(kinds)), scores, eligible, SHORTLIST)[None]

    def _of_kind(self, kind: int, others: Ints) -> Floats:
        aisles = self.kinds.aisles
        priors = self.of_aisles.at(aisles[kind], aisles[others], 1.0, _OF_KINDS)
        return self.of_kinds.at(kind, others, priors, _OF_KINDS)

    def _of_item(self, row: int, others: Ints) -> Floats:
        priors = self._of_kind(self.kinds.of_items[row], self.kinds.of_items[others])
        return self.of_items.at(row, others, priors, _OF_ITEMS) * _gate(priors)

    def _of_cart(self, query: Query, items: Ints) -> Floats:
        sums, cart = np.zeros(len(items)), query.cart.tolist()
        for row in cart:
            sums += self._of_item(row, items)
        return np.log(sums / len(cart)) if cart else sums


def _gate(lifts: Floats) -> Floats:
    """A factor that is small for a lift which chance may explain. It is 1 for a lift of 1."""
    factors: Floats = (1 + _TELLING**3) / (1 + (_TELLING / lifts) ** 3)
    return factors


def _bases(baskets: Baskets, item_count: int) -> Floats:
    sizes = baskets.sizes
    weights = (sizes - 1) / np.sqrt(sizes) * (0.03 + np.exp(-baskets.ages / _LATELY))
    sums = np.bincount(baskets.items, weights, item_count) + 0.3
    return np.asarray(-np.log1p(np.quantile(sums, _STAPLES) / sums), np.float32)
