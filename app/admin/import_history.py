"""The imports that were made, and taking one back."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.catalog.service import IS_BLANK, withdraw_items
from app.catalog.tables import items
from app.core.database import Database, clock
from app.core.errors import Conflict, NotFound
from app.core.state import lock_state
from app.core.values import WriteCounts, batches, from_microseconds, id_problem
from app.events.locks import stop_appends
from app.events.removal import delete_imported
from app.events.tables import NEWEST_ARRIVAL, events
from app.imports.summary import KindName
from app.imports.tables import imports
from app.ratings.tables import ratings


class ImportRecord(BaseModel):
    number: int
    kind: KindName
    name: str | None = Field(description="The file's, or the feed's.")
    job: str | None = Field(description="The id of its job, if it was one.")
    time: datetime
    finished: bool
    counts: WriteCounts
    hidden: int
    shown_again: int
    undoable: bool
    undone_at: datetime | None


def list_imports(database: Database, n: int, offset: int = 0) -> list[ImportRecord]:
    """Newest first."""
    query = imports.select().where(imports.c.number.is_not(None)).order_by(imports.c.number.desc())
    with database.read() as connection:
        rows = connection.execute(query.limit(n).offset(offset)).all()
    return [
        ImportRecord(
            **{name: row._mapping[name] for name in ("number", "kind", "name", "counts")},
            **{name: row.counts.get(name, 0) for name in ("hidden", "shown_again")},
            job=row.job_id,
            time=from_microseconds(row.touched_at),
            finished=row.status == "succeeded",
            undoable=not _obstacle(row) and not row.undone_at,
            undone_at=row.undone_at and from_microseconds(row.undone_at),
        )
        for row in rows
    ]


def undo_import(
    database: Database, which: str, with_them: Callable[[sa.Connection, Sequence[int]], None]
) -> int:
    """Delete the events that an import added, and count them. `which` is its number, or its job's id."""
    is_number = which.isascii() and which.isdigit() and len(which) < 10
    wanted = imports.c.number == int(which) if is_number else imports.c.job_id == which
    with database.read() as connection:
        row = None if id_problem(which) else connection.execute(imports.select().where(wanted)).first()
    if row is None:
        raise NotFound("No import has this number or job. `foretaste imports` lists them.")
    if obstacle := _obstacle(row):
        raise Conflict(f"Import {row.number} cannot be undone: {obstacle}")
    _withdraw_items(database, row.id)
    deleted = delete_imported(database, row.id, row.after_arrival, with_them)
    with database.write() as connection:
        update = imports.update().filter_by(id=row.id, undone_at=None)
        connection.execute(update.values(undone_at=clock(connection)))
    return deleted


def _withdraw_items(database: Database, import_id: int) -> None:
    """The untitled items that nothing else has named would stay in lists."""
    named = sa.select(events.c.item_id)
    blank = sa.select(items.c.id).where(
        IS_BLANK, items.c.id.in_(named.where(events.c.import_id == import_id))
    )
    others = named.where(events.c.import_id.is_distinct_from(import_id))
    with database.read() as connection:
        seen, found = connection.scalar(sa.select(NEWEST_ARRIVAL)), connection.scalars(blank.limit(1)).all()
        found = found and connection.scalars(blank.except_(others, sa.select(ratings.c.item_id))).all()
    for some in batches(found):
        with database.write() as connection:
            lock_state(connection)
            stop_appends(connection)
            since = named.where(events.c.arrival > seen, events.c.item_id.in_(some))
            withdraw_items(connection, list(set(some) - set(connection.scalars(since))))


def _obstacle(row: sa.Row[Any]) -> str | None:
    if row.kind != "events":
        return f"it is of {row.kind}, which replace what was stored. Import the right file over them."
    if row.after_arrival is None:
        return "it was made by an earlier release, which did not mark its events."
    return None if row.status == "succeeded" else "it is still storing its rows. Try again afterwards."
