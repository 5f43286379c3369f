"""What goes into ranking. A request has one history; training passes hundreds at once, in the same form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np

from models.compute.arrays import Floats, Ints
from models.data.catalog import Catalog
from models.data.history import History
from models.data.interactions import ANSWER, NEAR, RATING, Interactions
from models.data.summary import Summary
from models.data.worths import Weighed

Result = TypeVar("Result")


class Sharing:
    """For work that several scorers, or several steps of one, need."""

    def shared(self, work: Callable[[Self], Result]) -> Result:
        """`work(self)`, done once."""
        done: dict[object, Any] = self.__dict__.setdefault("_shared", {})
        if work not in done:
            done[work] = work(self)
        return cast(Result, done[work])


@dataclass(frozen=True, eq=False)
class Query(Sharing):
    """History h is the rows `begins[h]:ends[h]`."""

    rows: Interactions
    weighed: Weighed
    begins: Ints
    ends: Ints
    item_count: int  # of the version; the catalogue's further rows are new items
    catalog: Catalog
    interests: tuple[str, ...] = ()
    # The catalogue's rows of what the person liked or visited, new items too. Only where there is live data.
    met: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    is_cart: bool = False  # whether the history is no person's, but the items that others should be like

    def __len__(self) -> int:
        return len(self.ends)

    def __iter__(self) -> Iterator[Self]:
        """Each history as a query of its own."""
        return iter([self] if len(self) == 1 else (self.part(slice(n, n + 1)) for n in range(len(self))))

    def for_each(self, items: Ints, values: Callable[["Query", Ints], Floats]) -> Floats:
        """For a scorer that takes one history, and its row of `items`, at a time."""
        return np.array([values(each, own) for each, own in zip(self, items, strict=True)])

    def part(self, histories: slice | Ints) -> Self:
        return replace(self, begins=self.begins[histories], ends=self.ends[histories])

    @cached_property
    def summary(self) -> Summary:
        return Summary.of(self.rows, self.weighed, self.begins, self.ends, self.item_count)

    @cached_property
    def sizes(self) -> Floats:
        """How many items with a weight each history has, as a column. One that is NEAR counts in part."""
        own = self.summary
        return own.totals(np.where(own.kinds == NEAR, own.weights, own.weights != 0))

    def items_of(self, kind: int) -> Ints:
        """The first history's items for which a row of this kind holds."""
        return self.summary.items.compress(self.summary.kinds == kind).astype(np.int64)

    @cached_property
    def ratings(self) -> History:
        """Those of the first history, as a rating model takes them."""
        own = slice(self.begins[0], self.ends[0])
        items, kinds, values = self.rows.items[own], self.rows.kinds[own], self.rows.values[own]
        rated = np.flatnonzero((kinds == RATING) | (kinds == ANSWER))
        rated = rated[items[rated].argsort(kind="stable")]
        untrained, rated = rated[items[rated] < 0], rated[items[rated] >= 0]
        others = tuple(sorted(values[untrained].tolist()))
        return History(items[rated].astype(np.int64), values[rated], kinds[rated] == ANSWER, others)
