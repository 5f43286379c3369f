"""The index of the items' groups and series. A catalogue that has neither pays nothing for it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from app.serving.records import ItemRecord
from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.data.products import NO_POOLS, Pools, Products
from models.data.series import NO_VOLUME, Series


class Rows(NamedTuple):
    """What the index needs to know of the catalogue's rows."""

    listed: Mask
    by_default: Callable[[], Ints]  # all of them: those that make a card first, and then by id
    positions: Callable[[Collection[str]], Ints]


@dataclass(frozen=True)
class ProductIndex:
    people: Ints = field(default_factory=lambda: NO_ROWS)  # the version's
    pools: Pools = NO_POOLS
    products: Products | None = None
    series: Series | None = None
    # [group's code or series' code or volume, row], with NaN for none. Later rows have none.
    _fields: Floats = field(default_factory=lambda: np.empty((3, 0)))
    _codes: defaultdict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def renumbered(self, new_rows: Ints, people: Ints, pools: Pools, rows: Rows) -> "ProductIndex":
        """The same index with another version's rows."""
        own = np.flatnonzero(~np.isnan(self._fields).all(axis=0))
        fields = np.full((3, new_rows[own].max(initial=-1) + 1), np.nan)
        fields[:, new_rows[own]] = self._fields[:, own]
        return replace(self, people=people, pools=pools, _fields=fields)._built(rows)

    def updated(self, changed: Ints, records: Sequence[ItemRecord], rows: Rows) -> "ProductIndex":
        """The rows `changed` now have these records."""
        if not (self._fields.size or self.products or any(each.group or each.series for each in records)):
            return self
        given = np.array(list(map(self._coded, records))).reshape(-1, 3).T
        stored = np.full((3, len(changed)), np.nan)
        is_held = changed < self._fields.shape[1]
        stored[:, is_held] = self._fields[:, changed[is_held]]
        if not np.array_equal(given, stored, equal_nan=True):
            fields = self._padded(len(rows.listed))
            fields[:, changed] = given
            return replace(self, _fields=fields)._built(rows)
        series = self.series
        if series and (
            len(rows.listed) > len(series.volumes) or (series.volumes[changed] != NO_VOLUME).any()
        ):
            series = series.with_listed(rows.listed)
        return replace(self, products=self.products and self.products.grown(len(rows.listed)), series=series)

    def _coded(self, record: ItemRecord) -> tuple[float, ...]:
        codes = (np.nan if name is None else self._codes[name] for name in (record.group, record.series))
        return *codes, np.nan if record.series is None or record.volume is None else record.volume

    def _padded(self, row_count: int) -> Floats:
        return np.pad(self._fields, ((0, 0), (0, row_count - self._fields.shape[1])), constant_values=np.nan)

    def _built(self, rows: Rows) -> "ProductIndex":
        if not (self._fields.size or len(self.pools.members)):
            return replace(self, products=None, series=None)
        fields, products = self._padded(len(rows.listed)), None
        groups, names = np.nan_to_num(fields[:2], nan=-1).astype(np.int64)
        if groups.max() >= 0 or len(self.pools.members):
            members = rows.positions(self.pools.members.ids)
            products = Products.of(groups, rows.by_default(), self.people, self.pools, members)
        return replace(self, products=products, series=Series.of(names, fields[2], rows.listed, products))
