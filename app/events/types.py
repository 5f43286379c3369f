"""The types of events: what each means, and the limit on their number."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from app.core.changes import log_change
from app.core.database import upsert
from app.core.errors import BadField
from app.core.state import lock_state, note_changed_history, update_state
from app.core.values import id_problem
from app.events.known_types import read_known_types, usual_role
from app.events.locks import stop_appends
from app.events.tables import MAX_TYPE_LENGTH, MAX_TYPES, Meaning, Role, event_types
from app.events.totals import changes_of, count_by_type


class TooManyTypes(BadField):
    code = "too_many_types"

    def __init__(self, name: str, field: str = "type") -> None:
        super().__init__(
            field,
            f"there can be at most {MAX_TYPES} types of event, and {name!r} would be one more. "
            "To make room, give a type the meaning `ignored`.",
        )
        self.name = name


@dataclass(frozen=True)
class EventType:
    type: str
    meaning: Meaning
    public: bool
    role: Role | None
    count: int


def type_problem(text: str) -> str | None:
    """Why `text` cannot be a type, or None if it can. Like an id, it must fit into a path."""
    if len(text) > MAX_TYPE_LENGTH:
        return f"a type has at most {MAX_TYPE_LENGTH} characters"
    problem = id_problem(text)
    return problem and problem.replace("an id", "a type")


def read_meanings(connection: sa.Connection) -> dict[str, Meaning]:
    """Every known type, with its meaning."""
    return read_known_types(connection).meanings


def list_types(connection: sa.Connection) -> list[EventType]:
    counts = count_by_type(connection)
    rows = connection.execute(event_types.select().order_by(event_types.c.type))
    return [
        EventType(name, meaning, public, role, counts.get(name, 0)) for name, meaning, public, role in rows
    ]


def check_room(
    connection: sa.Connection, names: Iterable[str], meanings: Mapping[str, Meaning] | None = None
) -> dict[str, Meaning]:
    """Return the new types with their meanings, or raise `TooManyTypes` for the first that does not fit."""
    known = read_meanings(connection)
    new = {name: (meanings or {}).get(name, "interest") for name in names if name not in known}
    counted = [name for name, meaning in new.items() if meaning != "ignored"]
    if len(counted) > (room := room_beside(known)):
        raise TooManyTypes(counted[room])
    return new


def add_types(
    connection: sa.Connection,
    names: Iterable[str],
    meanings: Mapping[str, Meaning] | None = None,
    roles: Mapping[str, Role | None] | None = None,
) -> None:
    """Add all the types that are new, or none. This takes the state's lock."""
    lock_state(connection)
    if new := check_room(connection, names, meanings):
        given = {name: usual_role(name) for name in new} | dict(roles or {})
        rows = [{"type": name, "meaning": new[name], "role": given[name]} for name in new]
        before = read_known_types(connection)
        connection.execute(event_types.insert(), rows)
        for name in new:
            if (new[name], given[name]) != ("interest", usual_role(name)):  # or it merely came with an event
                fields = {"meaning": new[name], "public": False, "role": given[name]}
                log_change(connection, "event_type", name, None, fields)
        if before.purchases - read_known_types(connection).purchases:  # they stood in until now
            note_changed_history(connection)


def define_type(
    connection: sa.Connection,
    name: str,
    meaning: Meaning,
    *,
    public: bool,
    role: Role | Literal["by name"] | None = "by name",
) -> EventType:
    """Say what a type means, whether or not it has events yet."""
    state, role = lock_state(connection), usual_role(name) if role == "by name" else role
    before = read_known_types(connection)
    known = before.meanings
    if meaning != "ignored" and known.get(name, "ignored") == "ignored" and not room_beside(known):
        raise TooManyTypes(name)
    fields = {"meaning": meaning, "public": public, "role": role}
    stored = connection.execute(sa.select(*event_types.c[*fields]).filter_by(type=name)).first()
    if (old := stored._asdict() if stored else None) != fields:
        log_change(connection, "event_type", name, old, fields)
    insert = upsert(connection, event_types).values(type=name, **fields)
    connection.execute(insert.on_conflict_do_update(index_elements=["type"], set_=fields))
    if (name, meaning, role) not in (before.types if name in known else [(name, "interest", None)]):
        # An ignored type drops out of `data_revision`, which must rise all the same.
        stop_appends(connection)
        update_state(connection, history_revision=state.history_revision + changes_of(connection, name) + 1)
    return EventType(name, meaning, public, role, count_by_type(connection).get(name, 0))


def room_beside(known: dict[str, Meaning]) -> int:
    return max(0, MAX_TYPES - sum(meaning != "ignored" for meaning in known.values()))
