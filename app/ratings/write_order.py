"""Which of two writes of one rating wins. Requests and imports share this rule.

The newer timestamp wins. Where they are equal or either is missing, the later write wins. A stored time
in the future outranks only other times in the future, or a wrong date would freeze its rating.
"""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from app.core.values import WriteCounts, now

CLOCK_SKEW = 60_000_000  # microseconds that a client's clock may be ahead

Pair = tuple[str, str]  # a user and an item
Stored = TypeVar("Stored", bound=tuple[Any, ...])  # a rating, its timestamp and whatever goes with them


def apply_in_order(writes: Iterable[tuple[Pair, tuple[Any, ...]]], latest: dict[Pair, Stored]) -> WriteCounts:
    """Apply the writes to `latest`, in order. A write whose rating is None deletes."""
    counts, present = WriteCounts(), now() + CLOCK_SKEW
    for pair, write in writes:
        before = latest.get(pair)
        after = None if write[0] is None else write
        if before == after:
            counts.unchanged += 1
        elif before and _is_stale(write[1], before[1], present):
            counts.stale += 1
        elif after is None:
            del latest[pair]
            counts.deleted += 1
        else:
            latest[pair] = cast(Stored, after)
            if before:
                counts.updated += 1
            else:
                counts.added += 1
    return counts


def _is_stale(time: int | None, stored: int | None, present: int) -> bool:
    return time is not None and stored is not None and time < stored and not time <= present < stored
