"""Which texts are times, among an item's attributes and in conditions on them."""

import re
from datetime import datetime, timedelta

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
# The year comes first, since 01/02/2025 is another day in America than in Europe.
_TIME = re.compile(
    r"""
    (?P<year>\d{4}) (?P<mark>[-/]) (?P<month>\d\d?) (?P=mark) (?P<day>\d\d?)
    (?:
        (?:T|,?\ ) (?P<hour>\d\d?) : (?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d++))? )?
        (?: \ ?(?P<half>[AP])M )?
        (?: \ ?(?:Z|UTC|GMT) )?
        (?: \ ?(?P<sign>[+-]) (?P<offset>(?:[01]\d|2[0-3]) (?: :?[0-5]\d ){0,2}) (?:\ UTC)? )?
    )?
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def read_time(text: str) -> int | None:
    """Microseconds since 1970, if this is a time in RFC 3339 or as databases and spreadsheets print one."""
    if (found := _TIME.fullmatch(text)) is None:
        return None
    if found["mark"] == "-" and len(text) < len("2025-01-31"):  # such as the part number 4711-2-3
        return None
    year, month, day, hour, minute, second = (
        int(each or 0) for each in found.group("year", "month", "day", "hour", "minute", "second")
    )
    if half := found["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (half in "Pp")
    try:
        local = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    digits = (found["offset"] or "").replace(":", "").ljust(6, "0")
    ahead = (int(digits[:2]) * 3600 + int(digits[2:4]) * 60 + int(digits[4:])) * 1_000_000
    fraction = int((found["fraction"] or "")[:6].ljust(6, "0"))
    return (local - _EPOCH) // _MICROSECOND + fraction + (ahead if found["sign"] == "-" else -ahead)
