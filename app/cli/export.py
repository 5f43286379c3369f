"""`foretaste export` and its flags."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.terminal import progress_bars, say

export_cli = typer.Typer(help="Write what the database holds to a file.", rich_markup_mode=None)

File = Annotated[Path, typer.Argument(metavar="FILE", help="Named *.csv, *.csv.gz or *.parquet.")]


@export_cli.command("ratings")
def export_ratings(file: File) -> None:
    """Write the columns user, item, rating and timestamp."""
    _export("ratings", file)


@export_cli.command("items")
def export_items(file: File) -> None:
    """Write the catalogue, with its hidden and deleted items."""
    _export("items", file)


def _export(kind: str, path: Path) -> None:
    from app.cli import startup
    from app.exports.service import export

    with startup.open_database(startup.load_settings()) as database, progress_bars() as report:
        exported = export(database, kind, path, lambda done: report("Exporting", done))
    say(f"Wrote {exported.rows:,} {kind} to {path}.")
    if kind == "ratings" and exported.scale and not path.name.lower().endswith(".parquet"):
        say(f"To keep the scale, import them with --scale={exported.scale}")
