"""The list of what a person may want to buy again. It goes by their habits alone, so it needs no training."""

import math

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.catalog import Catalog
from models.data.profile import DAY, Events, Profile
from models.data.purchases import Purchases
from models.data.vocabulary import UNKNOWN
from models.ranking.order import Order, Ranked
from models.ranking.products import order_of, sources_at
from models.ranking.rules import Rules
from models.scorers.baskets.habits import HabitScorer, habits_of
from models.version.explaining import with_pins
from models.version.replies import BoughtAgain

_JUST_BOUGHT = 1.5  # days


class BuyAgainList:
    """One person's list. The products that they bought are numbered by their places in `_keys`."""

    def __init__(self, scorer: HabitScorer, catalog: Catalog, profile: Profile, *, grouped: bool) -> None:
        self._scorer, self._catalog, self._products = scorer, catalog, catalog.products if grouped else None
        self._bought = bought = Events.of(profile.bought)
        self._rows, baskets = catalog.positions(bought.items), bought.in_baskets()
        self._keys = np.unique(self._labels(self._rows[self._rows >= 0]))
        self._table = scorer.rows(sources_at(catalog, self._keys))
        rows = catalog.positions(baskets.items)
        numbers = np.where(rows >= 0, self._keys.searchsorted(self._labels(rows)), UNKNOWN)
        self._habits = habits_of(Purchases.of_person(numbers, baskets.times, profile.at), self._table)

    def order(self, eligible: Mask) -> Order:
        """Of a group's members, the one that was bought last comes first."""
        ranked = Ranked(self._keys[self._habits.items], self._scores()).best()
        return order_of(ranked, eligible, self._products, self._rows[::-1])

    def described(self, entries: Ranked, rules: Rules) -> BoughtAgain:
        is_known = self._rows >= 0
        numbers = self._keys.searchsorted(self._labels(self._rows[is_known]))
        last = np.full(len(self._keys), -(2**63))
        np.maximum.at(last, numbers, np.array(self._bought.times, np.int64)[is_known])
        own = self._keys.searchsorted(self._labels(entries.items))
        places, times = np.argsort(self._habits.items)[own], last[own].tolist()
        gaps = self._scorer.sure_gaps(self._habits)[places].tolist()
        is_due = self._scorer.is_due(self._habits, self._table)[places].tolist()
        why = with_pins(["due_again" if each else "bought_before" for each in is_due], entries.items, rules)
        return BoughtAgain(
            self._catalog.ids_at(entries.items),
            entries.factors(),
            why,
            counts=np.bincount(numbers, minlength=len(last))[own].tolist(),
            last_times=times,
            due_times=[
                None if math.isnan(gap) else time + round(gap * 86_400) * (DAY // 86_400)
                for time, gap in zip(times, gaps, strict=True)
            ],
        )

    def _scores(self) -> Floats:
        """People do buy a thing two days running, but a row looks blind if that comes before what is due."""
        scores, is_due = self._scorer.log_shares(self._habits), self._scorer.is_due(self._habits, self._table)
        is_fresh = ~is_due & (self._habits.clocks[:, 3] < _JUST_BOUGHT)
        if is_due.any() and is_fresh.any():
            scores[is_fresh] -= max(scores[is_fresh].max() - scores[is_due].min() + 0.01, 0)
        return scores

    def _labels(self, rows: Ints) -> Ints:
        return rows if self._products is None else self._products.labels[rows]
