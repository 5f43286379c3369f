"""An item's categories, from the ways in which a list gets written into one cell."""

import ast
import csv
import json
from contextlib import suppress
from typing import Any

from app.imports.names import plain_name
from app.imports.reading import TextTable

_MARKS = {";": "semicolons", ",": "commas"}
_JOINED = "SELECT DISTINCT categories AS text FROM cells WHERE categories[1] NOT IN ('[', '{')"


def category_separator(table: TextTable) -> str:
    if "categories" not in table.layout.columns:
        return "|"
    for mark in "|;,":
        if table.one(f"SELECT EXISTS (FROM ({_JOINED}) WHERE contains(text, '{mark}'))")[0]:
            break
    else:
        return "|"
    if mark == "|":
        return mark
    # A shop's category may well be "Home, Garden". In a list, a name also turns up in other company.
    parts = f"SELECT trim(unnest(string_split(text, '{mark}'))) AS part FROM ({_JOINED})"
    (recurs,) = table.one(f"SELECT count(*) > count(DISTINCT part) FROM ({parts}) WHERE part <> ''")
    name = plain_name(table.layout.columns["categories"])
    if name in ("genre", "genres", "tags") or (name != "category" and (recurs or mark == ";")):
        table.assumptions.append(
            f"Categories were split at {_MARKS[mark]}, since none has a pipe. A JSON array keeps them whole."
        )
        return mark
    table.assumptions.append(
        f"Categories were not split at {_MARKS[mark]}. To give an item several, join them with |."
    )
    return "|"


def split_categories(text: str, separator: str) -> list[Any]:
    if text.startswith("[") and text.endswith("]"):
        # pandas writes a list as Python does.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(names := parse(text), list):
                    return _flattened(names)
    if text.startswith("{") and text.endswith("}"):  # an array of PostgreSQL's
        if '":' in text or "':" in text:
            raise ValueError("in the column categories, write a list of names, not an object")
        with suppress(csv.Error):
            return next(csv.reader([text[1:-1]], escapechar="\\", skipinitialspace=True))
    names = (name.strip() for name in text.split(separator))
    return [name for name in names if name not in ("", "(no genres listed)")]


def _flattened(entries: list[Any]) -> list[Any]:
    """Flatten category paths, such as [["Books", "Maps"]], or objects with a name, into a list of names."""
    if all(isinstance(path, list) for path in entries):
        entries = list(dict.fromkeys(name for path in entries for name in path))
    names = (entry.get("name") if isinstance(entry, dict) else entry for entry in entries)
    return [str(name) if type(name) is int else name for name in names]
