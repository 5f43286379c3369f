"""Ratings that must not shape an inferred scale."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

LARGEST_INFERRED = 100  # larger numbers are more often ids, years or prices than ratings

_Values = NDArray[np.float64]
_USUAL_TOP = 10
_REMEDY = "give --not-rated {0} if it means no rating, or --scale MIN:MAX:STEP if it is one"


def outlier_rules(values: _Values, counts: NDArray[np.int64]) -> Iterator[tuple[str, str]]:
    """Yield SQL conditions on `rating` that match outliers, each with its reason.

    `values` are the sorted distinct ratings, and `counts` their frequencies.
    """
    sizes, positions = np.unique(np.abs(values), return_inverse=True)
    within = np.bincount(positions, counts).cumsum()
    # Scales start near zero, so a rare 1 among 9s and 10s is no outlier, but a 55 among 1s to 5s is.
    for last in np.flatnonzero(sizes[1:] > np.maximum(2 * sizes[:-1], _USUAL_TOP)):
        kept = values[np.abs(values) <= sizes[last]]
        is_one_code = last + 2 == len(sizes) and len(kept) >= 3
        if is_one_code or (len(kept) >= 2 and 2 * within[last] > within[-1]):
            reason = f"lies far outside the others, which run from {kept[0]:g} to {kept[-1]:g}; "
            yield f"abs(rating) > '{float(sizes[last])!r}'::DOUBLE", reason + _REMEDY.format("VALUE")
            values = kept
            break
    # One negative number with a gap above it, as in -1, 1, 2, 3, is a usual code for "not rated".
    if len(values) >= 4 and values[0] <= -1 and values[1] >= 0 and values[1] - values[0] > 1:
        reason = f"lies apart from the others, which run from {values[1]:g} to {values[-1]:g}; "
        yield "rating < 0", reason + _REMEDY.format(f"{values[0]:g}")


def zero_may_mean_unrated(values: _Values, counts: NDArray[np.int64]) -> bool:
    """Whether 0 is too common to be a rating: a real lowest one is not many times as common as the next."""
    return bool(
        len(values) >= 4 and values[0] == 0 and counts[0] > 5 * counts[1] and 10 * counts[0] > counts.sum()
    )
