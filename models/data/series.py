"""The catalogue's series, and which volume of each a person is to be offered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.products import Products

NO_VOLUME = -1


@dataclass(frozen=True, eq=False)
class Series:
    """The volumes are numbered through, by series and then in order. Several items may be one volume."""

    volumes: Ints  # for each row, or NO_VOLUME
    names: Ints  # for each volume, a code for its series
    numbers: Floats
    listed: Mask  # for each row; a volume that has no listed item is a gap

    @classmethod
    def of(cls, names: Ints, numbers: Floats, listed: Mask, products: Products | None) -> Self | None:
        """`names` has a code or -1 for each row, and `numbers` a number or NaN.

        A member of a group that lacks them takes another member's.
        """
        if not len(rows := np.flatnonzero((names >= 0) & ~np.isnan(numbers))):
            return None
        rows = rows[np.lexsort((numbers[rows], names[rows]))]
        is_first = np.append(True, (np.diff(names[rows]) != 0) | (numbers[rows[1:]] != numbers[rows[:-1]]))
        volumes = np.full(len(names), NO_VOLUME)
        volumes[rows] = is_first.cumsum() - 1
        if products is not None:
            of_products, leading = np.full(len(names), NO_VOLUME), rows[products.distinct(rows)]
            of_products[products.labels[leading]] = volumes[leading]
            volumes = np.where(volumes == NO_VOLUME, of_products[products.labels], volumes)
        return cls(volumes, names[rows[is_first]], numbers[rows[is_first]], listed)

    def with_listed(self, listed: Mask) -> Self:
        """It may have further rows, which are in no series."""
        volumes = np.pad(self.volumes, (0, len(listed) - len(self.volumes)), constant_values=NO_VOLUME)
        return replace(self, volumes=volumes, listed=listed)

    def offered(self, had: Ints) -> tuple[Mask, Ints]:
        """The rows that a list may hold for someone who had these.

        Also, for each of them, the next volume if it is the highest of its series, or else NO_VOLUME.
        """
        own, (opening, following) = np.where(had >= 0, self.volumes[had], NO_VOLUME), self._steps
        distinct = np.unique(own[own != NO_VOLUME])
        highest = distinct[np.diff(self.names[distinct], append=-1) != 0]
        is_offered = np.zeros(len(self.names) + 1, np.bool_)
        is_offered[opening[~np.isin(self.names[opening], self.names[highest])]] = True
        is_offered[following[highest]] = is_offered[NO_VOLUME] = True
        return is_offered[self.volumes], np.where(np.isin(own, highest), following[own], NO_VOLUME)

    @cached_property
    def _steps(self) -> tuple[Ints, Ints]:
        """The volumes that open their series, and for each volume the next."""
        count = len(self.names)
        sold = np.flatnonzero(np.bincount(self.volumes[self.listed] + 1, minlength=count + 1)[1:])
        later = np.append(sold, NO_VOLUME)[sold.searchsorted(np.arange(count), side="right")]
        # A prequel opens a series only if nothing else can.
        in_turn = sold[np.argsort(self.numbers[sold] < 1, kind="stable")]
        opening = in_turn[np.unique(self.names[in_turn], return_index=True)[1]]
        return opening, np.where(self.names[later] == self.names, later, NO_VOLUME)
