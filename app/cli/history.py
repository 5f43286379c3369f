"""`foretaste imports`, `undo` and `recipe`."""

from itertools import takewhile
from typing import Annotated

import typer

from app.cli.terminal import say

history_cli = typer.Typer(rich_markup_mode=None)


@history_cli.command()
def imports(
    n: Annotated[int, typer.Option("--n", min=1, max=100_000, metavar="N", help="How many.")] = 20,
) -> None:
    """List the latest imports, each with its number."""
    from app.admin.import_history import list_imports
    from app.cli import startup

    with startup.open_database(startup.load_settings(), wait=False) as database:
        found = list_imports(database, n)
    for each in found:
        done = vars(each.counts) | {"hidden": each.hidden, "shown again": each.shown_again}
        counts = ", ".join(f"{count:,} {name}" for name, count in done.items() if count)
        state = "; undone" if each.undone_at else "" if each.finished else "; still storing"
        name = each.name or "(no name was kept)"
        when = f"{each.time:%Y-%m-%d %H:%M} UTC"
        say(f"{each.number:<4} {when}  {each.kind:<7}  {name}: {counts or 'no rows'}{state}")
    if not found:
        say("Nothing has been imported yet.")


@history_cli.command()
def undo(
    number: Annotated[str, typer.Argument(metavar="NUMBER", help="As `foretaste imports` lists it.")],
) -> None:
    """Take back the events that an import added."""
    from app.admin.import_history import list_imports, undo_import
    from app.cli import startup
    from app.placements.erasure import forget_events
    from app.placements.wording import counted

    with startup.open_database(startup.load_settings()) as database:
        deleted = undo_import(database, number, forget_events)
        since = takewhile(
            lambda each: number not in (str(each.number), each.job), list_imports(database, 100)
        )
        overlapping = [each for each in since if each.undoable and each.counts.unchanged]
    later = " A model that has learned from them forgets them when it is next trained." * bool(deleted)
    say(f"Took back {counted(deleted, 'event')}.{later}")
    for each in overlapping if deleted else ():
        say(f"Import {each.number} may have had some of the same events. To keep those, import it again.")


@history_cli.command()
def recipe(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="Without one, all are listed.")] = "",
) -> None:
    """Print a platform's recipe, to copy and pass as --format FILE."""
    from app.core.errors import BadInput
    from app.imports.recipes import NAMES, built_in, recipe_text

    if name and name not in NAMES:
        raise BadInput(f"There are recipes for {', '.join(NAMES)}.")
    listed = [f"{each:<12} {'; '.join(part.title for part in built_in(each).values())}" for each in NAMES]
    for line in recipe_text(name).splitlines() if name else listed:
        say(line)
