"""Exporting a list for each user, as the API would give it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from app.core.database import Database
from app.core.errors import BadInput
from app.exports.cells import id_cell, number_cell, text_cell, time_cells
from app.exports.list_processes import pages_of_lists
from app.exports.list_source import ListSpec
from app.exports.recording import Recording
from app.exports.stored_users import UserBatches
from app.exports.writing import Layout, Page, check_name, write_file
from app.placements.registry import Served


@dataclass
class ExportedLists:
    model_version: int | None
    users: int = 0
    rows: int = 0
    unknown_users: int = 0  # who were asked for, but of whom nothing is stored


def _lines(page: Page) -> list[str]:
    return [
        f"{id_cell(user)},{position},{id_cell(item)},{text_cell(title)},{number_cell(score)},{number_cell(rating)}"
        for user, position, item, title, score, rating, *_ in page
    ]


def _lines_with_due_dates(page: Page) -> list[str]:
    *_, whys, dues = zip(*page, strict=True)
    return list(map(",".join, zip(_lines(page), whys, time_cells(dues), strict=True)))


_LAYOUT = Layout(
    {"user": "VARCHAR", "position": "INTEGER", "item": "VARCHAR", "title": "VARCHAR"}
    | {"score": "DOUBLE", "rating": "DOUBLE"},
    _lines,
)
_WITH_DUE_DATES = Layout(
    _LAYOUT.columns | {"why": "VARCHAR", "due_at": "BIGINT"},
    _lines_with_due_dates,
    time_column="due_at",
)


def export_recommendations(
    database: Database,
    path: Path,
    n: int | None,
    users: Sequence[str] | None,
    progress: Callable[[float], None],
    placement: str | None = None,
    at: int | None = None,
    *,
    record: bool = False,
) -> ExportedLists:
    """Write the top `n` of `users`, or of all, by one version. `record` counts them as shown."""
    check_name(path)
    spec = ListSpec.of(database, placement, n, at)
    if record and not any(each.rotation for each in Served(spec.placement).listings.values()):
        raise BadInput("--record needs a --placement that has a `rotation`.")
    exported, whom = ExportedLists(spec.version), UserBatches(database, users, progress)
    with TemporaryFile("w+") as file, closing(pages_of_lists(database, spec, whom, whom.total)) as pages:
        recording = Recording(placement or "", file)

        def counted(page: Page) -> bool:
            exported.rows += len(page)
            recording.note(page if record else ())
            return bool(page)

        write_file(path, _WITH_DUE_DATES if spec.has_due_dates else _LAYOUT, filter(counted, pages))
        recording.store(database)
    progress(1)
    return replace(exported, users=whom.done, unknown_users=whom.unknown)
