"""Groups of items that are one product, such as the sizes of a shirt or the editions of a book.

A version learns a group under the id of one member. The catalogue's groups may have changed since. So each
row has a `label`, which says what product it is now, and a `source`, the row that is scored for it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import (
    NO_ROWS,
    Ints,
    Mask,
    find_sorted,
    lazy,
    rows_between,
    starts_of,
)
from models.compute.jit import kernel
from models.data.vocabulary import Vocabulary

_MOST_STAND_INS = 50  # for one member, or a huge group would cost its size squared


class Pools(NamedTuple):
    """The members of groups that a version learned from."""

    members: Vocabulary
    rows: Ints  # of the version, under which each was learned
    counts: Ints  # of each one's own ratings and events

    @classmethod
    def of(cls, items: Vocabulary, leads: Mapping[str, str], counts: Mapping[str, int]) -> Self:
        members = Vocabulary(item for item in counts if leads[item] in items)
        rows = items.positions(map(leads.__getitem__, members.ids))
        return cls(members, rows, np.array([counts[item] for item in members.ids], np.int64))


NO_POOLS = Pools(Vocabulary([]), NO_ROWS, NO_ROWS)


class Runs(NamedTuple):
    """The rows with the key k are `rows[starts[k]:starts[k + 1]]`. A key is itself a row."""

    starts: Ints
    rows: Ints

    @classmethod
    def of(cls, keys: Ints, preferred: Ints) -> Self:
        starts = starts_of(np.bincount(keys, minlength=len(keys)))
        return cls(starts, preferred[np.argsort(keys[preferred], kind="stable")])

    def with_single(self, rows: Ints) -> Self:
        return type(self)(np.append(self.starts, rows + 1), np.append(self.rows, rows))

    def at(self, keys: Ints, first: Ints = NO_ROWS) -> tuple[Ints, Ints]:
        """For each row of these keys, its key's place, and the row. Those in `first` lead their runs."""
        sizes = (ends := self.starts[keys + 1]) - self.starts[keys]
        places = np.repeat(np.arange(len(keys)), sizes)
        rows = self.rows[(ends - sizes.cumsum())[places] + np.arange(len(places))]
        if len(first) and sizes.max(initial=0) > 1:
            turns, order = np.full(len(rows), len(first)), np.argsort(first, kind="stable")
            own, among_first = find_sorted(rows, first[order], order)
            turns[own] = among_first
            rows = rows[np.lexsort((turns, places))]
        return places, rows


class StandIns(NamedTuple):
    """The visible members of groups, which stand for the hidden ones."""

    is_member: Mask  # whether a row is hidden, and has any
    labels: Ints
    starts: Ints  # by label
    rows: Ints

    def at(self, members: Ints) -> tuple[Ints, Ints]:
        """For each row that stands for one of these: that one's place, and the row."""
        begins, ends = self.starts[self.labels[members]], self.starts[self.labels[members] + 1]
        ends = np.minimum(ends, begins + _MOST_STAND_INS)
        return np.repeat(np.arange(len(members)), ends - begins), self.rows[rows_between(begins, ends)]


@dataclass(frozen=True, eq=False)
class Products:
    """Which rows of the catalogue are one product. Its most chosen member comes first."""

    labels: Ints  # for each row, its product's first member
    sources: Ints
    ranks: Ints  # the lower, the more a row is preferred
    by_label: Runs
    by_source: Runs
    grouped: Ints  # the rows that have a group
    pooled: Ints  # the rows that are not their own source
    rivals: Ints  # trained rows that have become one product since, the most popular first
    best_first: Ints  # the rows that have a trained source, by its popularity

    @classmethod
    def of(cls, groups: Ints, by_default: Ints, people: Ints, pools: Pools, members: Ints) -> Self:
        """From the catalogue's groups and a version's counts.

        `groups` has a code for each row, or -1. `members` are the rows of those of `pools`.

        `by_default` lists all rows in the order in which they are preferred if nobody chose them.
        """
        count, is_there = len(people), members >= 0
        sources, chosen = np.arange(len(groups)), np.pad(people, (0, len(groups) - count))
        chosen[pools.rows] = 0
        sources[members[is_there]], chosen[members[is_there]] = pools.rows[is_there], pools.counts[is_there]
        preferred = by_default[np.argsort(-chosen[by_default], kind="stable")]
        labels = np.arange(len(groups))
        ranks = np.argsort(preferred)
        grouped = preferred[groups[preferred] >= 0]
        labels[grouped] = grouped[_firsts(groups[grouped])]
        # A member that is new goes by the best known of the others.
        known_by = np.append(people, -1)[np.minimum(sources[grouped], count)]
        in_turn = grouped[np.argsort(-known_by, kind="stable")]
        is_new = sources[in_turn] >= count
        sources[in_turn[is_new]] = sources[in_turn[_firsts(groups[in_turn])]][is_new]
        trained = in_turn[in_turn < count]
        rivals = trained[np.bincount(groups[trained], minlength=1)[groups[trained]] > 1]
        runs = Runs.of(labels, preferred), Runs.of(sources, preferred)
        pooled = sources != np.arange(len(groups))
        best_first = runs[1].at(np.argsort(-people, kind="stable"))[1]
        return cls(labels, sources, ranks, *runs, grouped, np.flatnonzero(pooled), rivals, best_first)

    def grown(self, row_count: int) -> Self:
        """With further rows, which have no group."""
        if not len(rows := np.arange(len(self.labels), row_count)):
            return self
        labels, sources, ranks = (np.append(each, rows) for each in (self.labels, self.sources, self.ranks))
        runs = {"by_label": self.by_label.with_single(rows), "by_source": self.by_source.with_single(rows)}
        return replace(self, labels=labels, sources=sources, ranks=ranks, **runs)  # type: ignore[arg-type]

    def members_of(self, rows: Ints, first: Ints = NO_ROWS) -> tuple[Ints, Ints]:
        """Like `Runs.at`, for the products of these rows."""
        return self.by_label.at(self.labels[rows], first)

    def with_siblings(self, rows: Ints) -> Ints:
        """All members of these rows' products. `rows` may have UNKNOWN."""
        return self.by_label.at(np.unique(self.labels[rows[rows >= 0]]))[1]

    def distinct(self, rows: Ints) -> Ints:
        """The places of the first row of each product."""
        return np.sort(np.unique(self.labels[rows], return_index=True)[1])

    def labels_of(self, rows: Mask) -> Mask:
        """Marks the label of each product that has a marked row."""
        return _labels_of(*self._by_group, rows)

    def sources_of(self, rows: Mask) -> Mask:
        """Marks the rows that are scored for the marked ones."""
        found, own = rows.copy(), self.pooled[rows[self.pooled]]
        found[own], found[self.sources[own]] = False, True
        return found

    def stand_ins(self, visible: Mask) -> StandIns | None:
        """None if no group has both hidden and visible members."""
        shown = self.by_label.rows[visible[self.by_label.rows]]
        sizes = np.bincount(self.labels[shown], minlength=len(visible))
        if not (is_member := ~visible & (sizes[self.labels] > 0)).any():
            return None
        return StandIns(is_member, self.labels, starts_of(sizes), shown.astype(np.int32))

    def standing_in(self, passing: Mask, visible: Mask) -> Mask:
        """Where only hidden members of a group pass a condition, its visible ones pass in their place."""
        return _standing_in(*self._by_group, passing, visible)

    @lazy
    def _by_group(self) -> tuple[Ints, Ints]:
        """The rows that have a group, in order, and their labels. In order, a scan of them is far quicker."""
        rows = np.sort(self.grouped)
        return rows.astype(np.uint32), self.labels[rows].astype(np.uint32)


@kernel
def _standing_in(rows: Ints, labels: Ints, passing: Mask, visible: Mask) -> Mask:
    """A group's mark has 1 if a member passes, and 2 more if a visible one does."""
    found, marks = passing.copy(), np.zeros(len(passing), np.uint8)
    for at, row in enumerate(rows):
        marks[labels[at]] |= passing[row] * (1 + 2 * visible[row])
    for at, row in enumerate(rows):
        found[row] |= marks[labels[at]] == 1
    return found


@kernel
def _labels_of(rows: Ints, labels: Ints, chosen: Mask) -> Mask:
    found = chosen.copy()
    for at, row in enumerate(rows):
        found[labels[at]] |= chosen[row]
        found[row] &= row == labels[at]
    return found


def _firsts(keys: Ints) -> Ints:
    """For each, the place of the first with its key."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    found: Ints = firsts[inverse]
    return found
