"""Numbers as shops write them: with a currency, a decimal comma or groups of thousands."""

import re
from typing import NamedTuple

_CODES = (
    "USD EUR GBP JPY CNY INR CAD AUD NZD CHF SEK NOK DKK ISK PLN CZK HUF RON BGN UAH RUB TRY ILS AED SAR "
    "EGP ZAR NGN KES BRL MXN ARS CLP COP PEN KRW HKD TWD SGD MYR THB IDR PHP VND PKR BDT"
)
_CURRENCY = rf"(?:US|CA?|AU?|NZ|HK|R)?\$|[€£¥₹₩₽₺₪₫฿₴円元]|kr\.?|zł|Kč|{_CODES.replace(' ', '|')}"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+\u2212])?(?:(?P<before>{_CURRENCY})\s?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019 \u00a0\u202f]*[0-9])?)(?P<power>[eE][-+][0-9]{1,2})?"
    rf"(?:\s?(?P<after>{_CURRENCY}))?"
)
_SAME = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "R$": "BRL", "zł": "PLN", "Kč": "CZK", "kr.": "kr"}
_SHARED_SIGNS = {
    "$": {"USD", "CAD", "AUD", "NZD", "MXN", "SGD", "HKD"},
    "¥": {"JPY", "CNY"},
    "kr": {"SEK", "NOK", "DKK", "ISK"},
}
WRITTEN_WITH_POINT = {"$", "USD", "GBP", "¥", "JPY", "CNY", "INR"}

_GAP = re.compile("['\u2019 \u00a0\u202f]")
# The last form is India's: 1,29,999.
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}((,\d{3})+|( \d{3})+)|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?")
_SWAP = str.maketrans(".,", ",.")


class Amount(NamedTuple):
    with_point: float | None  # its value if a point marks the decimals
    with_comma: float | None
    currency: str | None
    is_code: bool  # as a number it would lose zeros or digits, or it is as long as a barcode


def read_amount(text: str) -> Amount | None:
    match = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if match is None or (match["sign"] and match["late_sign"]):
        return None
    digits = _GAP.sub(" ", match["digits"])
    sign = "-" if match["late_sign"] or match["sign"] not in (None, "+") else ""
    point, comma = (
        float(sign + re.sub("[, ]", "", each) + (match["power"] or ""))
        if _WITH_POINT.fullmatch(each)
        else None
        for each in (digits, digits.translate(_SWAP))
    )
    value = comma if point is None else point
    currencies = distinct_currencies(
        {_SAME.get(each, each) for each in match.group("before", "after") if each}
    )
    if value is None or len(currencies) > 1:
        return None
    is_code = re.match(r"0\d", digits) is not None or abs(value) >= (1e15 if currencies else 1e11)
    return Amount(point, comma, min(currencies, default=None), is_code)


def distinct_currencies(found: set[str]) -> set[str]:
    """Without a sign such as $ where a code that it may stand for is there too."""
    return {each for each in found if not _SHARED_SIGNS.get(each, set()) & found}
