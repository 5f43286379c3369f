"""PostgreSQL connections that never wait for ever. Apart, so that SQLite starts without the driver.

Nothing here or elsewhere may outlast a transaction, since a pooler gives the next one another session.
"""

import logging
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg.abc import RV, PQGen
from psycopg.pq import TransactionStatus

from app.core.errors import BadInput, BadSettings, DatabaseRefused, DatabaseUnavailable, ForetasteError

ANSWER_SECONDS = 3.0  # for what takes a healthy server no time, such as a ping

_OPTIONS = {
    "connect_timeout": "5",
    "application_name": "foretaste",
    # These notice a host that has vanished, even during a statement that may run long.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}
_MIN_IDLE_SECONDS = 30

# How the SQLSTATEs begin of a lost connection, a transaction ended for idling, a deadlock, a lack of
# resources, an object in use, a lock, a timeout or shutdown, and a fault of the host.
_PASSING = ("08", "25P03", "40", "53", "55006", "55P03", "57", "58")
# These last until a failover ends or somebody makes room.
_LASTING = {"25006": "The database is read-only.", "53100": "The database's disk is full."}

FULL_ENCODINGS = ("UTF8", "SQL_ASCII")  # the second stores the UTF-8 that it is sent, unchanged
_CREATE_DATABASE = "CREATE DATABASE foretaste ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0"

logger = logging.getLogger(__name__)


class _Connection(psycopg.Connection[Any]):
    """A server that is frozen enforces no `statement_timeout`, yet its kernel keeps the socket open."""

    patience: float | None = ANSWER_SECONDS

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError as error:
            # Only the timeout leaves a command under way with no word from the server.
            if error.sqlstate or self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.pgconn.finish()
            raise psycopg.errors.ConnectionTimeout("the server does not answer") from None


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    engine = sa.create_engine(
        url.set(query={**_OPTIONS, **url.query, "client_encoding": "utf8"}),
        connect_args={"prepare_threshold": None},  # a prepared statement belongs to one session
        # Whatever the server's default: a writer that waited for a lock must see what its holder wrote.
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        **options,
    )

    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, parameters: Any) -> _Connection:
        return _Connection.connect(*arguments, **parameters)

    @sa.event.listens_for(engine, "checkin")
    def expect_a_quick_ping(connection: _Connection | None, _record: object) -> None:
        if connection is not None:
            connection.patience = ANSWER_SECONDS

    return engine


def encoding_of(connection: sa.Connection) -> str:
    return str(connection.scalar(sa.text("SHOW server_encoding")))


def check_encoding(connection: sa.Connection, *, is_new: bool) -> None:
    """Refuse a new database that cannot hold all text. One that is already in use goes on working."""
    encoding = encoding_of(connection)
    if encoding in FULL_ENCODINGS:
        return
    fault = f"The database's encoding is {encoding}, which cannot hold every id and title."
    if is_new:
        raise BadSettings(f"{fault} Point FORETASTE_DATABASE_URL at one made with: {_CREATE_DATABASE}")
    logger.warning("%s Dump it, and restore it into one made with: %s", fault, _CREATE_DATABASE)


def explain(error: BaseException) -> ForetasteError | None:
    """What to tell the user about an error of the driver. None if the caller may want to handle it.

    PostgreSQL's own messages name hosts and users and quote rows, so none is passed on.
    """
    state = getattr(error, "sqlstate", None) or ""
    is_operational = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    if state in _LASTING:
        return DatabaseUnavailable(_LASTING[state])
    if state.startswith(_PASSING) or (is_operational and not state):
        return DatabaseUnavailable("The database is not available. Try again shortly.")
    if isinstance(error, psycopg.errors.UntranslatableCharacter):
        return BadInput(
            "The text has a character that the database cannot hold, as its encoding is not UTF8."
        )
    if is_operational:
        return DatabaseRefused(f"The database refused: {type(error).__name__} (SQLSTATE {state}).")
    return None


def limit_time(connection: sa.Connection, seconds: float | None, *, writing: bool) -> None:
    connection.exec_driver_sql(_limits(seconds, writing=writing))
    _allow(connection, seconds)


def begin_write(connection: sa.Connection, seconds: float | None, *statements: str) -> tuple[Any, ...] | None:
    """Limit the time and run these, in one round trip. Gives the first row of the last."""
    commands = "; ".join([_limits(seconds, writing=True), *statements])
    with _allow(connection, seconds).execute(commands) as cursor:
        while cursor.nextset():
            pass
        return cursor.fetchone()


def _limits(seconds: float | None, *, writing: bool) -> str:
    commands = f"SET LOCAL statement_timeout = {(seconds or 0) * 1000:.0f}"
    if writing and seconds:
        # A writer that freezes must not keep its locks from all the others.
        idle = max(seconds, _MIN_IDLE_SECONDS)
        commands += f"; SET LOCAL idle_in_transaction_session_timeout = {idle * 1000:.0f}"
    return commands


def _allow(connection: sa.Connection, seconds: float | None) -> _Connection:
    """Have the driver wait for a statement that takes so long."""
    driver = cast(_Connection, connection.connection.driver_connection)
    driver.patience = seconds and seconds + ANSWER_SECONDS
    return driver
