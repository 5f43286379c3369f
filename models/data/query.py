"""What goes into ranking. A request has one history; training passes hundreds at once, in the same form."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask, lazy
from models.compute.jit import kernel
from models.data.catalog import Catalog
from models.data.history import History
from models.data.interactions import ANSWER, RATING, Interactions
from models.data.profile import Traits
from models.data.purchases import Purchases
from models.data.summary import Summary
from models.data.worths import Weighed

Result = TypeVar("Result")
Relation: TypeAlias = Literal["similar", "complements", "alternatives"]
# A match has some of a query's words, has them all, or has the query as its title, id or code.
PART, WHOLE, EXACT = range(3)


class Matches(NamedTuple):
    """The rows of a catalogue that a search's text matches."""

    rows: Ints  # ascending
    relevance: Floats
    tiers: Ints
    corrected: str | None = None


class Sharing:
    """Memoises work on this object that several scorers, or several steps of one, need."""

    def shared(self, work: Callable[[Self], Result]) -> Result:
        """`work(self)`, done once."""
        done: dict[object, Any] = self.__dict__.setdefault("_shared", {})
        if work not in done:
            done[work] = work(self)
        return cast(Result, done[work])


@dataclass(eq=False)
class Query(Sharing):
    """The histories that lists are wanted for. History h is the rows `begins[h]:ends[h]`."""

    rows: Interactions
    weighed: Weighed
    begins: Ints
    ends: Ints
    item_count: int  # of the version; the catalogue's further rows are new items
    catalog: Catalog
    interests: tuple[str, ...] = ()
    # The catalogue's rows of what the person liked or visited, new items too. Only where there are new items.
    positives: Ints = field(default_factory=lambda: NO_ROWS)
    relation: Relation | None = None  # if given, the history is a cart, and items in this relation are wanted
    bought: Purchases | None = None  # only if the list may hold some of them
    traits: Sequence[Traits] = ()  # of each history, unless none has any
    text: Matches | None = None  # of a search

    @property
    def is_cart(self) -> bool:
        return self.relation is not None

    @lazy
    def cart(self) -> Ints:
        """The first history's trained items, and the nearest to each new one."""
        return np.union1d(
            self.summary.items,
            self.catalog.live.closest(self.positives[self.positives >= self.item_count])[1],
        )

    @lazy
    def matched(self) -> Mask:
        """The rows that are scored for those that the text matches."""
        found, products = np.zeros(self.catalog.row_count, np.bool_), self.catalog.products
        if self.text is not None:
            found[self.text.rows if products is None else products.sources[self.text.rows]] = True
        return found

    def __len__(self) -> int:
        return len(self.ends)

    def __iter__(self) -> Iterator[Self]:
        """Each history as a query of its own."""
        return iter([self] if len(self) == 1 else (self.part(slice(n, n + 1)) for n in range(len(self))))

    def for_each(self, items: Ints, values: Callable[["Query", Ints], Floats]) -> Floats:
        """For a scorer that takes one history, and its row of `items`, at a time."""
        if len(items) == 1:
            return values(self, items[0])[None]
        return np.array([values(each, own) for each, own in zip(self, items, strict=True)])

    def part(self, histories: slice | Ints) -> Self:
        bought = self.bought and self.bought.part(histories)
        traits = self.traits and [self.traits[n] for n in np.arange(len(self))[histories]]
        begins, ends = self.begins[histories], self.ends[histories]
        return replace(self, begins=begins, ends=ends, bought=bought, traits=traits)

    @lazy
    def summary(self) -> Summary:
        return Summary.of(self.rows, self.weighed, self.begins, self.ends, self.item_count)

    def items_of(self, kind: int) -> Ints:
        """The first history's items for which a row of this kind holds."""
        return self.summary.items.compress(self.summary.kinds == kind).astype(np.int64)

    @lazy
    def ratings(self) -> History:
        """Those of the first history, as a rating model takes them."""
        rows = self.rows
        items, values, asked, untrained = _rated(rows.items, rows.kinds, rows.values, self.begins, self.ends)
        return History(items, values, asked, tuple(sorted(untrained.tolist())))


@kernel
def _rated(
    items: Ints, kinds: Ints, values: Floats, begins: Ints, ends: Ints
) -> tuple[Ints, Floats, Mask, Floats]:
    size, count, others = ends[0] - begins[0], 0, 0
    rated, asked = np.empty(size, np.int64), np.empty(size, np.bool_)
    ratings, untrained = np.empty(size), np.empty(size)
    for row in range(begins[0], ends[0]):
        if RATING <= kinds[row] <= ANSWER and items[row] < 0:
            untrained[others], others = values[row], others + 1
        elif RATING <= kinds[row] <= ANSWER:
            rated[count], ratings[count], asked[count] = items[row], values[row], kinds[row] == ANSWER
            count += 1
    return rated[:count], ratings[:count], asked[:count], untrained[:others]
