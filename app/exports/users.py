"""Exporting users' traits, with a column for each."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from app.core.database import Database
from app.exports.cells import number_cell, text_cell
from app.exports.service import read_pages
from app.exports.writing import Layout, Page, write_file
from app.imports.kinds import EVENTS, USERS
from app.traits.schemas import MAX_TRAITS
from app.traits.tables import user_traits
from models.data.profile import Traits

_STORED_AS = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", list: "VARCHAR[]", str: "VARCHAR"}
_MOST_COUNTED = 10_000  # names
_REST = "traits"
_TAKEN = {*map(USERS.meaning, ("user", "attributes", _REST)), *map(EVENTS.meaning, ("item", "itemid", "sku"))}


def export_users(database: Database, path: Path, progress: Callable[[float], None]) -> int:
    """The commonest traits get columns. Any others are in a last column, as JSON."""
    query = user_traits.select().order_by(user_traits.c.user_id)
    with database.read() as connection:
        total, counts, types = 0, Counter[str](), defaultdict[str, set[str]](set)
        for page in read_pages(connection, query, lambda _done: progress(0)):
            total += len(page)
            for name, value in (each for _, traits in page for each in traits.items()):
                if name in counts or len(counts) < _MOST_COUNTED:
                    counts[name] += 1
                    types[name].add(_STORED_AS[type(value)])
        names = _with_columns([name for name, _ in counts.most_common()])
        columns = {"user": "VARCHAR"} | {name: _common_type(types[name]) for name in names}
        has_rest = len(names) < len(counts) or not names

        def row(user: str, traits: Traits) -> list[Any]:
            rest = {name: value for name, value in traits.items() if name not in names}
            cells = [_as_type(traits.get(name), columns[name]) for name in names]
            return [user, *cells, *[json.dumps(rest, ensure_ascii=False) if rest else None] * has_rest]

        pages = read_pages(connection, query, lambda done: progress(done / total))
        layout = Layout(columns | ({_REST: "VARCHAR"} if has_rest else {}), _lines, rows_per_group=8_192)
        write_file(path, layout, ([row(*each) for each in page] for page in pages))
    return total


def _with_columns(names: list[str]) -> dict[str, None]:
    """Not those that an import would take for the user, an item, the last column or one another."""
    distinct = {name.casefold(): name for name in reversed(names)}
    usable = (name for name in names if name == name.strip() == distinct[name.casefold()])
    fitting = [name for name in usable if _TAKEN.isdisjoint((USERS.meaning(name), EVENTS.meaning(name)))]
    return dict.fromkeys(sorted(fitting[:MAX_TRAITS]))


def _common_type(types: set[str]) -> str:
    return next(iter(types)) if len(types) == 1 else "DOUBLE" if types == {"BIGINT", "DOUBLE"} else "VARCHAR"


def _as_type(value: Any, column: str) -> Any:
    is_other = column == "VARCHAR" and not isinstance(value, str | None)
    return json.dumps(value, ensure_ascii=False) if is_other else value


def _lines(page: Page) -> list[str]:
    def cell(value: Any) -> str:
        return number_cell(value) if type(value) in (int, float) else text_cell(_as_type(value, "VARCHAR"))

    return [",".join(map(cell, row)) for row in page]
