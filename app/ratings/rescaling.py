"""Changing the rating scale, which must hold the stored ratings and those that an import is still merging."""

import json
import uuid

import numpy as np
from sqlalchemy import Connection, column, exists, select, table

from app.core.changes import log_change
from app.core.database import Database
from app.core.errors import ScaleConflict
from app.core.state import lock_state, note_new_context, update_state
from app.ratings.tables import ratings
from models.data.scale import Scale

_IMPORTS = table("imports", column("kind"), column("status"))  # imports build on ratings, not the reverse


def propose_scale(database: Database, scale: Scale) -> str | None:
    """Check a narrower scale against all ratings while writers go on. None if it is not narrower."""
    proposal = json.dumps([scale.min, scale.max, scale.step, uuid.uuid4().hex])  # no two checks are alike
    with database.write() as connection:
        current = lock_state(connection).scale
        if current is None or _covers(scale, current):
            return None
        _refuse_while_merging(connection, current)
        update_state(connection, proposed_scale=proposal)
    with database.read() as connection:
        check_stored_ratings_fit(connection, scale)
    return proposal


def set_scale(connection: Connection, scale: Scale, proposal: str | None = None) -> None:
    """Store the scale, unless a rating that is stored, or is being merged, might not fit it."""
    state = lock_state(connection)
    current = state.scale
    if state.proposed_scale:  # every import comes by here, and may bring ratings that do not fit it
        update_state(connection, proposed_scale=None)
    if current == scale:
        return
    if current is not None and not _covers(scale, current):
        _refuse_while_merging(connection, current)
        if proposal is None:
            check_stored_ratings_fit(connection, scale)
        elif state.proposed_scale != proposal:
            raise ScaleConflict(
                f"Ratings that may not fit the scale {scale} were stored just now. Try again."
            )
    update_state(connection, scale_min=scale.min, scale_max=scale.max, scale_step=scale.step)
    note_new_context(connection)
    log_change(connection, "scale", None, _fields_of(current) if current else None, _fields_of(scale))


def check_stored_ratings_fit(connection: Connection, scale: Scale) -> None:
    # A slider's ratings may all differ, so they are read in parts.
    query = select(ratings.c.rating).distinct().execution_options(yield_per=50_000)
    with connection.execute(query) as result:
        for part in result.scalars().partitions():
            fits = scale.holds(np.array(part))
            if not fits.all():
                raise ScaleConflict(
                    f"The stored rating {part[int(fits.argmin())]} would not fit the scale {scale}. "
                    "Choose a scale that holds all stored ratings, or delete those that do not fit."
                )


def _refuse_while_merging(connection: Connection, current: Scale) -> None:
    if is_merging_ratings(connection):
        raise ScaleConflict(
            f"An import is still storing ratings on the scale {current}, which until it has finished "
            "can only be widened. Try again then."
        )


def _fields_of(scale: Scale) -> dict[str, float | None]:
    return {"min": scale.min, "max": scale.max, "step": scale.step}


def _covers(wide: Scale, narrow: Scale) -> bool:
    if narrow.step is None:
        return wide.step is None and bool(wide.holds([narrow.min, narrow.max]).all())
    every_rating = np.linspace(narrow.min, narrow.max, round(narrow.span / narrow.step) + 1)
    return bool(wide.holds(every_rating).all())


def is_merging_ratings(connection: Connection) -> bool:
    merging = exists().where(_IMPORTS.c.kind == "ratings", _IMPORTS.c.status == "merging")
    return bool(connection.scalar(select(merging)))
