"""Order and co-occurrence: item-to-item tables from the log, each read over three spans of the history."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress, round_to_bfloat16, to_bfloat16, workspace
from models.compute.jit import kernel
from models.compute.lanes import LANES, ONE_VECTOR, add_to, fetch, from_bfloat16, load, scratch
from models.compute.table import MOST_SOURCES, Sets, Table, added, product, read_until, row_size
from models.compute.threads import in_parallel
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import SPANS, Summary
from models.scorers.base import SHORTLIST, Links, Scorer, by_span
from models.scorers.sequence.pairs import find_pairs, near_items
from models.scorers.terms import title_neighbours

PARTS = ("follows", "precedes", "together", "two_hops")
_PARTS, _SPANS = len(PARTS), len(SPANS)
_FEATURES = (1 + _PARTS) * _SPANS
# An item's features are the lanes of one vector. These rows have 1 in the lanes of a table, or of a span.
assert _FEATURES <= LANES
_OF_TABLE = (np.arange(LANES) // _SPANS == np.arange(1 + _PARTS)[:, None]).astype(np.float32)
_OF_SPAN = (np.arange(LANES) % _SPANS == np.arange(_SPANS)[:, None]).astype(np.float32)
_MOST_READ = 6_000
_WIDEST, _ITEMS_PER_ENTRY, _MOST_ENTRIES = 350, 20, 9_000_000
_FIRST_HOP = 30
_OF_TITLES = 0.1
_ROWS_AT_ONCE = 4_096


@dataclass(frozen=True, eq=False)
class RelatedScorer(Scorer):
    """A feature is log(1 + 100 Σ weight × S[item of the history, candidate]), for each of five tables S.

    `related` is the sum of its PARTS, and of similar titles as far as the log knows the item. The parts are
    kept for its pairs alone, so that one pass reads them all.
    """

    name = "related"
    provides = (
        *by_span("related", 0.1, 0.2, 0.1, for_carts=2.0, for_complements=0.25),
        *by_span("follows", 0.3, 0.3, 0.1),
        *by_span("precedes", 0.1, 0.1, 0.0),
        *by_span("together", 0.0, 0.1, 0.1),
        *by_span("two_hops", 0.1, 0.2, 0.1),
    )
    turns = 8
    is_personal = True

    table: Table
    parts: Ints  # [entry of the table, one of PARTS], as bfloat16

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not len(data.log):
            return None
        titles = (
            sparse.diags_array(_OF_TITLES * data.in_log) @ data.described.shared(title_neighbours).as_matrix()
        )
        two_hops = _two_hops(data)
        related = added([data.shared(near_items), two_hops, Table.of(titles)], _width(len(data.items)))
        return cls.of(
            related._replace(values=round_to_bfloat16(related.values)), [*data.shared(find_pairs), two_hops]
        )

    @classmethod
    def of(cls, table: Table, parts: Sequence[Table]) -> Self:
        found = np.empty((len(table.columns), len(parts)), np.uint16)

        def fill(first: int) -> None:
            starts = table.starts[first : first + _ROWS_AT_ONCE + 1]
            values = partial(_values_at, starts, table.columns, first, workspace(len(table.starts)).floats)
            for column, part in enumerate(parts):
                found[starts[0] : starts[-1], column] = to_bfloat16(values(part))

        list(in_parallel(fill, range(0, table.item_count, _ROWS_AT_ONCE)))
        return cls(table, found)

    def features(self, query: Query, items: Ints) -> Floats:
        own, slots = query.summary, workspace(len(self.table.starts)).slots
        if query.is_cart:  # it goes by the first feature alone
            found = self.table.sums_at(own.sets(100 * own.by_span[:, :1]), items)
        else:
            found = _sums(self.table, self.parts, own.sets(own.by_span), items, slots)
        return np.log1p(found, out=found)

    def links(self, summary: Summary, items: Ints) -> Links:
        weights, slots = summary.by_span, workspace(len(self.table.starts)).slots
        return _links(self.table, self.parts, summary.sets(weights), items, slots), weights

    def propose(self, query: Query, eligible: Mask) -> Ints:
        own = query.summary
        return self.table.best_sums(own.sets(_over_spans(own.by_span)), eligible, SHORTLIST, _MOST_READ)


def _width(item_count: int) -> int:
    """Among many items the parts have fewer pairs in common, so their sum needs longer rows than each."""
    return max(
        row_size(item_count), min(_WIDEST, item_count // _ITEMS_PER_ENTRY, _MOST_ENTRIES // item_count)
    )


def _two_hops(data: Dataset) -> Table:
    """Where a random walk over the nearest items is after two steps."""
    nearest = data.shared(near_items).cut(_FIRST_HOP).as_matrix()
    hop = Table.of(sparse.diags_array(data.in_log / (nearest.sum(axis=1) + 1e-9)) @ nearest)
    return product(hop, hop, row_size(hop.item_count))


@kernel
def _values_at(starts: Ints, columns: Ints, first: int, spread: Floats, table: Table) -> Floats:
    """The table's values at these columns, for the rows from `first` on."""
    found = np.empty(starts[-1] - starts[0], np.float32)
    for row in range(len(starts) - 1):
        own = np.uint64(table.starts[first + row]), np.uint64(table.starts[first + row + 1])
        for n in range(*own):
            spread[np.uint32(table.columns[n])] = table.values[n]
        for n in range(starts[row], starts[row + 1]):
            found[n - starts[0]] = spread[np.uint32(columns[n])]
        for n in range(*own):
            spread[np.uint32(table.columns[n])] = 0
    return found


@kernel
def _over_spans(weights: Floats) -> Floats:
    found = np.empty(len(weights), np.float32)
    for at in range(len(weights)):
        found[at] = weights[at, 0] + weights[at, 1] + weights[at, 2]
    return found


@kernel
def _sums(table: Table, parts: Ints, sets: Sets, places: Ints, slots: Ints) -> Floats:
    """[feature, history, place], times 100."""
    (starts, columns, values), (set_starts, rows, weights), size = table, sets, places.shape[1]
    found = np.empty((_FEATURES, len(places), size), np.float32)
    hits, entries = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint64)
    for own in range(len(places)):
        first, last = set_starts[own], set_starts[own + 1]
        ends = read_until(starts, columns, rows[first:last], _over_spans(weights[first:last]), _MOST_READ)
        sums = scratch((size, LANES), np.float32)
        for slot in range(size):
            slots[places[own, slot]] = slot + 1
        for at in range(first, last):
            fetch(values, starts[rows[at]], ends[at - first])
            fetch(parts, _PARTS * starts[rows[at]], _PARTS * ends[at - first])
        for at in range(first, last):
            count = np.uint64(0)
            for n in range(np.uint64(starts[rows[at]]), np.uint64(ends[at - first])):
                slot = slots[np.uint32(columns[n])]
                hits[count], entries[count] = slot - 1, n
                count += np.uint64(slot > 0)
            by_span = load(_OF_SPAN, 0, ONE_VECTOR) * weights[at, 0]
            for span in range(1, _SPANS):
                by_span += load(_OF_SPAN, span, ONE_VECTOR) * weights[at, span]
            for hit in range(count):
                terms = load(_OF_TABLE, 0, ONE_VECTOR) * values[entries[hit]]
                for part in range(_PARTS):
                    terms += load(_OF_TABLE, 1 + part, ONE_VECTOR) * from_bfloat16(parts[entries[hit], part])
                add_to(sums, hits[hit], terms * by_span)
        for slot in range(size):
            slots[places[own, slot]] = 0
            for feature in range(_FEATURES):
                found[feature, own, slot] = np.float32(100) * sums[slot, feature]
    return found


@kernel
def _links(table: Table, parts: Ints, sets: Sets, places: Ints, slots: Ints) -> Floats:
    (starts, columns, values), (_, rows, weights) = table, sets
    found = np.zeros((1 + _PARTS, len(places), min(len(rows), MOST_SOURCES)), np.float32)
    ends = read_until(starts, columns, rows, _over_spans(weights), _MOST_READ)
    for slot, place in enumerate(places):
        slots[place] = slot + 1
    for at in range(found.shape[2]):
        for n in range(np.uint64(starts[rows[at]]), np.uint64(ends[at])):
            slot = slots[np.uint32(columns[n])]
            for part in range(1 + _PARTS if slot else 0):
                found[part, slot - 1, at] = from_bfloat16(parts[n, part - 1]) if part else values[n]
    for place in places:
        slots[place] = 0
    return found
