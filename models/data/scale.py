"""The customer's rating scale, and the at most 21 values that predictions are spread over."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from models.compute.arrays import Floats, Ints, Mask
from models.compute.errors import ModelError

MOST_VALUES = 21
LARGEST_RATING = 1e9
_MOST_STEPS = 1_000_000
_USUAL_STEPS = (1.0, 0.5, 0.25, 0.1)
_USUAL_TOPS = {5.0: 3, 10.0: 8, 100.0: 80}  # a usual maximum: the lowest top rating that suggests it
_TOLERANCE = 1e-6  # of one step: 0.1 + 0.2 is on a scale of tenths


@dataclass(frozen=True)
class Scale:
    """Ratings from `min` to `max` in steps of `step`; a slider has no step."""

    min: float
    max: float
    step: float | None

    def __post_init__(self) -> None:
        if not (abs(self.min) <= LARGEST_RATING and abs(self.max) <= LARGEST_RATING):
            raise ModelError(f"The scale's min and max must be numbers within ±{LARGEST_RATING:,.0f}.")
        if self.span < 1e-4 * max(abs(self.min), abs(self.max), 1e-2):
            raise ModelError(f"The scale's max ({self.max:g}) must be clearly above its min ({self.min:g}).")
        if self.step is None:
            return
        if not self.span / _MOST_STEPS <= self.step <= self.span * (1 + _TOLERANCE):
            raise ModelError(
                f"The scale's step ({self.step:g}) must be between a millionth of max - min and all of it."
            )
        if not _whole(self.span / self.step):
            raise ModelError(f"Steps of {self.step:g} do not lead from {self.min:g} to {self.max:g}.")

    def __str__(self) -> str:
        return ":".join(f"{part:.12g}" for part in (self.min, self.max, self.step) if part is not None)

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """Read MIN:MAX:STEP, or MIN:MAX for a slider."""
        try:
            low, high, *step = map(float, text.removesuffix(":").split(":"))
            (only_step,) = step or (None,)
        except ValueError:
            raise ModelError(
                f"Write the scale as MIN:MAX:STEP, such as 1:5:0.5, or MIN:MAX for a slider, not {text!r}."
            ) from None
        return cls(low, high, only_step)

    @classmethod
    def infer(cls, ratings: ArrayLike) -> "Scale":
        """Infer the simplest scale that holds these ratings."""
        seen = np.unique(np.asarray(ratings, dtype=np.float64))
        if len(seen) < 2:
            raise ModelError(
                "A scale cannot be inferred from fewer than two different ratings. "
                "Give it with --scale MIN:MAX:STEP."
            )
        return cls._tightest(seen)._completed(len(seen))

    @classmethod
    def _tightest(cls, seen: Floats) -> "Scale":
        low, high = float(seen[0]), float(seen[-1])
        if (low, high, len(seen)) == (-1, 1, 2):
            return cls(low, high, 2.0)
        # Gaps among a few values are chance: a file of 1s and 5s is not on a scale of 1:5:4.
        gap = round(float(np.diff(seen).min()), 9)
        if len(seen) >= 5 and gap > 0 and math.isclose(gap * (len(seen) - 1), high - low, rel_tol=1e-8):
            return cls(low, high, gap)
        for step in _USUAL_STEPS:
            if step <= high - low <= 1000 * step and _whole(seen / step).all():
                return cls(low, high, step)
        return cls(low, high, None)

    def _completed(self, distinct: int) -> "Scale":
        """Widen to the usual ends if the ratings skip steps or start high, a sign of a wider scale."""
        has_start = self.min <= max(1, self.step or 0)
        if self.min < 0 or (has_start and distinct > round(self.span / (self.step or math.inf))):
            return self
        high = next((top for top, least in _USUAL_TOPS.items() if least <= self.max <= top), self.max)
        low = self.min if has_start else 0.0 if high > 10 else 0.5 if self.step == 0.5 else 1.0
        with suppress(ModelError):  # its steps may not lead to those ends
            if (wider := Scale(low, high, self.step)).holds([self.min, self.max]).all():
                return wider
        return self

    @property
    def span(self) -> float:
        return self.max - self.min

    @cached_property
    def values(self) -> Floats:
        """Every rating of a coarse scale; 21 evenly spread ones of a finer scale."""
        if self.step is None:
            return np.linspace(self.min, self.max, MOST_VALUES).round(10).clip(self.min, self.max)
        steps = round(self.span / self.step)
        chosen = np.linspace(0, steps, min(steps + 1, MOST_VALUES)).round()
        values: Floats = (self.min + chosen * self.span / steps).round(10)
        return values

    @cached_property
    def _midpoints(self) -> Floats:
        return (self.values[1:] + self.values[:-1]) / 2

    @cached_property
    def least_liked(self) -> float:
        """The lowest rating that counts as a like. Likes are the top quarter: from 4, of 1 to 5 or ½ to 5."""
        return self.min + (0.75 - _TOLERANCE) * self.span

    @cached_property
    def most_disliked(self) -> float:
        """The highest rating that counts as a dislike. Dislikes are the bottom third of the scale."""
        return self.min + (1 / 3 + _TOLERANCE) * self.span

    def liked(self, ratings: Floats) -> Mask:
        return ratings >= self.least_liked

    def disliked(self, ratings: Floats) -> Mask:
        return ratings <= self.most_disliked

    def holds(self, ratings: ArrayLike) -> Mask:
        given = np.asarray(ratings, dtype=np.float64)
        slack = _TOLERANCE * (self.step or 0)
        inside: Mask = (given >= self.min - slack) & (given <= self.max + slack)
        if self.step is None:
            return inside
        return inside & _whole((np.where(inside, given, self.min) - self.min) / self.step)

    def bins(self, ratings: Floats) -> Ints:
        """Return the position of the nearest of `values` for each rating, even for one off the scale."""
        return self._midpoints.searchsorted(ratings)


def _whole(numbers: Floats | float) -> Mask:
    close: Mask = np.abs(numbers - np.rint(numbers)) <= _TOLERANCE
    return close
