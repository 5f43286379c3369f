"""Worker heartbeats: each worker records at intervals that it is alive, and its retraining interval."""

import sqlalchemy as sa

from app.core.database import Database, clock, upsert
from app.jobs.tables import workers

ANNOUNCE_SECONDS = 5
_SILENT_SECONDS = 30


def announce(database: Database, worker_id: str, retrain_every: int | None) -> None:
    with database.write() as connection:
        row = {"seen_at": clock(connection), "retrain_every": retrain_every}
        insert = upsert(connection, workers).values(id=worker_id, **row)
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=row))


def withdraw(database: Database, worker_id: str) -> None:
    with database.write() as connection:
        connection.execute(workers.delete().filter_by(id=worker_id))


def forget_silent(database: Database) -> None:
    with database.write() as connection:
        connection.execute(workers.delete().where(~_alive(connection)))


def count_workers(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).where(_alive(connection))).scalar_one()


def shortest_interval(connection: sa.Connection) -> int | None:
    """Return the shortest retraining interval of any live worker in seconds, or None if none has one."""
    query = sa.select(sa.func.min(workers.c.retrain_every)).where(_alive(connection))
    shortest: int | None = connection.scalar(query)
    return shortest


def _alive(connection: sa.Connection) -> sa.ColumnElement[bool]:
    return workers.c.seen_at > clock(connection) - _SILENT_SECONDS * 1_000_000
