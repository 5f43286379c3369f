"""Importing, with its progress and its summary."""

from functools import partial
from pathlib import Path

from app.cli.summary import summary_lines
from app.cli.terminal import note, progress_bars, say
from app.core.database import Database
from app.core.settings import Settings
from app.imports import pipeline
from app.imports.options import ImportOptions
from app.imports.summary import KindName


def import_file(database: Database, kind: KindName, path: Path, options: ImportOptions) -> None:
    # In the working folder, since the file's own may be read-only.
    rejects = None if options.dry_run else Path(f"{path.name}.rejects.csv")
    with progress_bars() as report:
        summary = pipeline.import_file(
            database, kind, path, options, report, pipeline.Origin(rejects=rejects)
        )
    for line in summary_lines(summary, rejects):
        say(line)
    if kind == "items" and (model := Settings().text_model) and not options.dry_run:
        from app.catalog.sentence_model import NoSentenceModel  # slow to load
        from app.catalog.vectors import Embedder

        try:
            with progress_bars() as report:
                Embedder(database, model).catch_up(partial(report, "Embedding texts"))
        except NoSentenceModel as error:
            note(error.detail)
