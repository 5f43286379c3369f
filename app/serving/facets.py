"""How many of a list's entries have each value of an attribute. A product counts once."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from app.catalog.attributes import CATEGORIES, Scalar
from app.serving.column import ByRow
from app.serving.index import CatalogIndex, Filters
from app.serving.keys import VALUED_KINDS, Kind, value_with
from models.compute.arrays import Ints, Mask
from models.compute.jit import kernel
from models.compute.top import best

_ALWAYS = -1  # a member that adds 1, even if another of its product has the value


class FacetValue(TypedDict):
    value: Scalar
    count: Annotated[int, Field(description="How many of all the matches have it.")]


class Facets:
    """As in `where`, a value that only hidden members of a group have counts for its visible ones.

    A category does not, since the filter `categories` would not find it.
    """

    def __init__(self, catalog: CatalogIndex, rows: Mask, filters: Filters, *, grouped: bool) -> None:
        self._catalog, self._is_listed = catalog, rows
        self._members: Ints = np.empty((0, 3), np.int32)
        if (products := catalog.products) is None:
            self._singles: Ints = np.flatnonzero(rows)
            self.total = len(self._singles)
            return
        visible = passing = rows[:0]
        if catalog.stand_ins(filters.for_visitors) is not None:
            visible = catalog.eligible(Filters(for_visitors=filters.for_visitors))
            passing = catalog.members(filters)
        labels = np.flatnonzero(products.labels_of(rows))
        self.total = len(labels) if grouped else int(np.count_nonzero(rows))
        self._singles, self._members = _singles_and_members(
            labels, *products.by_label, rows, visible, passing, grouped
        )

    def of(self, name: str, n: int) -> list[FacetValue]:
        """The commonest values first."""
        columns = self._catalog.attributes.columns
        found = [
            each
            for kind in VALUED_KINDS
            if (name, kind) in columns
            for each in self._commonest(name, kind, columns[name, kind].by_row, n)
        ]
        return sorted(found, key=lambda each: (-each["count"], *_in_order(each["value"])))[:n]

    def _commonest(self, name: str, kind: Kind, column: ByRow, n: int) -> Iterator[FacetValue]:
        members = self._members[self._is_listed[self._members[:, 0]]] if name == CATEGORIES else self._members
        counts, samples = _count(self._singles, members, *column[:3])
        had = np.flatnonzero(counts)
        if len(had) > n:  # keys differ between processes, so the items decide among equal counts
            had = had[best(counts[had] - self._catalog.ranks_of(samples[had]) / 2**32, n)]
        for key, count, row in zip(
            *(each[had].tolist() for each in (column.keys, counts, samples)), strict=True
        ):
            if key not in column.values:
                given = self._catalog.record_at(row).values().get(name)
                if (value := value_with((kind, key), given)) is None:
                    continue  # the item has changed since
                column.values[key] = value
            yield {"value": column.values[key], "count": count}


def _in_order(value: Scalar) -> tuple[float, str]:
    return (np.inf, value) if isinstance(value, str) else (value, "")


@kernel
def _singles_and_members(
    labels: Ints, starts: Ints, rows: Ints, is_listed: Mask, is_visible: Mask, passes: Mask, grouped: bool
) -> tuple[Ints, Ints]:
    """The rows that stand alone, and for each member of the others: its row, its label, and what it adds.

    The listed members come first. The other visible ones add nothing, but keep a hidden one from adding.
    """
    singles, count, others = np.empty(len(labels) + 1, np.int64), 0, np.empty(len(labels) + 1, np.int64)
    size = 0
    for at, label in enumerate(labels):
        own = starts[label + 1] - starts[label]
        singles[count] = others[at - count] = label
        count, size = count + (own == 1), size + own * (own > 1)
    members, size = np.empty((size + 1, 3), np.int32), 0
    for label in others[: len(labels) - count]:
        first = size
        for at in range(starts[label], starts[label + 1]):
            members[size, 0], members[size, 1], members[size, 2] = rows[at], label, 1 if grouped else _ALWAYS
            size += is_listed[rows[at]]
        adds = 1 if grouped else size - first
        for is_shown in (True, False):
            for at in range(starts[label], starts[label + 1] if len(passes) else 0):
                row = rows[at]
                members[size, 0], members[size, 1], members[size, 2] = row, label, 0 if is_shown else adds
                size += passes[row] & (is_visible[row] == is_shown) & ~is_listed[row]
    return singles[:count], members[:size]


@kernel
def _count(singles: Ints, members: Ints, spans: Ints, codes: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """For each value: its count, and a row that has it."""
    found = np.zeros((len(keys), 3), np.int32)  # those two, and the last product that had it
    found[:, 2] = -1
    for row in singles:
        if row < len(spans):
            for at in range(np.uint64(spans[row, 0]), np.uint64(spans[row, 1])):
                code = np.uint64(codes[at])
                found[code, 0], found[code, 1] = found[code, 0] + 1, row
    for member in range(len(members)):
        row, label, adds = members[member, 0], members[member, 1], members[member, 2]
        if row < len(spans):
            for at in range(np.uint64(spans[row, 0]), np.uint64(spans[row, 1])):
                code = np.uint64(codes[at])
                found[code, 0] += 1 if adds == _ALWAYS else adds * (found[code, 2] != label)
                found[code, 1], found[code, 2] = row, label
    return found[:, 0], found[:, 1]
