"""Missing values, booleans, numbers and dates as people write them in a single cell."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# How R, pandas, spreadsheets, databases and scripts write a missing value. Na and Nan are names.
MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "None", "undefined"]
MISSING += ["(not set)"]
# As spreadsheets write a long number. Without the plus, as in 1e5 or 0E8, it is an ordinary id.
ROUNDED = r"-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2,3}"
OBJECT = r"""(\{\s*["'][^"']*["']\s*:.*\}|\[\s*[{"'].*\]|\{\}|\[\]|\[object Object\])"""
WAS_ROUNDED = (
    "looks rounded by a spreadsheet, which can make different ids the same; "
    "export the column again as text, or give --keep-rounded-ids"
)

# Spreadsheets write these in the language of their menus.
_TRUE = "true yes wahr ja vrai oui verdadero sí vero waar verdadeiro sim prawda sant sand tosi истина"
_FALSE = "false no falsch nein faux non falso onwaar nee não fałsz falskt falsk usann epätosi ложь"
TRUTH_WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
TRUTH_LETTERS = {"y": True, "t": True, "j": True, "n": False, "f": False}
TRUTH_DIGITS = {"1": True, "1.0": True, "0": False, "0.0": False}
STOCK_WORDS = dict.fromkeys(("instock", "available", "limitedavailability"), True)
STOCK_WORDS |= dict.fromkeys(("outofstock", "notinstock", "soldout", "unavailable", "notavailable"), False)
STOCK_WORDS |= dict.fromkeys(("preorder", "backorder", "onbackorder", "discontinued"), False)
_TRUTH = TRUTH_WORDS | TRUTH_LETTERS | TRUTH_DIGITS | STOCK_WORDS

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_CODES = (
    "USD EUR GBP JPY CNY INR CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN UAH RUB TRY ILS AED SAR "
    "EGP ZAR NGN KES BRL MXN ARS CLP COP PEN KRW HKD TWD SGD MYR THB IDR PHP VND PKR BDT"
)
_CURRENCY = rf"(?:US|CA?|AU?|NZ|HK|R)?\$|[€£¥₹₩₽₺₪₫฿₴円元]|kr\.?|zł|Kč|{_CODES.replace(' ', '|')}"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+\u2212])?(?:(?P<before>{_CURRENCY})\s?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019 \u00a0\u202f]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf"(?:\s?(?P<after>{_CURRENCY}))?"
)
_SAME = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "R$": "BRL", "zł": "PLN", "Kč": "CZK", "kr.": "kr"}
_SHARED_SIGNS = {"$": "USD CAD AUD NZD MXN SGD HKD", "¥": "JPY CNY", "kr": "SEK NOK DKK ISK"}
_GAP = re.compile("['\u2019 \u00a0\u202f]")
# The last form is India's: 1,29,999.
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}((,\d{3})+|( \d{3})+)|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?")
_SWAP = str.maketrans(".,", ",.")
EITHER_MARK = "may have a decimal mark or a thousands separator; give --decimal point or comma"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(?i)(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.]) ?\d\d?\3 ?(19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|(\w{{3}},? )?(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d\d(\d\d)?)(,?[ T]\d\d?:\d\d.{{0,40}})?"
)


def truth_key(text: str) -> str:
    return re.sub(r"^https?://schema\.org/|[\s_]|(?<=\w)-", "", text.casefold())


def read_boolean(text: str) -> bool | None:
    return _TRUTH.get(truth_key(text))


def is_number(text: str) -> bool:
    return len(text) < 40 and _NUMBER.fullmatch(text) is not None


class _Amount(NamedTuple):
    readings: dict[str, float]  # its value if a `point` marks the decimals, or a `comma`, where it has one
    currencies: set[str]
    is_code: bool  # as a number it would lose zeros or digits, or it is as long as a barcode


def _read_amount(text: str) -> _Amount | None:
    """A number as shops write it: with a currency, a decimal comma or groups of thousands."""
    match = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if match is None or (match["sign"] and match["late_sign"]):
        return None
    digits, power = _GAP.sub(" ", match["digits"]), match["power"] or ""
    sign = "-" if match["late_sign"] or match["sign"] not in (None, "+") else ""
    readings = {
        mark: float(sign + re.sub("[, ]", "", each) + power) + 0.0
        for mark, each in (("point", digits), ("comma", digits.translate(_SWAP)))
        if _WITH_POINT.fullmatch(each)
    }
    currencies = _distinct({_SAME.get(each, each) for each in match.group("before", "after") if each})
    if (size := min(map(abs, readings.values()), default=1e309)) == 1e309 or len(currencies) > 1:
        return None
    is_code = bool(re.match(r"0\d", digits)) or power[1:].isdigit() or size >= (1e15 if currencies else 1e11)
    return _Amount(readings, currencies, is_code)


def _distinct(currencies: set[str]) -> set[str]:
    """Without a sign such as $ where a code that it may stand for is there too."""
    return {each for each in currencies if currencies.isdisjoint(_SHARED_SIGNS.get(each, "").split())}


@dataclass
class Numbers:
    """What the numbers of a column show about how they are written. Each text here is an example."""

    marks: dict[str, str] = field(default_factory=dict)  # a decimal mark, and a number that needs it
    ambiguous: str = ""
    code: str = ""
    currencies: set[str] = field(default_factory=set)

    def add(self, text: str) -> bool:
        """Whether it is a number."""
        if (amount := _read_amount(text)) is None:
            return False
        self.currencies = _distinct(self.currencies | amount.currencies)
        self.code = text if amount.is_code else self.code
        if len(amount.readings) == 1:
            self.marks.setdefault(min(amount.readings), text)
        elif len({*amount.readings.values()}) > 1 and "," not in self.ambiguous:
            self.ambiguous = text
        return True


def shown_marks(columns: Iterable[list[str]]) -> dict[str, str]:
    """The decimal marks of the columns that hold only numbers."""
    marks: dict[str, str] = {}
    for cells in columns:
        numbers = Numbers()
        if all(numbers.add(text) for text in dict.fromkeys(cells) if text and text not in MISSING):
            marks |= numbers.marks
    return marks


def read_number(text: str, mark: str | None) -> float | None:
    """The mark counts only where the text can be read in two ways."""
    readings = amount.readings if (amount := _read_amount(text)) else {}
    return min(readings.values()) if len({*readings.values()}) == 1 else readings.get(mark or "")
