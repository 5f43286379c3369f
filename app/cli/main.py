"""The commands and their flags. Each imports what it needs when it runs, so that `--help` is quick."""

import io
import signal
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from app.cli.checking import check_cli
from app.cli.evaluate import evaluate_cli
from app.cli.export import export_cli
from app.cli.history import history_cli
from app.cli.importing import import_cli
from app.cli.keys import keys_cli
from app.cli.terminal import note, say
from app.core.errors import ForetasteError
from app.core.runtime import collect_less_often, freeze_objects
from models.compute.cores import limit_library_threads
from models.compute.errors import ModelError
from models.data.options import LARGEST_SEED, ModelName, TrainingOptions

cli = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
cli.add_typer(import_cli, name="import")
cli.add_typer(history_cli)
cli.add_typer(check_cli)
cli.add_typer(keys_cli, name="keys")
cli.add_typer(export_cli, name="export")
cli.add_typer(evaluate_cli, name="evaluate")


@cli.callback(invoke_without_command=True)
def foretaste(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Recommendations for users you know nothing about. Settings come from FORETASTE_* variables."""
    if show_version:
        say(f"foretaste {version('foretaste')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


@cli.command()
def demo() -> None:
    """Load real film ratings, train and serve."""
    from app.cli.demo import run_demo

    run_demo()


@cli.command()
def train(
    model: Annotated[
        ModelName | None, typer.Option(help="By default the active version's model and sizes, or else dm.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=LARGEST_SEED, metavar="N", help="The same seed gives the same model.")
    ] = TrainingOptions.seed,
) -> None:
    """Train on the stored ratings and events, and activate the model."""
    from app.cli import startup, training

    with startup.open_database(startup.load_settings()) as database:
        training.train(database, model, seed)


@cli.command()
def serve(
    host: Annotated[str | None, typer.Option(metavar="H", help="Overrides FORETASTE_HOST.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Overrides FORETASTE_PORT.")
    ] = None,
    workers: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="How many processes answer requests.")
    ] = 1,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave jobs to `foretaste worker`.")] = False,
) -> None:
    """Serve the API, with a job worker beside it."""
    from app.cli import serving, startup

    settings = startup.load_settings(host=host, port=port)
    with serving.listen(settings) as listener:
        with startup.open_database(settings, wait=False) as database:
            serving.give_first_keys(settings, database)
            note(f"Listening on {serving.address(listener)}")
        serving.serve(settings, listener, processes=workers, with_worker=not no_worker)


@cli.command()
def worker() -> None:
    """Run jobs, such as retraining, until stopped."""
    from app.cli import startup, working

    working.work(startup.load_settings())


@cli.command()
def migrate() -> None:
    """Bring the database's schema up to date."""
    from app.cli import startup

    with startup.open_database(startup.load_settings(), wait=False) as database:
        startup.finish_abandoned_imports(database)
        say("The schema is up to date.")


@cli.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write everything that the database holds to one file. The service can go on running."""
    from app.cli import backups

    backups.back_up(file)


@cli.command()
def restore(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Load a backup into a database that has no data, whether SQLite or PostgreSQL."""
    from app.cli import backups

    backups.restore(file)


def run(arguments: list[str]) -> int:
    """Run a command and give its exit status. Whatever goes wrong is told in one line."""
    try:
        return int(cli(arguments, prog_name="foretaste", standalone_mode=False) or 0)
    except typer.TyperException as error:
        note(f"Error: {' '.join(error.format_message().split())} (See foretaste --help.)")
        return error.exit_code
    except (ForetasteError, ModelError, OSError, UnicodeError) as error:
        note(f"Error: {error}")
    except MemoryError:
        note("Error: Out of memory.")
    return 1


def main() -> NoReturn:
    # As an exception, a request to stop still removes scratch files and ends child processes.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a summary shows the file's text in any locale
    limit_library_threads()
    collect_less_often()
    status = run(sys.argv[1:])
    freeze_objects()  # or the last collection, over all that the libraries hold, takes half a second
    sys.exit(status)
