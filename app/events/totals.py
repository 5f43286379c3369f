"""Running totals of events by type, so that nothing has to count the log."""

from collections.abc import Mapping

import sqlalchemy as sa

from app.core.state import read_state
from app.events.tables import event_totals, event_types

_SLOT = {"sqlite": "0", "postgresql": "mod(pg_backend_pid(), 64)"}
_ADD = """
    INSERT INTO event_totals (type, slot, added, removed) VALUES (:type, {}, :added, :removed)
    ON CONFLICT (type, slot) DO UPDATE
    SET added = event_totals.added + excluded.added, removed = event_totals.removed + excluded.removed
"""
_NOTE = {dialect: sa.text(_ADD.format(slot)) for dialect, slot in _SLOT.items()}
_ADDED, _REMOVED = event_totals.c["added", "removed"]
_BY_TYPE = sa.select(event_totals.c.type, sa.func.sum(_ADDED - _REMOVED)).group_by(event_totals.c.type)
_CHANGES = sa.select(sa.func.sum(_ADDED + _REMOVED))
_IS_USED = (event_types.c.meaning != "ignored") | (event_types.c.role == "return")
_IS_TRAINED_ON = event_totals.c.type.in_(sa.select(event_types.c.type).where(_IS_USED))


def note_added(connection: sa.Connection, by_type: Mapping[str, int]) -> None:
    _note(connection, [{"type": name, "added": by_type[name], "removed": 0} for name in sorted(by_type)])


def note_removed(connection: sa.Connection, by_type: Mapping[str, int]) -> None:
    _note(connection, [{"type": name, "added": 0, "removed": by_type[name]} for name in sorted(by_type)])


def count_by_type(connection: sa.Connection) -> dict[str, int]:
    """How many events are stored of each type that ever had one."""
    return {name: int(count) for name, count in connection.execute(_BY_TYPE)}


def added_by_type(connection: sa.Connection) -> dict[str, int]:
    """How many were ever added, which no removal lowers."""
    query = sa.select(event_totals.c.type, sa.func.sum(_ADDED)).group_by(event_totals.c.type)
    return {name: int(count) for name, count in connection.execute(query)}


def events_revision(connection: sa.Connection) -> int:
    """Rises with every event that is added or removed."""
    return int(connection.scalar(_CHANGES) or 0)


def changes_of(connection: sa.Connection, name: str) -> int:
    """This type's part of `events_revision`."""
    return int(connection.scalar(_CHANGES.where(event_totals.c.type == name)) or 0)


def data_revision(connection: sa.Connection) -> int:
    """Rises whenever training would read something else."""
    state = read_state(connection)
    trained_on = int(connection.scalar(_CHANGES.where(_IS_TRAINED_ON)) or 0)
    return state.ratings_revision + state.context_revision + state.history_revision + trained_on


def _note(connection: sa.Connection, rows: list[dict[str, object]]) -> None:
    """Add to the totals. `rows` must be sorted, so that two writers who share a slot cannot deadlock."""
    if rows:
        connection.execute(_NOTE[connection.dialect.name], rows)
