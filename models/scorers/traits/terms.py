"""A trait as the terms of a regression: one for each common value, or smooth bumps along a number."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from models.data.profile import Traits

LEAST_PEOPLE = 5  # who share a value; a rarer one may tell who somebody is, and is not learned
LONGEST_VALUE = 200
_MOST_VALUES, _BUMPS, _WIDTH = 100, 6, 0.8
# A file says yes where a request says true, and a form sends 1.
_SPELLINGS = dict.fromkeys(("yes", "1"), "true") | dict.fromkeys(("no", "0"), "false")


@dataclass(frozen=True)
class Terms:
    """Of one trait. It has either `values` or `knots`."""

    trait: str
    values: Mapping[str, int]
    knots: Sequence[float]

    def __len__(self) -> int:
        return len(self.values or self.knots)

    def of(self, value: object) -> dict[int, float]:
        """Weights that sum to 1, or none for a value that is missing, rare or of another type."""
        if self.values:
            found = {self.values[each] for each in _texts(value) if each in self.values}
            return dict.fromkeys(sorted(found), 1 / max(len(found), 1))
        if (number := _number(value)) is None:
            return {}
        place = float(np.interp(number, self.knots, range(len(self.knots))))
        bumps = [math.exp(-(((place - knot) / _WIDTH) ** 2) / 2) for knot in range(len(self.knots))]
        return {knot: bump / sum(bumps) for knot, bump in enumerate(bumps)}

    def matrix(self, people: Sequence[Traits]) -> "sparse.csr_array[Any]":
        """[person, term]"""
        rows = [self.of(each.get(self.trait)) for each in people]
        parts = [w for own in rows for w in own.values()], [term for own in rows for term in own]
        return sparse.csr_array((*parts, np.cumsum([0, *map(len, rows)])), (len(people), len(self)))


def folded(traits: Traits) -> Traits:
    """A column `Country` and a request's `country` are one trait."""
    return {name.casefold(): value for name, value in traits.items()}


def terms_for(trait: str, given: Sequence[object]) -> Iterator[Terms]:
    """A number may be a code or a quantity, so it is tried as both."""
    counts = Counter(text for value in given for text in _texts(value))
    commonest = sorted(counts.items(), key=lambda own: (-own[1], own[0]))[:_MOST_VALUES]
    if common := [text for text, count in commonest if count >= LEAST_PEOPLE]:
        yield Terms(trait, {text: place for place, text in enumerate(common)}, ())
    numbers = np.sort([number for number in map(_number, given) if number is not None])
    if (count := min(len(numbers) // LEAST_PEOPLE, _BUMPS)) > 1 and len(np.unique(numbers)) > _BUMPS:
        # Means, since a quantile would be one person's value.
        yield Terms(trait, {}, sorted({float(each.mean()) for each in np.array_split(numbers, count)}))


def _texts(value: object) -> set[str]:
    members = value if isinstance(value, list) else [] if value is None else [value]
    texts = (str(each).strip().casefold() for each in members)
    return {_SPELLINGS.get(text, text) for text in texts if 0 < len(text) <= LONGEST_VALUE}


def _number(value: object) -> float | None:
    try:
        number = float(value) if type(value) in (int, float, str) else math.nan  # type: ignore[arg-type]
    except (ValueError, OverflowError):
        return None
    return number if abs(number) < 1e300 else None
