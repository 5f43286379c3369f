"""Numbers, times and ids as the checks' sentences give them."""

from collections.abc import Sequence

from app.placements.schemas import Placement, Variant
from app.placements.wording import counted
from models.data.profile import DAY, HOUR

_LONGEST_ID = 80


def lasting(microseconds: int) -> str:
    """Rounded down."""
    for unit, size in (("day", DAY), ("hour", HOUR), ("minute", HOUR // 60)):
        if microseconds >= 2 * size:
            return counted(microseconds // size, unit)
    return "under 2 minutes"


def part(count: int, total: int) -> str:
    """A count with its share, which is never rounded to none or to all."""
    if count in (0, total):
        return "all" if count else "none"
    share = 100 * count / total
    return f"{count:,} ({'under 1' if share < 1 else min(round(share), 99)}%)"


def quoted(name: str) -> str:
    return f'"{name}"' if len(name) <= _LONGEST_ID else f'"{name[:_LONGEST_ID]}..."'


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else words[0]


def latest(count: int, noun: str) -> str:
    return f"the latest {counted(count, noun)}"


def variant_named(placement: Placement, variant: Variant) -> str:
    name = quoted(placement.name or "")
    return f"{name} (variant {quoted(variant.name)})" if len(placement.variants) > 1 else name
