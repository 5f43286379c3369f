"""An attribute's type, decided for its whole column. In doubt it is text, and a note says why."""

import json
import math
import re
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from app.catalog.attributes import LARGEST_EXACT
from app.catalog.times import read_time
from app.imports.amounts import WRITTEN_WITH_POINT, distinct_currencies, read_amount
from app.imports.attribute_names import heading_means

_NULLS = ("", "\\N", "NULL")
# Among texts these may be meant: NA is Namibia.
_NO_VALUE = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"}
_WORDS = {"true": True, "yes": True, "false": False, "no": False}
_LETTERS = {"y": True, "t": True, "n": False, "f": False}
_DIGITS = {"1": True, "1.0": True, "0": False, "0.0": False}
_STOCK = dict.fromkeys(("instock", "available"), True) | dict.fromkeys(
    ("outofstock", "notinstock", "soldout", "unavailable", "notavailable"), False
)
_TRUTH = _WORDS | _LETTERS | _DIGITS | _STOCK
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")
_WITH_UNIT = re.compile(r"[\d.,]+ ?([^\W\d_]{1,5}|%)")
_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(,?[ T]\d\d?[:.]\d\d.*)?")
_ENOUGH_WORDS = 50  # with so many different words, a column is plainly text


@dataclass(frozen=True)
class Reading:
    parse: Callable[[str], Any]  # gives None for a cell that has no value
    notes: list[str] = field(default_factory=list)  # each continues "The attribute NAME ..."


def read_column(
    heading: str, cells: Iterable[tuple[str, int]], stored_type: str | None, *, may_have_commas: bool
) -> Reading:
    """Decide from a column's distinct texts and their counts."""
    seen = _Seen()
    for cell, count in cells:
        seen.add(cell.strip(), count)
        if len(seen.words) > _ENOUGH_WORDS:
            break
    if heading_means("code", heading):
        doubt = f"has values such as {seen.rounded}, which a spreadsheet may have rounded"
        return Reading(_text, [doubt] if seen.rounded else [])
    reading = _as_booleans(heading, seen, stored_type) or _as_numbers(seen, may_have_commas)
    if seen.blank and reading.parse is not _text:
        reading.notes.append(f"has {seen.blank!r}, which was taken for an empty cell")
    return reading


@dataclass
class _Seen:
    words: dict[str, int] = field(default_factory=dict)  # what is not a number, with its count
    numbers: int = 0
    digits: int = 0  # the numbers that are 1 or 0
    currencies: set[str] = field(default_factory=set)
    # An example of each:
    blank: str | None = None
    code: str | None = None
    rounded: str | None = None
    needs_point: str | None = None
    needs_comma: str | None = None
    ambiguous: str | None = None

    def add(self, text: str, count: int) -> None:
        if text in _NULLS:
            return
        if text.casefold() in _NO_VALUE:
            self.blank = text
        elif (amount := read_amount(text)) is None:
            self.words[text] = count
        else:
            self.numbers += count
            self.digits += count * (text in _DIGITS)
            if amount.currency:
                self.currencies.add(amount.currency)
            if amount.is_code:
                self.code = text
                self.rounded = text if _ROUNDED.fullmatch(text) else self.rounded
            if amount.with_comma is None:
                self.needs_point = text
            elif amount.with_point is None:
                self.needs_comma = text
            elif amount.with_point != amount.with_comma and "," not in (self.ambiguous or ""):
                self.ambiguous = text


def _as_booleans(heading: str, seen: _Seen, stored_type: str | None) -> Reading | None:
    if seen.numbers > seen.digits or not (seen.words or seen.numbers):
        return None
    is_flag = stored_type == "boolean" or (stored_type != "number" and heading_means("flag", heading))
    if not seen.words:
        # The values must not decide, or a day's stock of only ones and zeros would become booleans.
        if is_flag:
            return Reading(_boolean)
        doubt = "has only 1 and 0, which were read as numbers. For booleans, write true and false"
        is_count = stored_type == "number" or heading_means("stock", heading)
        return Reading(_number(has_commas=False), [] if is_count else [doubt])
    keys = set(map(_key, seen.words))
    known = _WORDS.keys() | (() if heading_means("lack", heading) else _STOCK)
    if is_flag or keys >= {"y", "n"} or keys >= {"t", "f"}:  # F alone may be a size or a sex
        known |= _LETTERS.keys()
    others = [word for word in seen.words if _key(word) not in known]
    if not others:
        return Reading(_boolean)
    if len(others) < len(seen.words) and len(others) <= 3:
        return _stays_text(f"{reprlib.repr(others[0])} is neither true nor false")
    return None


def _as_numbers(seen: _Seen, may_have_commas: bool) -> Reading:
    if seen.words:
        if seen.numbers and (len(seen.words) <= 3 or seen.numbers >= sum(seen.words.values())):
            return _stays_text(f"{reprlib.repr(next(iter(seen.words)))} is not a number")
        return _as_words(list(seen.words))
    currencies = distinct_currencies(seen.currencies)
    if seen.code:
        return _stays_text(f"{reprlib.repr(seen.code)} looks like an id")
    if len(currencies) > 1:
        return _stays_text(f"it mixes currencies: {', '.join(sorted(currencies))}")
    if seen.needs_point and seen.needs_comma:
        return _stays_text(f"{seen.needs_point!r} and {seen.needs_comma!r} mark decimals differently")
    if seen.ambiguous and not (seen.needs_point or seen.needs_comma or currencies & WRITTEN_WITH_POINT):
        mark = "comma" if "," in seen.ambiguous else "point"
        if mark == "comma" or currencies or may_have_commas:
            return _stays_text(f"the {mark} in {seen.ambiguous!r} may mark decimals or thousands")
    notes = [f"is in {currency}, which is not stored" for currency in currencies]
    if seen.needs_comma:
        notes.append(f"was read with a decimal comma, as in {seen.needs_comma!r}")
    return Reading(_number(has_commas=bool(seen.needs_comma)), notes)


def _as_words(words: list[str]) -> Reading:
    """A time is stored as it was written, and is known by its form."""
    others = [word for word in words if read_time(word) is None]
    if others and all(map(_WITH_UNIT.fullmatch, words)):
        why = "has a unit or an unknown currency; a number stands alone"
    elif others and all(map(_LIKE_A_TIME.fullmatch, others)):
        why = "is not a time such as 2025-01-31 09:30:00+01"
    else:
        return Reading(_text)
    return _stays_text(f"{reprlib.repr(others[0])} {why}")


def _stays_text(why: str) -> Reading:
    return Reading(_text, [f"stays text, as {why}"])


def _key(text: str) -> str:
    return re.sub(r"^https?://schema\.org/|[\s_]|(?<=\w)-", "", text.casefold())


def _boolean(cell: str) -> bool | None:
    return _TRUTH.get(_key(cell))


def _number(*, has_commas: bool) -> Callable[[str], float | None]:
    def parse(cell: str) -> float | None:
        if cell.isascii() and cell.isdigit():
            return int(cell)
        amount = read_amount(cell.strip())
        return None if amount is None else amount.with_comma if has_commas else amount.with_point

    return parse


def _text(cell: str) -> Any:
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return None if cell.strip() in _NULLS else cell


def read_typed_column(cells: Iterable[tuple[str, int]]) -> Reading:
    """For a format that has types of its own. Its cells are JSON."""
    example, has_words = None, False
    for cell, _ in cells:
        if cell.startswith('"'):
            if not has_words and (text := json.loads(cell)):
                amount = read_amount(text)
                has_words = (amount is None or amount.is_code) and _key(text) not in _WORDS | _STOCK
                example = text
        elif re.fullmatch(r"-?\d{16,}", cell) and abs(int(cell[:30])) > LARGEST_EXACT:
            return Reading(_typed_as_text, [f"is text, as {cell[:40]} would be rounded as a number"])
    doubt = f"stays text, as the file itself has {reprlib.repr(example)} as text"
    return Reading(_typed, [doubt] if example and not has_words else [])


def _typed(cell: str) -> Any:
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):  # such as nan
        return None
    return None if value == "" or (isinstance(value, float) and not math.isfinite(value)) else value


def _typed_as_text(cell: str) -> Any:
    return cell if re.match(r"-?\d", cell) else _typed(cell)
