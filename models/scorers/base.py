"""What a scorer is: one part of a version, which gives the ranker some named features."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Self, TypeAlias

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.data.catalog import Catalog
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.summary import SPANS, Summary

SHORTLIST = 240  # how many proposals the ranker looks at closely


@dataclass(frozen=True)
class Feature:
    """A named input of the ranker. `bounds` hold for ratings, until a network is trusted beside it."""

    name: str
    weight: float = 0.0
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_fixed: bool = False  # if so, training leaves it alone and the network does not read it
    # Weights that are never learned. None stands for `weight`.
    for_responses: float | None = None  # to questions and covers
    for_strangers: float = 0.0  # who have shown no liking yet
    for_carts: float = 0.0  # in lists of similar items
    for_complements: float = 0.0
    for_alternatives: float | None = None  # None stands for `for_carts`
    for_events: float | None = None  # of a fixed feature


def by_span(
    name: str, *weights: float, for_carts: float = 0.0, for_complements: float = 0.0
) -> tuple[Feature, ...]:
    """A feature each for the last step of the history, for the last few, and for all of it."""
    return tuple(
        Feature(
            f"{name}_{span}",
            weight,
            for_responses=0,
            for_carts=for_carts * (span == "last"),
            for_complements=for_complements * (span == "last"),
        )
        for span, weight in zip(SPANS, weights, strict=True)
    )


# There is a feature for each kind k of link and each column c of the weights. That of place p grows with
# Σ links[k, p, s] × weights[s, c], over the history's first MOST_SOURCES items.
Links: TypeAlias = tuple[Floats, Floats]


class Shares(NamedTuple):
    """The share of a person's attention that some new items are expected to get."""

    rows: Ints
    shares: Floats
    taken: float = 0.0  # how much of everyone's they have been seen to take from the trained items


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """A frozen dataclass, which is stored field by field. The first field has a row for each item.

    Only `name`, `provides`, `fit` and `features` must be given.
    """

    name: ClassVar[str]
    provides: ClassVar[tuple[Feature, ...]]
    turns: ClassVar[int] = 1  # its part in the shortlist, beside the others that propose
    is_personal: ClassVar[bool] = False  # if so, it has nothing to say of a history without trained items

    @classmethod
    @abstractmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        """None if the data has nothing for it."""

    @abstractmethod
    def features(self, query: Query, items: Ints) -> Sequence[Floats | float] | Floats | None:
        """For each of `provides`, values that broadcast to the trained `items`, which are [history, place].

        A history's items are distinct, or -1 to fill up. An item's values must not depend on the others.
        An array may end after the first features. The others are then 0, as all are for None.
        """

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        """Up to SHORTLIST eligible trained items as [history, place], the likeliest first. -1 is a gap."""
        return None

    def markdowns(self, query: Query, items: Ints, scores: Floats) -> Floats | None:
        """For one list of complements: what to take off the scores of its shortlist, given each other."""
        return None

    def links(self, summary: Summary, items: Ints) -> Links | None:
        """If its first features grow with sums over one history's items: their terms. They give reasons."""
        return None

    def of_new_items(self, query: Query, rows: Ints) -> Mapping[str, Floats]:
        """The features that it can give items which it was not trained on, for one history."""
        return {}

    def shares(self, query: Query) -> Shares | None:
        """What it knows of new items from their texts or from live counts, for one history."""
        return None

    def likeness(self, catalog: Catalog, rows: Ints) -> tuple[Ints, Floats] | None:
        """For variety: some places among the rows, and how alike each two are, from 0 to 1."""
        return None

    @classmethod
    def is_learned(cls) -> bool:
        return not all(each.is_fixed for each in cls.provides)

    @property
    def item_count(self) -> int:
        first = getattr(self, fields(self)[0].name)
        return int(first.item_count if hasattr(first, "item_count") else len(first))
