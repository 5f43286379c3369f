"""The types in a file of events: which are refused, and which may not be what they seem."""

import re
import reprlib
from collections.abc import Collection
from typing import get_args
from unicodedata import normalize

from app.events.tables import MAX_TYPES, Meaning, Role
from app.events.types import type_problem
from app.imports.reading import BadFile, TextTable
from app.imports.rejects import reject

DEFAULT_TYPE = "view"
_MOST_IN_FILE = 10 * MAX_TYPES  # the limit does not count those that are stored as ignored


def check_types(table: TextTable, *, is_export: bool) -> None:
    limit = "" if is_export else f"LIMIT {_MOST_IN_FILE + 1}"
    names = table.scratch.execute(f"SELECT DISTINCT type FROM parsed {limit}").fetchall()
    if len(names) > _MOST_IN_FILE and not is_export:
        raise too_many_types(table)
    if "meaning" in table.layout.columns:
        known = get_args(Meaning)
        reject(table, "meaning", f"meaning NOT IN {known}", f"is none of {', '.join(known)}")
    if "role" in table.layout.columns:
        reject(table, "role", f"role NOT IN {get_args(Role)}", "is neither purchase, return nor empty")
    refused: dict[str, list[str]] = {}
    for (name,) in names:
        if problem := type_problem(name):
            refused.setdefault(problem, []).append(name)
    for problem, bad in refused.items():
        table.scratch.execute("CREATE OR REPLACE TABLE bad_types AS SELECT unnest(?::VARCHAR[])", [bad])
        reject(table, "type", "type IN (FROM bad_types)", f"is refused, as {problem}")


def too_many_types(table: TextTable, name: str | None = None) -> BadFile:
    """`name` is the first type that there is no room for."""
    return BadFile(
        f"There can be at most {MAX_TYPES} types of event, and "
        f"{'the file has far' if name is None else f'{name!r} would be one'} more. Nothing was stored. "
        "If the types come from the wrong column, give --columns type=NAME, or --columns type=- and --type. "
        "To make room, give a stored type the meaning `ignored`.",
        flags=["columns", "type"],
        headings=table.layout.headings,
    )


def count_types(table: TextTable) -> dict[str, int]:
    """Each type's number of events, the most common first."""
    query = "SELECT type, count(*) AS n FROM parsed GROUP BY type ORDER BY n DESC, type"
    return dict(table.scratch.execute(query).fetchall())


def stated_meanings(table: TextTable) -> dict[str, Meaning]:
    """By type, as its last row has it."""
    if "meaning" not in table.layout.columns:
        return {}
    query = "SELECT type, arg_max(meaning, position) FROM parsed WHERE meaning IS NOT NULL GROUP BY type"
    return dict(table.scratch.execute(query).fetchall())


def stated_roles(table: TextTable) -> dict[str, Role | None]:
    """By type. One whose cells are all empty has none."""
    if "role" not in table.layout.columns:
        return {}
    query = "SELECT type, arg_max(role, position) FROM parsed GROUP BY type"
    return dict(table.scratch.execute(query).fetchall())


def note_types(table: TextTable, types: Collection[str]) -> None:
    given = table.options.type
    if "type" not in table.layout.columns:
        if given is None:
            table.assumptions.append(
                f"No column is known to hold the type, so it is {DEFAULT_TYPE}; --type changes that."
            )
        return
    (count,) = table.one("SELECT count(*) FROM parsed WHERE NOT has_type")
    if given:
        table.assumptions.append(
            f"The types are from the column {reprlib.repr(table.layout.columns['type'])}, and --type is only "
            f"for rows with none. Such rows: {count:,}. To give it to all, add --columns type=-."
        )
    elif count:
        table.assumptions.append(
            f"A row with no type is a {DEFAULT_TYPE}; --type changes that. Such rows: {count:,}."
        )
    note_similar_types(table, types)


def note_similar_types(table: TextTable, types: Collection[str], stored: Collection[str] = ()) -> None:
    """Note types that differ only in case, spaces or punctuation. They stay apart, as they do in the API.

    With `stored`, only those are noted that differ so from a stored type.
    """
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys([*stored, *types]):
        plain = re.sub(r"[\W_]", "", normalize("NFKC", name).casefold())
        spellings.setdefault(plain or name, []).append(name)
    for names in spellings.values():
        if len(names) > 1 and (not stored or (names[0] in stored and names[-1] not in stored)):
            shown = " and ".join(f"{name!r}{' (stored)' * (name in stored)}" for name in names)
            table.assumptions.append(
                f"The types {shown} differ only in letter case, spaces or punctuation, but stay separate. "
                "If they are one, spell it one way."
            )
