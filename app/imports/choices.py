"""What --columns says, and which of a file's columns that means."""

import csv
import re
import reprlib
from dataclasses import dataclass

from app.imports.formats.source import BadFile, listed
from app.imports.names import ITEMS, Kind, plain_name
from app.imports.options import split_option

_NUMBER = re.compile(r"#?([0-9]{1,9})")


@dataclass(frozen=True)
class Choices:
    parts: list[str]  # such as `user=buyer`, or in order `user` and `-`

    @classmethod
    def parse(cls, text: str | None) -> "Choices":
        try:
            parts = split_option(text)
        except csv.Error as error:
            raise BadFile(f"Cannot read --columns: {error}.", flags=["columns"]) from None
        return cls([part.strip() for part in parts])

    @property
    def in_order(self) -> bool:
        """Whether they list the columns in the file's order, which leaves nothing to find."""
        return bool(self.parts) and not any("=" in part for part in self.parts)

    def count_named_in(self, cells: list[str]) -> int:
        """How many of a row's cells are headings that were chosen by name."""
        columns = [part.partition("=")[2].strip() for part in self.parts]
        columns += [piece.strip() for column in columns for piece in column.split("+")]
        wanted = {plain_name(column) for column in columns if not _NUMBER.fullmatch(column)}
        return len(wanted.intersection(map(plain_name, cells)) - {""})

    def find(self, kind: Kind, names: list[str], width: int) -> dict[str, list[int]]:
        """Each chosen field's columns, counted from 0. A timestamp may have several, and `FIELD=-` none."""
        found: dict[str, list[int]] = {}
        for position, part in enumerate(self.parts):
            if part in ("-", "_", ""):
                continue
            name, _, column = map(str.strip, part.partition("="))
            field, _ = kind.meaning(name) or (None, 0)
            if field is None:
                raise BadFile(
                    f"--columns takes {', '.join(kind.tiers)} and -, not {reprlib.repr(name)}. "
                    'If a heading has a comma, quote the whole part, as in "item=Title, long".',
                    flags=["columns"],
                )
            indexes = [position] if self.in_order else _indexes_of(field, column, names)
            if not indexes and field in kind.required:
                raise BadFile(f"--columns must give the {field} a column.", flags=["columns"])
            for index in indexes:
                if not 0 <= index < width:
                    raise BadFile(
                        f"--columns puts {field} in column {index + 1}, but the file has {width}.",
                        flags=["columns"],
                    )
            taken = [index for each in (*found.values(), indexes) for index in each]
            if field in found or (kind is not ITEMS and len(set(taken)) < len(taken)):
                raise BadFile(f"--columns gives {field}, or its column, twice.", flags=["columns"])
            found[field] = indexes
        return found


def _indexes_of(field: str, column: str, names: list[str]) -> list[int]:
    is_heading = column.casefold() in map(str.casefold, names) and not column.startswith("#")
    if column == "-" and not is_heading:
        return []
    pieces = column.split("+") if field == "timestamp" and not is_heading else [column]
    return [_index_of(piece.strip(), names) for piece in pieces]


def _index_of(column: str, names: list[str]) -> int:
    number = _NUMBER.fullmatch(column)
    if number and (column.startswith("#") or names.count(column) != 1):
        return int(number[1]) - 1
    for same in (str, plain_name):
        matches = [index for index, name in enumerate(names) if same(name) == same(column)]
        if len(matches) == 1:
            return matches[0]
    known = f"It has {listed(names)}" if names else "It has no header"
    raise BadFile(f"The file has no single column {reprlib.repr(column)}. {known}; columns count from 1.")
