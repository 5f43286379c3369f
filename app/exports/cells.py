"""Values as the cells of a CSV file, which a spreadsheet shows as text and an import reads back exactly."""

import json
import re
from datetime import datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# A spreadsheet may split at any usual separator, and would then find a formula after it.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|\A\s|\s\Z|\A\Z')
_NOT_FOR_PIPES = re.compile(r"[|,;]|\A[\s\[({]|\s\Z")


def text_cell(text: str | None) -> str:
    if text is None:
        return ""
    if _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


id_cell = lru_cache(maxsize=2**16)(text_cell)


@lru_cache(maxsize=2**10)
def number_cell(number: float) -> str:
    return repr(number).removesuffix(".0")


def time_cell(microseconds: int | None) -> str:
    if microseconds is None:
        return ""
    return (_EPOCH + timedelta(0, 0, microseconds)).isoformat("T", "microseconds") + "Z"


def join_categories(names: list[str]) -> str | None:
    """Separated by pipes, unless that could be read in another way."""
    if any(map(_NOT_FOR_PIPES.search, names)):
        return json.dumps(names, ensure_ascii=False)
    return "|".join(names) or None
