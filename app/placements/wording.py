"""Amounts and counts as a report's sentences give them."""

import math

_SYMBOLS = {"EUR": "€", "GBP": "£", "USD": "$", "JPY": "¥", "INR": "₹"}
_MOST_DECIMALS = 8


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def roughly(count: float) -> int:
    return math.ceil(float(f"{count:.2g}"))


def amount(value: float, currency: str | None, decimals: int | None = None) -> str:
    """A sum of money, with cents or with the digits that a smaller one needs."""
    digits = f"{abs(value):,.{_decimals_for(value) if decimals is None else decimals}f}"
    if currency:
        digits = _SYMBOLS[currency] + digits if currency in _SYMBOLS else f"{digits} {currency}"
    return "-" * (value < 0) + digits


def between(low: float, high: float, currency: str | None) -> str:
    """An interval in words. Its ends are rounded outward, so that the sentence claims no more."""
    decimals = _decimals_for(min(high - low, *(10 * abs(end) or math.inf for end in (low, high))))
    scale = 10**decimals
    ends = math.floor(round(low * scale, 6)) / scale, math.ceil(round(high * scale, 6)) / scale
    return f"between {' and '.join(amount(end, currency, decimals) for end in ends)}"


def _decimals_for(value: float) -> int:
    return min(max(2, 1 - math.floor(math.log10(abs(value)))), _MOST_DECIMALS) if value else 2
