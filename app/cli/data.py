"""Importing, with its progress and its summary."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.catalog.sentence_model import NoSentenceModel
from app.catalog.vectors import Embedder
from app.cli.summary import summary_lines
from app.cli.terminal import note, progress_bars, say
from app.core.database import Database
from app.core.settings import Settings
from app.imports import service as imports
from app.imports.options import ImportOptions
from app.imports.summary import Summary


def import_ratings(database: Database, path: Path, options: ImportOptions) -> None:
    _import(imports.import_ratings, database, path, options)


def import_events(database: Database, path: Path, options: ImportOptions) -> None:
    _import(imports.import_events, database, path, options)


def import_items(database: Database, path: Path, options: ImportOptions) -> None:
    _import(imports.import_items, database, path, options)
    if (model := Settings().text_model) and not options.dry_run:
        try:
            with progress_bars() as report:
                Embedder(database, model).catch_up(partial(report, "Embedding texts"))
        except NoSentenceModel as error:
            note(error.detail)


def _import(run: Callable[..., Summary], database: Database, path: Path, options: ImportOptions) -> None:
    # In the working folder, since the file's own may be read-only.
    rejects = None if options.dry_run else Path(f"{path.name}.rejects.csv")
    with progress_bars() as report:
        summary = run(database, path, options, report, rejects=rejects)
    for line in summary_lines(summary, rejects):
        say(line)
