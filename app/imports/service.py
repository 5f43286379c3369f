"""Importing a file: all of it is checked before any of it is stored."""

from collections.abc import Callable
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from app.catalog.attributes import Value
from app.core.database import Database
from app.core.errors import ForetasteError, ScaleConflict
from app.core.state import lock_state, read_state
from app.core.values import WriteCounts
from app.events.types import add_types
from app.imports.checking import CleanRatings, check_items, check_ratings
from app.imports.describing import describe_events, describe_items, describe_ratings
from app.imports.erasures import inherit_erasures
from app.imports.event_checking import check_events
from app.imports.item_chunks import stored_attributes
from app.imports.merging import merge_in_turn, preview
from app.imports.names import EVENTS, ITEMS, RATINGS
from app.imports.options import ImportOptions
from app.imports.reading import read_table
from app.imports.rejects import write_rejects
from app.imports.scale import check_stored_ratings_fit, set_scale
from app.imports.staging import Progress, staged, update_import
from app.imports.stored_events import meanings_to_store
from app.imports.summary import ScaleSummary, Summary
from models.data.scale import Scale

# Given the transaction after which an import can only be completed, its id, and its summary without counts.
Commit = Callable[[Connection, int, Summary], None]


def import_ratings(
    database: Database,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    name: str | None = None,
    rejects: Path | None = None,
    file_id: str | None = None,
    checked: Callable[[Summary], None] = lambda _: None,
    commit: Commit = lambda *_: None,
) -> Summary:
    """A given scale replaces the stored one. With neither, it is the file's own, or is inferred.

    Skipped rows go to `rejects`. `file_id` names the upload that `path` is a copy of. `checked` is called
    once the rejects are written. `commit` may still stop the import by raising.
    """
    given = options.given_scale
    with database.read() as connection:
        stored = read_state(connection).scale
    progress("Reading", 0)
    with read_table(path, RATINGS, options) as table:
        progress("Reading", 0.5)
        rows = check_ratings(table, given or stored)
        expected = given or stored or table.scale or Scale.infer(rows.values)
        summary = describe_ratings(table, rows, name or path.name)
        if rejects and rows.skipped:
            write_rejects(table, rejects)
        checked(summary)
        progress("Reading", 1)
        if options.dry_run:
            if expected != stored:
                with database.read() as connection:
                    check_stored_ratings_fit(connection, expected)
            summary.scale = _describe_scale(expected, inferred=not (given or stored or table.scale))
            summary.counts = preview(database, "ratings", rows, progress, file_id)
            return summary
        with staged(database, "ratings", rows, progress) as (connection, import_id):
            # Someone else may have set the scale while the file was read.
            known = given or lock_state(connection).scale
            _check_fit(rows, known or expected)
            set_scale(connection, known or expected)
            inherit_erasures(connection, import_id, file_id)
            summary.scale = _describe_scale(known or expected, inferred=not (known or table.scale))
            commit(connection, import_id, summary)
    return complete_import(database, import_id, summary, progress)


def import_events(
    database: Database,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    name: str | None = None,
    rejects: Path | None = None,
    file_id: str | None = None,
    checked: Callable[[Summary], None] = lambda _: None,
    commit: Commit = lambda *_: None,
) -> Summary:
    progress("Reading", 0)
    with read_table(path, EVENTS, options) as table:
        progress("Reading", 0.5)
        rows = check_events(table)
        with database.read() as connection:
            meanings = meanings_to_store(connection, table, rows)
        summary = describe_events(table, rows, name or path.name)
        if rejects and rows.skipped:
            write_rejects(table, rejects)
        checked(summary)
        progress("Reading", 1)
        repeats = WriteCounts(unchanged=rows.repeats)
        if options.dry_run:
            summary.counts = repeats + preview(database, "events", rows, progress, file_id)
            return summary
        with staged(database, "events", rows, progress) as (connection, import_id):
            add_types(connection, rows.types, meanings, rows.roles)  # now, so that no chunk meets the limit
            update_import(connection, import_id, counts=asdict(repeats))
            inherit_erasures(connection, import_id, file_id)
            commit(connection, import_id, summary)
    return complete_import(database, import_id, summary, progress)


def import_items(
    database: Database,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    name: str | None = None,
    rejects: Path | None = None,
    checked: Callable[[Summary], None] = lambda _: None,
    commit: Commit = lambda *_: None,
) -> Summary:
    progress("Reading", 0)
    with read_table(path, ITEMS, options) as table:
        progress("Reading", 0.5)
        rows = check_items(table, partial(_read_attributes, database))
        with database.read() as connection:
            summary = describe_items(connection, table, rows, name or path.name)
        if rejects and rows.skipped:
            write_rejects(table, rejects)
        checked(summary)
        progress("Reading", 1)
        if options.dry_run:
            summary.counts = preview(database, "items", rows, progress)
            return summary
        with staged(database, "items", rows, progress) as (connection, import_id):
            commit(connection, import_id, summary)
    return complete_import(database, import_id, summary, progress)


def complete_import(database: Database, import_id: int, summary: Summary, progress: Progress) -> Summary:
    """Merge the rows that are left, and give the summary with the counts of all, whoever merged them."""
    counts = merge_in_turn(database, import_id, progress)
    # An item's rows are staged as one, unless the import began before an upgrade.
    staged_rows = (summary.items, summary.rows) if summary.kind == "items" else (summary.rows,)
    if (merged := sum(astuple(counts))) not in staged_rows:
        raise ForetasteError(
            f"The import staged {staged_rows[0]:,} rows but merged {merged:,}, so the file may be only "
            "partly stored. This is a fault in Foretaste or its database. Import the file again."
        )
    return summary.model_copy(update={"counts": counts})


def _read_attributes(database: Database, ids: list[str]) -> dict[str, dict[str, Value]]:
    with database.read() as connection:
        return stored_attributes(connection, ids)


def _check_fit(rows: CleanRatings, scale: Scale) -> None:
    if not scale.holds(rows.values).all():
        raise ScaleConflict(
            f"The file does not fit the scale {scale}. Nothing was stored. "
            "To widen it, give --scale MIN:MAX:STEP.",
            flags=["scale"],
        )


def _describe_scale(scale: Scale, *, inferred: bool) -> ScaleSummary:
    return ScaleSummary(min=scale.min, max=scale.max, step=scale.step, inferred=inferred)
