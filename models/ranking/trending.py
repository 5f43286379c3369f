"""The list of what is trending: the one pipeline, with no history and no version."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.catalog import Catalog
from models.data.history import History
from models.data.news import NO_NEWS, News
from models.ranking.order import Order
from models.ranking.ranker import Ranker, Weights
from models.ranking.rules import Likeness, Rules, ruled_page
from models.ranking.scoring import Ranked
from models.scorers.base import UserState
from models.scorers.popularity import PopularityScorer
from models.scorers.trending import TrendingScorer

TRENDING: Weights = {"trend": 1.0}

_NONE = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class _TrendingItems:
    """A catalogue whose candidates are the items with a trend.

    They pass as new items, the strongest first, so that tiers cannot put a little-known one late.
    """

    whole: Catalog
    new_rows: Ints
    news: News = NO_NEWS

    def ids_at(self, rows: Ints) -> list[str]:
        return self.whole.ids_at(rows)

    def rows_of(self, ids: Collection[str]) -> Ints:
        return self.whole.rows_of(ids)

    def positions(self, ids: Collection[str]) -> Ints:
        return self.whole.positions(ids)

    def categories_of(self, item: str) -> Collection[str]:
        return self.whole.categories_of(item)

    def rows_in(self, categories: Collection[str]) -> Ints:
        return self.whole.rows_in(categories)

    def rating_counts(self, rows: Ints) -> Floats:
        return self.whole.rating_counts(rows)


@dataclass(frozen=True)
class TrendingList:
    """Trends by the rows of one catalogue. It serves any filters and any page."""

    _nobody: UserState

    @classmethod
    def of(cls, trends: Mapping[str, float], catalog: Catalog) -> Self:
        """Items that the catalogue lacks are left out. Ties go by id."""
        rows = catalog.rows_of(trends)
        ids = catalog.ids_at(rows)
        by_row = np.zeros(rows.max(initial=-1) + 1, np.float32)
        by_row[rows] = [trends[item] for item in ids]
        rows = rows[sorted(range(len(ids)), key=ids.__getitem__)]
        candidates = _TrendingItems(catalog, rows[np.argsort(-by_row[rows], kind="stable")])
        untrained = PopularityScorer(_NONE, np.empty(0, np.float32))
        scorers, history = {each.name: each for each in (untrained, TrendingScorer(by_row))}, History.empty()
        return cls(UserState(history, Ranker(TRENDING, {}, {}).votes(history, None), scorers, candidates))

    @property
    def size(self) -> int:
        return len(self._nobody.catalog.new_rows)

    def page(self, eligible: Mask, n: int, offset: int, rules: Rules, likeness: Likeness) -> Ranked:
        """A pinned item needs no trend."""
        order = Order(self._nobody, TRENDING, eligible, _NONE)
        return ruled_page(order, rules, likeness, n, offset, is_log=False)
