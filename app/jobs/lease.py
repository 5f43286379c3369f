"""A worker's hold on one job. Each write names the attempt, so a worker that was replaced changes nothing."""

from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any

import sqlalchemy as sa

from app.core.database import Database, clock
from app.jobs.service import LEASE_SECONDS, Job, lease_end
from app.jobs.tables import jobs


class LeaseLost(Exception):
    """The job is no longer this worker's."""


class Lease:
    def __init__(self, database: Database, job: Job, seconds: float = LEASE_SECONDS) -> None:
        self.job = job
        self._database = database
        self._seconds = seconds
        self._progress = 0.0
        self._lost = Event()

    def report(self, progress: float) -> None:
        """Note the progress for the next renewal. Raises `LeaseLost` when the work should stop."""
        if self._lost.is_set():
            raise LeaseLost
        self._progress = float(progress)

    def renew(self) -> None:
        with self._database.write() as connection:
            end = lease_end(connection, self._seconds)
            self._update(connection, progress=self._progress, lease_expires_at=end)

    def begin_storing(self, connection: sa.Connection, import_id: int, result: Mapping[str, Any]) -> None:
        """Call this in the transaction that commits to an import: a cancellation undoes that, or says so.

        A later attempt finds the import in the job's request, and what is known so far in its result.
        """
        request = self.job.request | {"storing": True, "import": import_id}
        self._update(connection, request=request, result=result)

    def succeed(self, connection: sa.Connection, result: Mapping[str, Any]) -> None:
        """Call this in the transaction that stores the job's work: a lost lease then undoes that too."""
        self._finish(connection, status="succeeded", progress=1, result=result)

    def fail(self, code: str, detail: str, headings: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        result = (
            {"headings": list(map(_storable, headings)), "flags": list(flags)} if headings or flags else None
        )
        with self._database.write() as connection:
            self._finish(
                connection, status="failed", error_code=code, error_detail=_storable(detail), result=result
            )

    def hand_back(self) -> None:
        """Queue the job again, so that the next worker need not wait for the lease to run out."""
        self._lost.set()
        with self._database.write() as connection:
            self._update(connection, status="queued", progress=0, lease_expires_at=None, started_at=None)

    def _finish(self, connection: sa.Connection, **values: object) -> None:
        self._update(connection, finished_at=clock(connection), lease_expires_at=None, **values)

    def _update(self, connection: sa.Connection, **values: object) -> None:
        held = (jobs.c.id == self.job.id, jobs.c.attempt == self.job.attempt, jobs.c.status == "running")
        if connection.execute(jobs.update().where(*held).values(**values)).rowcount == 0:
            self._lost.set()
            raise LeaseLost


def _storable(text: str) -> str:
    """An error may quote a file, and PostgreSQL stores neither NUL nor invalid Unicode."""
    return text.replace("\0", r"\x00").encode(errors="backslashreplace").decode()
