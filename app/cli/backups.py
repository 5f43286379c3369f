"""`foretaste backup` and `foretaste restore`. Unlike other commands, neither begins by migrating."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from app.backups import service
from app.cli.startup import load_settings
from app.cli.terminal import say
from app.core.database import Database
from app.core.errors import DatabaseRefused, driver_message


def back_up(path: Path) -> None:
    with _database() as database:
        rows = service.back_up(database, path)
    say(f"Wrote a backup of {rows:,} rows to {path}.")


def restore(path: Path) -> None:
    with _database() as database:
        rows = service.restore(database, path)
    say(f"Restored {rows:,} rows from {path}.")
    say("The keys are now the backup's. See with `foretaste keys list` that none had been removed since.")


@contextmanager
def _database() -> Iterator[Database]:
    with closing(Database(load_settings().database_url)) as database:
        try:
            yield database
        except (DBAPIError, database.engine.dialect.loaded_dbapi.Error) as error:
            raise DatabaseRefused(f"The database refused: {driver_message(error)}") from error
