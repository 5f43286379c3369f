"""Columns that no name settles, from their order and their first values. Each guess is reported."""

import re
from collections.abc import Callable, Container

from app.imports.formats.source import BadFile
from app.imports.names import EVENTS, RATINGS, Kind

NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"

_TIME = re.compile(
    r"\d{8,19}([.,]\d+)?$|\d[.,]\d+[eE]\+?\d+$|\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2}|[A-Za-z]{3,9} .*\d{4}"
)
_SECONDS = re.compile(r"\d{9,19}")
_DAY = re.compile(r"\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}(T00:00:00)?")
_DATE = re.compile(r"(\d{4}([-/.]\d\d?){2}|(\d\d?[-/.]){2}\d{4})([T ]|$)")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M|Z|[+-]\d\d(:?\d\d)?)?", re.IGNORECASE)
_AFTER_CLOCK = re.compile(r"[AP]M|UTC|[+-]\d\d:?\d\d", re.IGNORECASE)
_ASIN = re.compile(r"B[0-9][0-9A-Z]{8}")
_IMAGE = re.compile(r"https?://.*\.(jpe?g|png|gif|webp|avif)(\?|$)", re.IGNORECASE)
_MATRIX = (
    "If it is a matrix with a column for each item, reshape it to one rating a row. "
    "Otherwise name its columns in order, such as --columns user,item,-,rating."
)


def is_number(text: str) -> bool:
    return len(text) < 40 and re.fullmatch(NUMBER, text) is not None


def is_time(text: str) -> bool:
    return _TIME.match(text) is not None


def is_clock(text: str) -> bool:
    return _CLOCK.fullmatch(text) is not None


def rests_of_times(samples: list[list[str]], taken: Container[int]) -> dict[int, list[int]]:
    """Each column of dates that goes on in the next ones, as `2025-01-31 9:30 AM` does between spaces."""
    rests: dict[int, list[int]] = {}
    for day, values in enumerate(samples):
        if mostly(_DAY.fullmatch, values):
            for index, form in zip(range(day + 1, len(samples)), (_CLOCK, _AFTER_CLOCK), strict=False):
                if index in taken or not mostly(form.fullmatch, samples[index]):
                    break
                rests.setdefault(day, []).append(index)
    return rests


def guess_rating_columns(
    names: list[str] | None, samples: list[list[str]], found: dict[str, int], assumptions: list[str]
) -> dict[str, int]:
    missing = [field for field in ("user", "item", "rating") if field not in found]
    free = [
        index
        for index, values in enumerate(samples)
        if index not in found.values() and (any(values) or (names and names[index]))
    ]
    if len(free) < len(missing) or (names and not missing):
        return {}
    guessed = dict(zip(missing, free, strict=False))
    rest = free[len(missing) :]
    if names is None and "timestamp" not in found:
        times = [index for index in rest if mostly(is_time, samples[index])]
        if times and (times[0] == rest[0] or not missing):
            guessed["timestamp"], rest = times[0], []
        elif not rest and len(samples) > max([*free, *found.values()]) + 1 and missing:
            guessed["timestamp"] = free[-1] + 1  # empty so far, but later rows may have one
    numeric = [index for index in rest if mostly(is_number, samples[index])]
    both_guessed = "item" in guessed and "rating" in guessed
    if names and rest and not (both_guessed and numeric):
        return {}
    if missing and numeric:
        raise BadFile(
            f"The file has {len(samples)} columns, and no names tell which hold the ratings. {_MATRIX}",
            flags=["columns"],
        )
    columns = found | guessed
    users, items, ratings = (samples[columns[field]] for field in ("user", "item", "rating"))
    if "rating" in guessed and mostly(_SECONDS.fullmatch, ratings):
        raise BadFile(
            f"Column {guessed['rating'] + 1} holds times, not ratings. "
            "Name the columns in order, such as --columns user,item,timestamp,rating.",
            flags=["columns"],
        )
    # A matrix whose items are numbers has a header that looks like a row without a user.
    corner = int(names is None and users[:1] == [""])
    if both_guessed and _is_matrix(users[corner:], items[corner:], ratings[corner:], bool(names or corner)):
        raise BadFile(
            f"Each user has one row, and two columns look like ratings. {_MATRIX}", flags=["columns"]
        )
    if guessed:
        fields = _in_file_order(RATINGS, columns)
        swapped = [{"user": "item", "item": "user"}.get(field, field) for field in fields]
        why = "The header's names do not settle the columns" if names else "The file has no header"
        assumptions.append(
            f"{why}, so the order was taken to be {', '.join(fields)}. "
            f"If it is not, give it, such as --columns {','.join(swapped)}."
        )
        if mostly(_ASIN.fullmatch, users):
            assumptions.append("The users look like Amazon's product codes, so the item may well come first.")
    return guessed


def _in_file_order(kind: Kind, columns: dict[str, int]) -> list[str]:
    """The fields as --columns lists them, with `-` for a column that is not read."""
    order = {index: field for field, index in columns.items() if field in kind.tiers}
    return [order.get(index, "-") for index in range(max(order) + 1)]


def _is_matrix(users: list[str], first: list[str], second: list[str], has_header: bool) -> bool:
    # A few rows without a header may look like this by chance.
    if len(users) < (2 if has_header else 20) or len(set(users)) < len(users):
        return False
    if not (mostly(is_number, first) and mostly(is_number, second)):
        return False
    low, high = (
        [abs(float(text.replace(",", "."))) for text in part if is_number(text)] for part in (first, second)
    )
    return max(low) <= (max(1.5 * max(high), 5) if has_header else max(high))


def guess_event_columns(
    names: list[str] | None, samples: list[list[str]], found: dict[str, int], assumptions: list[str]
) -> dict[str, int]:
    """With no header: user and item, and then a type, a time and a value, each if a column looks like one."""
    if names:
        return {}
    free = [index for index, values in enumerate(samples) if index not in found.values() and any(values)]
    guessed = dict(zip([field for field in EVENTS.required if field not in found], free, strict=False))
    for field, index in guessed.items():
        if mostly(_DATE.match, samples[index]):
            raise BadFile(
                f"Column {index + 1} holds times, not the {field}. "
                "Name the columns in order, such as --columns timestamp,user,item.",
                flags=["columns"],
            )
    tests: dict[str, Callable[[str], object]] = {
        "timestamp": is_time,
        "type": lambda text: not re.search(r"\d", text),
        "value": is_number,
    }
    for field, test in tests.items():
        fitting = [index for index in free if index not in guessed.values() and mostly(test, samples[index])]
        if field not in found and fitting and (field == "timestamp" or len(fitting) == 1):
            guessed[field] = fitting[0]
    if guessed:
        fields = _in_file_order(EVENTS, found | guessed)
        assumptions.append(
            f"The file has no header, so the order was taken to be {', '.join(fields)}. "
            "If it is not, give it, such as --columns item,user,-,timestamp."
        )
    return guessed


def guess_item_columns(
    names: list[str] | None, samples: list[list[str]], found: dict[str, int], assumptions: list[str]
) -> dict[str, int]:
    if names:
        return {}
    tests: dict[str, Callable[[list[str]], bool]] = {
        "item": any,
        "image_url": lambda values: mostly(_IMAGE.match, values),
        "url": lambda values: mostly(lambda text: text.startswith(("http://", "https://")), values),
        "title": lambda values: mostly(lambda text: not is_number(text), values),
        "categories": lambda values: (
            any("|" in text for text in values)
            or (len(samples) == 3 and mostly(lambda text: not re.search(r"\d", text), values))
        ),
    }
    columns = dict(found)
    for field, fits in tests.items():
        free = (
            index for index, values in enumerate(samples) if index not in columns.values() and fits(values)
        )
        if field not in columns and (index := next(free, None)) is not None:
            columns[field] = index
    if columns != found:
        assumptions.append(
            "The file has no header, so the columns were chosen by their values. "
            "If that is wrong, give their order, such as --columns item,title,-,categories."
        )
    return columns


def mostly(test: Callable[[str], object], values: list[str]) -> bool:
    filled = [text for text in values if text]
    return 2 * sum(bool(test(text)) for text in filled) > len(filled)
