"""PostgreSQL connections that never wait for ever. Apart, so that SQLite starts without the driver."""

from typing import Any, cast

import psycopg
import sqlalchemy as sa
from psycopg.abc import RV, PQGen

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


class _Connection(psycopg.Connection[Any]):
    """A server that is frozen enforces no `statement_timeout`, yet its kernel keeps the socket open."""

    patience: float | None = ANSWER_SECONDS

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.errors.ConnectionTimeout("the server does not answer") from None


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    engine = sa.create_engine(
        url.set(query={**_OPTIONS, **url.query, "client_encoding": "utf8"}), pool_pre_ping=True, **options
    )

    @sa.event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, parameters: Any) -> _Connection:
        return _Connection.connect(*arguments, **parameters)

    @sa.event.listens_for(engine, "checkin")
    def expect_a_quick_ping(connection: _Connection | None, _record: object) -> None:
        if connection is not None:
            connection.patience = ANSWER_SECONDS

    return engine


def limit_time(connection: sa.Connection, seconds: float | None, *, writing: bool) -> None:
    commands = f"SET LOCAL statement_timeout = {(seconds or 0) * 1000:.0f}"
    if writing and seconds:
        # A writer that freezes must not keep its locks from all the others.
        idle = max(seconds, _MIN_IDLE_SECONDS)
        commands += f"; SET LOCAL idle_in_transaction_session_timeout = {idle * 1000:.0f}"
    connection.exec_driver_sql(commands)
    driver = cast(_Connection, connection.connection.driver_connection)
    driver.patience = seconds and seconds + ANSWER_SECONDS
