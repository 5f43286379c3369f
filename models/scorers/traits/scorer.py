"""Traits as a scorer."""

from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.compute.top import best_eligible
from models.data.dataset import Dataset
from models.data.query import Query
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.traits.fitting import regress
from models.scorers.traits.terms import Terms, folded

_LEAST_LIFT = 0.2
_HALVING = 3.0  # after so many items of history, traits have half their say


@dataclass(frozen=True, eq=False)
class TraitScorer(Scorer):
    """`trait_popularity` is the log of how much more than usual people with such traits like an item.

    It fades as the history grows. As a kind of popularity, it is never the reason that a list gives.
    """

    name = "traits"
    provides = (Feature("trait_popularity", 0.5, (0.0, 1.5), for_responses=1.0, for_strangers=1.0),)
    turns = 2

    places: Ints  # of each item among `items`; after the last for any other
    items: Ints  # those that traits say something of
    people: Ints  # who chose each of those
    item_factors: Floats
    term_factors: Floats
    terms: list[Any]  # the fields of each of `Terms`

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        if not data.traits or not (found := data.shared(regress)).terms:
            return None
        places = np.full(len(data.items), len(found.items), np.int32)
        places[found.items] = np.arange(len(found.items))
        factors = (
            np.ascontiguousarray(each, np.float32) for each in (found.item_factors, found.term_factors)
        )
        terms = [list(astuple(each)) for each in found.terms]
        return cls(places, found.items, data.people[found.items], next(factors), next(factors), terms)

    def logs(self, query: Query) -> Floats | None:
        """[history, one of `places`]. None if no history has a trait that was learned."""
        factors = np.zeros((len(query), self.term_factors.shape[1]), np.float32)
        for own, traits in zip(factors, map(folded, query.traits), strict=False):
            for terms, first in self._terms:
                for term, weight in terms.of(traits.get(terms.trait)).items():
                    own += weight * self.term_factors[first + term]
        if not factors.any():
            return None
        lifts = np.ones((len(query), len(self.items) + 1), np.float32)
        lifts[:, :-1] += factors @ self.item_factors.T
        logs: Floats = np.log(np.maximum(lifts, _LEAST_LIFT)) / (1 + query.summary.sizes / _HALVING)
        return logs

    def features(self, query: Query, items: Ints) -> Floats | None:
        if not query.traits or (logs := query.shared(self.logs)) is None:
            return None
        return np.take_along_axis(logs, self.places.take(items), axis=1)[None]

    def propose(self, query: Query, eligible: Mask) -> Ints | None:
        if not query.traits or (logs := query.shared(self.logs)) is None:
            return None
        lifted = ((own > 0, np.exp(own) * self.people) for own in logs[:, :-1])
        return np.array(
            [best_eligible(self.items[own], counts[own], eligible, SHORTLIST) for own, counts in lifted]
        )

    @cached_property
    def _terms(self) -> list[tuple[Terms, int]]:
        """Each with its first row of `term_factors`."""
        terms = [Terms(*each) for each in self.terms]
        return list(zip(terms, accumulate(map(len, terms), initial=0), strict=False))
