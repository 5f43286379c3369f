"""The one way of a file into the database: read it, check all of it, stage it, and merge it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import ForetasteError
from app.core.values import WriteCounts
from app.events.tables import NEWEST_ARRIVAL
from app.imports.erasures import erased_since_upload, inherit_erasures
from app.imports.kinds import EVENTS, ITEMS, RATINGS, USERS, events, items, ratings, users
from app.imports.options import ImportOptions
from app.imports.reading import read_table
from app.imports.staging import WRITERS, Progress, merge_in_turn, staged, update_import
from app.imports.summary import KindName, Summary
from app.imports.tables import imports

_KINDS = {
    "ratings": (RATINGS, ratings.prepare),
    "events": (EVENTS, events.prepare),
    "items": (ITEMS, items.prepare),
    "users": (USERS, users.prepare),
}


@dataclass(frozen=True)
class Origin:
    """Where a file comes from, and the caller's hooks into its import."""

    name: str | None = None
    rejects: Path | None = None  # where skipped rows go
    job_id: str | None = None
    file_id: str | None = None  # of the upload that the file is a copy of
    checked: Callable[[Summary], None] = lambda _: None  # once the rejects are written
    # Given the transaction after which the import can only be completed, and its id. It may still raise.
    commit: Callable[[sa.Connection, int, Summary], None] = lambda *_: None


def import_file(
    database: Database,
    kind: KindName,
    path: Path,
    options: ImportOptions,
    progress: Progress,
    origin: Origin | None = None,
) -> Summary:
    (known, prepare), origin = _KINDS[kind], origin or Origin()
    progress("Reading", 0)
    with read_table(path, known, options) as table:
        progress("Reading", 0.5)
        checked = prepare(database, table)
        summary = checked.summary
        summary.name, summary.assumptions = origin.name or path.name, table.assumptions
        if origin.rejects and summary.skipped:
            table.write_rejects(origin.rejects)
        origin.checked(summary)
        progress("Reading", 1)
        if options.dry_run:  # nothing is written, and no writer waits
            writer, counts = WRITERS[kind](None, options.source or "", options.mirror), checked.counts
            done = 0
            for size, data in checked.chunks:
                chunk = writer.decode(data)
                with database.read() as connection:
                    counts += writer.apply(connection, chunk, erased_since_upload(connection, origin.file_id))
                progress("Comparing", (done := done + size) / checked.entries)
            return _with_counts(summary, counts)
        with staged(database, checked, progress) as (connection, import_id):
            checked.begin(connection)
            summary.number = (connection.scalar(sa.select(sa.func.max(imports.c.number))) or 0) + 1
            update_import(
                connection,
                import_id,
                number=summary.number,
                name=summary.name.encode(errors="replace").decode(),
                job_id=origin.job_id,
                after_arrival=NEWEST_ARRIVAL,
                source=options.source or "",
                mirrors=options.mirror,
                ends_line=table.source.ends_line,
            )
            inherit_erasures(connection, import_id, origin.file_id)
            origin.commit(connection, import_id, summary)
    return complete_import(database, import_id, summary, progress)


def complete_import(database: Database, import_id: int, summary: Summary, progress: Progress) -> Summary:
    """Merge the rows that are left, and give the summary with the counts of all, whoever merged them."""
    summary = _with_counts(summary, merge_in_turn(database, import_id, progress))
    # An item's rows are staged as one, unless the import began before an upgrade.
    staged_as = {"items": (summary.items, summary.rows), "users": (summary.users or 0,)}
    expected = staged_as.get(summary.kind, (summary.rows,))
    if (merged := sum(vars(summary.counts).values())) not in expected:
        raise ForetasteError(
            f"The import staged {expected[0]:,} rows but merged {merged:,}, so the file may be only "
            "partly stored. This is a fault in Foretaste or its database. Import the file again."
        )
    return summary


def _with_counts(summary: Summary, counts: Counter[str]) -> Summary:
    written = WriteCounts(*(counts[each.name] for each in fields(WriteCounts)))
    mirrored = {name: counts[name] for name in ("hidden", "shown_again")}
    return summary.model_copy(update={"counts": written, **mirrored})
