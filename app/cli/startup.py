"""What a command does first: read the settings and open the database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.cli.terminal import progress_bars
from app.database import Database
from app.errors import BadSettings, ForetasteError
from app.imports.merging import finish_imports
from app.settings import Settings


def load_settings(**flags: Any) -> Settings:
    """The environment's settings, overridden by the flags that were given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        raise BadSettings(f"FORETASTE_{str(fault['loc'][0]).upper()}: {reason}.") from None


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """The database, with its schema up to date and no import left half merged."""
    with closing(Database(settings.database_url)) as database:
        try:
            database.migrate()
            with progress_bars() as report:
                finish_imports(database, lambda _step, done: report("Finishing an earlier import", done))
            yield database
        except DBAPIError as error:
            reason = str(error.orig).partition("\n")[0]
            raise ForetasteError(f"The database refused: {reason}") from error
