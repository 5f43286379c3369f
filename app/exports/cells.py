"""Values as the cells of a CSV file, which a spreadsheet shows as text and an import reads back exactly."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from app.imports.formats.delimited import escape_formulas

_NO_TIME = -(2**63)  # as NumPy stores NaT
# Every usual separator is quoted, because a spreadsheet may split at any of them.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|\A\s|\s\Z|\A\Z')
_NOT_FOR_PIPES = re.compile(r"[|,;]|\A[\s\[({]|\s\Z")


def text_cell(text: str | None) -> str:
    if text is None:
        return ""
    text = escape_formulas(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


id_cell = lru_cache(maxsize=2**16)(text_cell)


@lru_cache(maxsize=2**10)
def number_cell(number: float | None) -> str:
    return "" if number is None else repr(number).removesuffix(".0")


def time_cells(microseconds: Sequence[int | None]) -> list[str]:
    times = np.array([_NO_TIME if time is None else time for time in microseconds], dtype=np.int64)
    texts = np.datetime_as_string(times.view("datetime64[us]"), timezone="UTC")
    return ["" if text == "NaT" else text for text in texts.tolist()]


def join_categories(names: list[str]) -> str | None:
    """Join the names into one cell, with pipes unless an import could misread that."""
    if any(map(_NOT_FOR_PIPES.search, names)):
        return json.dumps(names, ensure_ascii=False)
    return "|".join(names) or None
