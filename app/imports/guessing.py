"""Guessing which column holds what from the first rows' values, where the headings do not tell."""

import re
from collections.abc import Callable, Container

from app.imports.formats import BadFile
from app.imports.kinds import EVENTS, ITEMS, RATINGS, USERS, Kind, plain_name
from app.imports.values import DATE, MISSING, is_number

Samples = list[list[str]]  # each column's first cells
TIME = re.compile(
    r"\d{8,19}([.,]\d+)?$|\d[.,]\d+[eE]\+?\d+$|\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2}|[A-Za-z]{3,9} .*\d{4}"
)
_SECONDS = re.compile(r"\d{9,19}")
_DAY = re.compile(r"\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}(T00:00:00)?")
CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M|Z|[+-]\d\d(:?\d\d)?)?", re.IGNORECASE)
_AFTER_CLOCK = re.compile(r"[AP]M|UTC|[+-]\d\d:?\d\d", re.IGNORECASE)
_ASIN = re.compile(r"B[0-9][0-9A-Z]{8}")
_IMAGE = re.compile(r"https?://.*\.(jpe?g|png|gif|webp|avif)(\?|$)", re.IGNORECASE)
_MATRIX = (
    "If it is a matrix with a column for each item, reshape it to one rating a row. "
    "Otherwise name its columns in order, such as --columns user,item,-,rating."
)
_EVENT_WORD = re.compile(
    r"(page|product|item|detail|begin)?(view|click|select|purchase|order|buy|bought|transaction|cart|basket"
    r"|checkout|refund|return|like|dislike|wishlist|fav|favou?rite|pv|impression|kauf|ansicht|achat|compra"
    r"|add(ed)?(to(cart|basket|wishlist))?|removed?(from(cart|basket))?)(s|e?d)?(item|product|completed)?"
)


def bad_columns(detail: str, *flags: str) -> BadFile:
    return BadFile(detail, "columns", *flags)


def mostly(test: Callable[[str], object], values: list[str]) -> bool:
    filled = [text for text in values if text and text not in MISSING]
    return 2 * sum(bool(test(text)) for text in filled) > len(filled)


def guess_columns(
    kind: Kind, names: list[str] | None, samples: Samples, found: dict[str, int], notes: list[str]
) -> dict[str, int]:
    """Find the columns that no heading settles, by their order and first values. Each guess is noted."""
    if kind is RATINGS:
        return _guess_rating_columns(names, samples, found, notes)
    guess = _guess_item_columns if kind is ITEMS else _guess_event_columns
    return {} if names or kind is USERS else guess(samples, found, notes)


def split_times(samples: Samples, taken: Container[int]) -> dict[int, list[int]]:
    """Map each column of dates to the next ones that hold its time, as spaces split `2025-01-31 9:30 AM`."""
    rests: dict[int, list[int]] = {}
    for day, values in enumerate(samples):
        if mostly(_DAY.fullmatch, values):
            for index, form in zip(range(day + 1, len(samples)), (CLOCK, _AFTER_CLOCK), strict=False):
                if index in taken or not mostly(form.fullmatch, samples[index]):
                    break
                rests.setdefault(day, []).append(index)
    return rests


def _guess_rating_columns(
    names: list[str] | None, samples: Samples, found: dict[str, int], notes: list[str]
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
        times = [index for index in rest if mostly(TIME.match, samples[index])]
        if times and (times[0] == rest[0] or not missing):
            guessed["timestamp"], rest = times[0], []
        elif not rest and len(samples) > max([*free, *found.values()]) + 1 and missing:
            guessed["timestamp"] = free[-1] + 1  # empty so far, but later rows may have one
    numeric = [index for index in rest if mostly(is_number, samples[index])]
    both_guessed = "item" in guessed and "rating" in guessed
    if names and rest and not (both_guessed and numeric):
        return {}
    if missing and numeric:
        doubt = f"The file has {len(samples)} columns, and no names tell which hold the ratings."
        raise bad_columns(f"{doubt} {_MATRIX}")
    columns = found | guessed
    users, items, ratings = ([*samples, []][columns[field]] for field in RATINGS.required)
    if "rating" in guessed and mostly(_SECONDS.fullmatch, ratings):
        raise _misplaced(guessed["rating"], "times, not ratings", "user,item,timestamp,rating")
    # A matrix whose items are numbers has a header that looks like a row without a user.
    corner = int(names is None and users[:1] == [""])
    if both_guessed and _is_matrix(users[corner:], items[corner:], ratings[corner:], bool(names or corner)):
        raise bad_columns(f"Each user has one row, and two columns look like ratings. {_MATRIX}")
    if guessed:
        fields = _in_file_order(RATINGS, columns)
        swapped = [{"user": "item", "item": "user"}.get(field, field) for field in fields]
        why = "The header's names do not settle the columns" if names else "The file has no header"
        notes.append(
            f"{why}, so the order was taken to be {', '.join(fields)}. "
            f"If it is not, give it, such as --columns {','.join(swapped)}."
        )
        if mostly(_ASIN.fullmatch, users):
            notes.append("The users look like Amazon's product codes, so the item may well come first.")
    return guessed


def _in_file_order(kind: Kind, columns: dict[str, int]) -> list[str]:
    """The fields as --columns lists them, with `-` for a column that is not read."""
    order = {index: field for field, index in columns.items() if field in kind.tiers and index >= 0}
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


def _misplaced(index: int, what: str, order: str) -> BadFile:
    return bad_columns(f"Column {index + 1} holds {what}. Name them in order, such as --columns {order}.")


def _guess_event_columns(samples: Samples, found: dict[str, int], notes: list[str]) -> dict[str, int]:
    """User and item, and then a type, a time and a value, each if a column looks like one."""
    free = [index for index, values in enumerate(samples) if index not in found.values() and any(values)]
    types = [index for index in free if len(free) > 2 and mostly(is_event_word, samples[index])]
    guessed = {"type": types[0]} if len(types) == 1 and "type" not in found else {}
    others = [index for index in free if index not in guessed.values()]
    for field, index in zip([field for field in EVENTS.required if field not in found], others, strict=False):
        if mostly(DATE.fullmatch, samples[index]):
            raise _misplaced(index, f"times, not the {field}", "timestamp,user,item")
        guessed[field] = index
    tests: dict[str, Callable[[str], object]] = {"timestamp": TIME.match}
    tests |= {"type": lambda text: not re.search(r"\d", text), "value": is_number}
    for field, test in tests.items():
        fitting = [index for index in free if index not in guessed.values() and mostly(test, samples[index])]
        if field not in found | guessed and fitting and (field == "timestamp" or len(fitting) == 1):
            guessed[field] = fitting[0]
    if guessed:
        order = ", ".join(_in_file_order(EVENTS, found | guessed))
        advice = "If it is not, give it, such as --columns item,user,-,timestamp."
        notes.append(f"The file has no header, so the order was taken to be {order}. {advice}")
    return guessed


def _guess_item_columns(samples: Samples, found: dict[str, int], notes: list[str]) -> dict[str, int]:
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
        notes.append(
            "The file has no header, so the columns were chosen by their values. "
            "If that is wrong, give their order, such as --columns item,title,-,categories."
        )
    return columns


def is_event_word(text: str) -> bool:
    return len(text) < 40 and _EVENT_WORD.fullmatch(plain_name(text)) is not None
