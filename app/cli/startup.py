"""What a command does first: read the settings and open the database."""

import getpass
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.cli.terminal import note, progress_bars
from app.core.changes import Author, acting_as
from app.core.database import Database
from app.core.errors import BadInput, BadSettings, ForetasteError, driver_message, reason_of
from app.core.settings import Settings
from app.imports.staging import IDLE_SECONDS, finish_imports, wait_for_imports

_FINISHING = "Finishing an earlier import"


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, overridden by the flags that were given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadSettings(f"FORETASTE_{str(fault['loc'][0]).upper()}: {reason_of(fault)}.") from None


def bad_flag(error: ValidationError, **flags: str) -> BadInput:
    """The first fault, by its flag. `flags` names those that differ from their fields."""
    fault = error.errors()[0]
    flag = flags.get(field := str(fault["loc"][0]), field.replace("_", "-"))
    return BadInput(f"--{flag}: {reason_of(fault)}")


@contextmanager
def open_database(settings: Settings, *, wait: bool = True) -> Iterator[Database]:
    """The database, with its schema up to date.

    With `wait`, no import is half stored, so that `export` and `train` see whole files.
    Changes are logged under the account that runs the command.
    """
    with closing(Database(settings.database_url)) as database, acting_as(Author(_account(), "command")):
        try:
            database.migrate()
            if wait:
                _wait(database)
            yield database
        except DBAPIError as error:
            raise ForetasteError(f"The database refused: {driver_message(error)}") from error


def _account() -> str:
    try:
        return getpass.getuser().encode(errors="replace").decode()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"


def finish_abandoned_imports(database: Database) -> None:
    with progress_bars() as show:
        finish_imports(database, lambda _, done: show(_FINISHING, done), idle_seconds=IDLE_SECONDS)


def _wait(database: Database) -> None:
    has_said = False

    def report(_step: str, done: float) -> None:
        nonlocal has_said
        if not has_said:
            note("Waiting for an earlier import to store the rest of its file.")
            has_said = True
        show(_FINISHING, done)

    with progress_bars() as show:
        wait_for_imports(database, report)
