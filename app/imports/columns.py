"""Which column of a file holds what."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass

from app.imports.reading import BadFile


@dataclass(frozen=True)
class Columns:
    found: dict[str, str]  # a field's name, and its column in the text table
    ignored: list[str]


def find_columns(header: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> Columns:
    found: dict[str, str] = {}
    ignored = []
    for index, name in enumerate(header):
        field = name.lower()
        if field in found:
            raise BadFile(f"The header has the column {field} twice.")
        if field in (*required, *optional):
            found[field] = f"c{index}"
        else:
            ignored.append(name)
    if missing := [field for field in required if field not in found]:
        raise BadFile(
            f"The header has no column {missing[0]}, only {reprlib.repr(list(header))}. "
            f"It must name {','.join(required)} and may name {','.join(optional)}, "
            "in UTF-8 and separated by commas."
        )
    return Columns(found, ignored)
