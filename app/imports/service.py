"""Importing a file: all of it is checked before any of it is stored."""

from pathlib import Path

from app.database import Database
from app.errors import ScaleConflict
from app.imports.checking import check_items, check_ratings
from app.imports.merging import merge
from app.imports.options import ImportOptions
from app.imports.reading import read_table
from app.imports.staging import Progress, staged
from app.imports.summary import ScaleSummary, Summary
from app.ratings.scale import set_scale
from app.state import lock_state, read_state
from models.data.scale import Scale


def import_ratings(
    database: Database, path: Path, options: ImportOptions, progress: Progress, name: str | None = None
) -> Summary:
    """A given `scale` replaces the stored one. With neither, it is inferred from the file."""
    scale = options.given_scale
    with database.read() as connection:
        expected = scale or read_state(connection).scale
    progress("Reading", 0)
    with read_table(path) as table:
        rows = check_ratings(table, expected)
        inferred = expected is None
        expected = expected or Scale.infer(rows.values)
        progress("Reading", 1)
        with staged(database, "ratings", rows, progress) as (connection, import_id):
            # Someone else may have set the scale while the file was read.
            final = scale or lock_state(connection).scale or expected
            if not final.holds(rows.values).all():
                raise ScaleConflict(
                    f"The file does not fit the scale {final}. Nothing was stored. "
                    "To widen it, give --scale MIN:MAX:STEP."
                )
            set_scale(connection, final)
    counts = merge(database, import_id, progress)
    return Summary(
        kind="ratings",
        name=name or path.name,
        rows=rows.count,
        ignored_columns=rows.ignored_columns,
        counts=counts,
        scale=ScaleSummary(
            min=final.min, max=final.max, step=final.step, inferred=inferred and final == expected
        ),
    )


def import_items(
    database: Database, path: Path, options: ImportOptions, progress: Progress, name: str | None = None
) -> Summary:
    progress("Reading", 0)
    with read_table(path) as table:
        rows = check_items(table)
        progress("Reading", 1)
        with staged(database, "items", rows, progress) as (_, import_id):
            pass  # items depend on nothing else that is stored
    return Summary(
        kind="items",
        name=name or path.name,
        rows=rows.count,
        ignored_columns=rows.ignored_columns,
        counts=merge(database, import_id, progress),
    )
