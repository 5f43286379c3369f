"""Events from a file without times keep its order. If it was sorted by item, that order is no visit's."""

from collections.abc import Sequence

import numpy as np

from models.compute.arrays import Ints
from models.data.interactions import Rows, person_keys

_SAMPLED, _IMPORTED_SHARE = 10_000, 0.1
_LEAST_STEPS, _SORTED_SHARE = 100, 0.99


def without_order_by_id(rows: Rows, users: Sequence[str], items: Sequence[str]) -> Rows:
    """Shuffle each user's rows of such a file, or a model would learn that each id leads to the next."""
    times, counts = np.unique_counts(rows.times[:: len(rows.times) // _SAMPLED + 1])
    for time in times[counts > _IMPORTED_SHARE * counts.sum()]:
        places = np.flatnonzero(rows.times == time)
        places = places[np.argsort(rows.users[places], kind="stable")]
        own, chosen = rows.users[places], rows.items[places]
        if _is_sorted(chosen, (own[1:] == own[:-1]) & (chosen[1:] != chosen[:-1]), items):
            chances = (person_keys(users)[own] + 1) * (person_keys(items)[chosen] + 1) * 2**20 % 1
            order = np.arange(len(rows.times))
            order[places] = places[np.lexsort((chances, own))]
            rows = rows.part(order)
    return rows


def _is_sorted(chosen: Ints, is_step: Ints, items: Sequence[str]) -> bool:
    """As text or as numbers, up or down."""
    steps = np.flatnonzero(is_step)
    steps = steps[:: len(steps) // _SAMPLED + 1]
    pairs = [
        (items[first], items[second]) for first, second in zip(chosen[steps], chosen[steps + 1], strict=True)
    ]
    rising = sum(a < b for a, b in pairs), sum((len(a), a) < (len(b), b) for a, b in pairs)
    return len(pairs) >= _LEAST_STEPS and max(
        max(each, len(pairs) - each) for each in rising
    ) >= _SORTED_SHARE * len(pairs)
