"""How many of a list's entries have each value of an attribute. A product counts once."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from app.catalog.attributes import Scalar
from app.serving.column import ByRow
from app.serving.index import CatalogIndex, Filters
from app.serving.keys import VALUED_KINDS, Kind, value_with
from models.compute.arrays import NO_ROWS, Ints, Mask
from models.compute.jit import kernel
from models.compute.top import best
from models.data.products import Runs


class FacetValue(TypedDict):
    value: Scalar
    count: Annotated[int, Field(description="How many of all the matches have it.")]


class Facets:
    """As in `where`, a value that only hidden members of a group have counts for its visible ones."""

    def __init__(self, catalog: CatalogIndex, rows: Mask, filters: Filters, *, grouped: bool) -> None:
        self._catalog, self._grouped, products = catalog, grouped, catalog.products
        self._labels = np.flatnonzero(rows if products is None else products.labels_of(rows))
        visible = passing = catalog.eligible(Filters(for_visitors=filters.for_visitors))
        if products is not None and catalog.stand_ins(filters.for_visitors).size:
            passing = catalog.matching(filters.where) if filters.where else np.ones_like(rows)
        self._members = Runs(NO_ROWS, NO_ROWS) if products is None else products.by_label
        self._masks = rows, visible, passing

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
        counts, samples = _count(self._labels, *self._members, *self._masks, self._grouped, *column)
        had = np.flatnonzero(counts)
        if len(had) > n:  # keys differ between processes, so the items decide among equal counts
            had = had[best(counts[had] - self._catalog.ranks_of(samples[had]) / 2**32, n)]
        for code, item in zip(had.tolist(), self._catalog.ids_at(samples[had]), strict=True):
            given = self._catalog.records[item].values().get(name)
            if (value := value_with((kind, int(column.keys[code])), given)) is not None:
                yield {"value": value, "count": int(counts[code])}


def _in_order(value: Scalar) -> tuple[float, str]:
    return (np.inf, value) if isinstance(value, str) else (value, "")


@kernel
def _count(
    labels: Ints,
    starts: Ints,
    members: Ints,
    is_listed: Mask,
    is_visible: Mask,
    passes: Mask,
    grouped: bool,
    spans: Ints,
    codes: Ints,
    keys: Ints,
) -> tuple[Ints, Ints]:
    """For each value: its count, and a row that has it. Without `starts`, each label is a row alone."""
    counts, samples, seen_in = (
        np.zeros(len(keys), np.int64),
        np.zeros(len(keys), np.int64),
        np.full(len(keys), -1),
    )
    if not len(starts):
        for row in labels:
            for at in range(spans[row, 0], spans[row, 1]) if row < len(spans) else range(0):
                code = codes[at]
                counts[code], samples[code] = counts[code] + 1, row
        return counts, samples
    for label in labels:
        first, end, listed = starts[label], starts[label + 1], 0
        for turn in range(3 if end - first > 1 else 1):  # the listed members, the other visible, the hidden
            for row in members[first:end]:
                if turn != (0 if is_listed[row] else 1 if is_visible[row] else 2) or (
                    turn and not passes[row]
                ):
                    continue
                listed += turn == 0
                for at in range(spans[row, 0], spans[row, 1]) if row < len(spans) else range(0):
                    code = codes[at]
                    if turn != 1 and (seen_in[code] != label or not (turn or grouped)):
                        counts[code], samples[code] = (
                            counts[code] + (1 if grouped or not turn else listed),
                            row,
                        )
                    seen_in[code] = label
    return counts, samples
