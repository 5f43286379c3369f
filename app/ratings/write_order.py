"""Which of two writes of one rating wins. Requests and imports share this rule.

The newer timestamp wins. Where they are equal or either is missing, the later write wins. A stored time
in the future outranks only other times in the future, or a wrong date would freeze its rating.
A deletion that is still remembered beats every write with an older timestamp.
"""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from app.core.values import WriteCounts, now

CLOCK_SKEW = 60_000_000  # microseconds that a client's clock may be ahead

Pair = tuple[str, str]  # a user and an item
Stored = TypeVar("Stored", bound=tuple[Any, ...])  # a rating, its timestamp and whatever goes with them


def apply_in_order(
    writes: Iterable[tuple[Pair, tuple[Any, ...]]],
    latest: dict[Pair, Stored],
    deleted_at: dict[Pair, int] | None = None,
) -> WriteCounts:
    """Apply the writes to `latest`, in order. One whose rating is None deletes, and joins `deleted_at`."""
    counts, present = WriteCounts(), now() + CLOCK_SKEW
    for pair, write in writes:
        before = latest.get(pair)
        after = None if write[0] is None else write
        rated_at, deletion = before[1] if before else None, deleted_at.get(pair) if deleted_at else None
        is_stale = _is_stale(write[1], rated_at, present)
        if after is None and not is_stale and deleted_at is not None:
            deleted_at[pair] = _time_of_deletion(write[1], rated_at, deletion, present)
        if before == after:
            counts.unchanged += 1
        elif is_stale or (after and _is_stale(write[1], deletion, present)):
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


def _time_of_deletion(given: int | None, rated: int | None, earlier: int | None, present: int) -> int:
    """One without a time is now, or just after its rating if that came from a clock that is ahead."""
    if given is None:
        given = max(now(), rated + 1) if rated is not None and rated <= present else now()
    if given > present:  # a wrong date, which would outrank no write from the past
        given = now()
    return given if earlier is None else max(given, earlier)
