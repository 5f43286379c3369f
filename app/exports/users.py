"""Exporting users' traits, with a column for each, so that an import gives them back exactly."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.core.database import Database
from app.exports.cells import number_cell, text_cell
from app.exports.service import read_pages
from app.exports.writing import Layout, Page, write_file
from app.imports.kinds import EVENTS, USERS
from app.imports.kinds.attributes import TYPED_HEADING, means
from app.imports.values import read_boolean
from app.traits.schemas import MAX_TRAITS
from app.traits.tables import user_traits
from models.data.profile import Traits

_TYPES = {bool: "BOOLEAN", int: "DOUBLE", float: "DOUBLE", list: "VARCHAR[]", str: "VARCHAR"}
_MOST_COUNTED = 10_000  # names
_REST = "traits"
_TAKEN = {*map(USERS.meaning, ("user", "attributes", _REST)), *map(EVENTS.meaning, ("item", "itemid", "sku"))}
_FOR_NO_CELL = re.compile(r"|NULL|\\N|\[.*\]|\s.*|.*\s", re.DOTALL)
_WORD = re.compile(r"(?i)(?!(nan?|n/a|null|none)$)[^\W\d]\D*|.*@.*")
_LONG_NUMBER = 1e11  # an import takes it for an id


def _type_of(value: Any) -> str | None:
    """None for text that a cell would not keep."""
    return None if isinstance(value, str) and _FOR_NO_CELL.fullmatch(value) else _TYPES[type(value)]


@dataclass
class _Trait:
    types: Counter[str | None] = field(default_factory=Counter)
    has_word: bool = False  # then an import takes all of its column for text
    has_long_number: bool = False

    def count(self, value: Any) -> None:
        self.types[own := _type_of(value)] += 1
        if own == "VARCHAR" and not self.has_word:
            self.has_word = bool(_WORD.fullmatch(value) and read_boolean(value) is None)
        self.has_long_number |= own == "DOUBLE" and abs(value) >= _LONG_NUMBER

    @property
    def type(self) -> str:
        return next((own for own, _ in self.types.most_common() if own), "VARCHAR")

    def heading(self, name: str) -> str:
        """In CSV. It names the type where an import would choose another."""
        if self.type == "DOUBLE" and (self.has_long_number or means("code", name) or means("flag", name)):
            return f"{name}:number"
        return (
            f"{name}:text" if self.type == "VARCHAR" and not (self.has_word or means("code", name)) else name
        )


def export_users(database: Database, path: Path, progress: Callable[[float], None]) -> int:
    """The commonest traits get columns. What those cannot hold is in a last column, as JSON."""
    query = user_traits.select().order_by(user_traits.c.user_id)
    with database.read() as connection:
        total, found = 0, defaultdict[str, _Trait](_Trait)
        for page in read_pages(connection, query, lambda _done: progress(0)):
            total += len(page)
            for name, value in (each for _, traits in page for each in traits.items()):
                if name in found or len(found) < _MOST_COUNTED:
                    found[name].count(value)
        types = {name: found[name].type for name in _with_columns(found)}
        has_rest = not types or any(set(own.types) != {types.get(name, "")} for name, own in found.items())

        def row(user: str, traits: Traits) -> list[Any]:
            rest = {name: value for name, value in traits.items() if types.get(name, "") != _type_of(value)}
            cells = [None if name in rest else traits.get(name) for name in types]
            return [user, *cells, *[json.dumps(rest, ensure_ascii=False) if rest else None] * has_rest]

        is_typed = path.name.lower().endswith(".parquet")
        columns = {name if is_typed else found[name].heading(name): own for name, own in types.items()}
        columns = {"user": "VARCHAR"} | columns | ({_REST: "VARCHAR"} if has_rest else {})
        pages = read_pages(connection, query, lambda done: progress(done / total))
        rows = ([row(*each) for each in page] for page in pages)
        write_file(path, Layout(columns, _lines, rows_per_group=8_192), rows)
    return total


def _with_columns(found: dict[str, _Trait]) -> list[str]:
    """Not those that an import would take for the user, an item, the last column or one another."""
    names = sorted(found, key=lambda name: -found[name].types.total())
    distinct = {name.casefold(): name for name in reversed(names)}
    usable = (name for name in names if name == name.strip() == distinct[name.casefold()])
    usable = (name for name in usable if len(name) < 50 and not TYPED_HEADING.fullmatch(name))
    fitting = [name for name in usable if _TAKEN.isdisjoint((USERS.meaning(name), EVENTS.meaning(name)))]
    return sorted(fitting[:MAX_TRAITS])


def _lines(page: Page) -> list[str]:
    def cell(value: Any) -> str:
        if isinstance(value, bool | list):
            return text_cell(json.dumps(value, ensure_ascii=False))
        return number_cell(value) if isinstance(value, int | float) else text_cell(value)

    return [",".join(map(cell, row)) for row in page]
