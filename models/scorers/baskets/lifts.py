"""How much more often than by chance two things share a basket. A thing is an item, a kind or an aisle."""

from typing import Any, NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, find_sorted, starts_of
from models.compute.jit import kernel
from models.compute.table import Table
from models.compute.top import move_best_first
from models.data.interactions import Interactions
from models.data.item_blocks import Histories, Sources

LARGEST_BASKET = 60  # a larger one is cut into such pieces, or its pairs would grow with its square


class Baskets(NamedTuple):
    """The lines of the baskets that have several items."""

    numbers: Ints  # ascending
    users: Ints
    items: Ints
    ages: Floats

    @classmethod
    def of(cls, log: Interactions, random: np.random.Generator) -> Self:
        sizes = np.diff(log.basket_bounds())
        rows = np.flatnonzero(np.repeat(sizes > 1, sizes))
        numbers = np.repeat(np.arange(len(sizes)), sizes)[rows]
        pieces = random.integers(-(-sizes[numbers] // LARGEST_BASKET))
        numbers = np.unique(numbers << 20 | pieces, return_inverse=True)[1]
        firsts = np.unique(numbers << 32 | log.items[rows], return_index=True)[1]
        rows = rows[firsts := firsts[np.bincount(numbers[firsts])[numbers[firsts]] > 1]]
        return cls(numbers[firsts], log.users[rows], log.items[rows], log.ages[rows])

    @property
    def sizes(self) -> Ints:
        """For each line, its basket's."""
        return np.bincount(self.numbers)[self.numbers]


class Lifts(NamedTuple):
    """A sparse table of how often two things share a basket.

    A basket of n items adds n^−½ to each of its pairs. A row keeps those that most exceed chance.
    """

    table: Table
    masses: Floats  # the rows' sums before they were cut
    rests: Floats  # for each row, the ratio to chance of the pairs that it lacks
    total: float

    @classmethod
    def of(cls, baskets: Baskets, kinds: Ints, things: Ints, size: int, damping: float) -> Self:
        """Each of a basket's `kinds` counts once, for its entry in `things`.

        With `damping`, a kind counts less for a person who buys it all the time, and a pair needs two people.
        Otherwise it needs two baskets.
        """
        own, count = kinds[baskets.items], int(things.max()) + 1
        lines = np.unique(baskets.numbers << 32 | own, return_index=True)[1]
        numbers, users, own = baskets.numbers[lines], baskets.users[lines], own[lines]
        weights = baskets.sizes[lines] ** -0.25
        witnesses = (users if damping else numbers).astype(np.int32)
        if damping:
            _, pairs, times = np.unique(
                users.astype(np.int64) << 32 | own, return_inverse=True, return_counts=True
            )
            weights *= times[pairs] ** -damping
        columns, starts = things[own].astype(np.int32), starts_of(np.bincount(numbers))
        masses = np.bincount(columns, weights * (np.bincount(numbers, weights)[numbers] - weights), count)
        shares = masses / (masses.sum() + 1e-9)
        histories = Histories(starts, columns, np.ones(len(own), np.bool_), ())
        sources = histories.sources(slice(0, count))
        entries = (starts, columns, witnesses, weights.astype(np.float32))

        def find(first: int, end: int) -> tuple[Ints, Floats]:
            return _together(sources.part(first, end), entries, masses[first:end] * 1.0, shares, size)

        table = Table.in_blocks(count, find).rounded()
        rows = np.repeat(np.arange(count), np.diff(table.starts))
        left = masses - np.bincount(rows, table.values, count)
        by_chance = 1 - np.bincount(rows, shares[table.columns], count)
        rests = np.clip(left / (masses * np.maximum(by_chance, 0) + 1e-9), 0, 1)
        return cls(table, masses.astype(np.float32), rests.astype(np.float32), float(masses.sum()) + 1e-9)

    def partners(self, row: int) -> Ints:
        return self.table.columns[self.table.starts[row] : self.table.starts[row + 1]]

    def at(self, row: int, columns: Ints, priors: Floats | float, pseudo: float) -> Floats:
        """A row's lifts at these columns, shrunk toward `priors` as by `pseudo` further pairs."""
        own = self.partners(row)
        chance = self.masses[row] / self.total * self.masses[columns]
        found, order = self.rests[row] * chance, np.argsort(own)
        kept, places = find_sorted(columns, own[order], order)
        found[kept] = self.table.values[self.table.starts[row] + places]
        lifts: Floats = (found + pseudo) / (chance + pseudo / priors)
        return lifts


@kernel
def _together(
    sources: Sources, entries: tuple[Any, ...], masses: Floats, shares: Floats, size: int
) -> tuple[Ints, Floats]:
    """A pair needs two witnesses."""
    (source_starts, baskets, places), (starts, things, witnesses, weights) = sources, entries
    sums, owners = np.zeros(len(shares), np.float32), np.empty(len(shares), np.int32)
    touched, excess = np.empty(len(shares), np.int32), np.empty(len(shares), np.float32)
    kept, values = np.full((len(masses), size), -1, np.int32), np.empty((len(masses), size), np.float32)
    for row in range(len(masses)):
        count, shared = 0, np.int64(0)
        for own in range(source_starts[row], source_starts[row + 1]):
            source = starts[baskets[own]] + places[own]
            for line in range(starts[baskets[own]], starts[baskets[own] + 1]):
                other = things[line]
                if line == source:
                    continue
                if sums[other] == 0:
                    touched[count], owners[other], count = other, witnesses[line], count + 1
                sums[other] += weights[source] * weights[line]
                owners[other] = owners[other] if owners[other] == witnesses[line] else -1
        chosen = np.empty(count, np.int32)
        for other in touched[:count]:
            chosen[shared], excess[shared] = other, sums[other] - masses[row] * shares[other]
            shared += owners[other] < 0
        for n in range(move_best_first(excess, chosen, shared, size)):
            kept[row, n], values[row, n] = chosen[n], min(sums[chosen[n]], 60_000)
        for other in touched[:count]:
            sums[other] = 0
    return kept, values
