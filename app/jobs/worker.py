"""The loop that claims jobs and runs them, one at a time."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event, Thread

from app.core.changes import acting_as
from app.core.database import Database
from app.core.errors import DatabaseUnavailable, ForetasteError
from app.jobs.lease import Lease, LeaseLost
from app.jobs.service import LEASE_SECONDS, MAX_LAPSES, claim, get_job

POLL_SECONDS = 0.25
RENEW_SECONDS = 0.5  # far more often than the lease needs, because a renewal also publishes the progress
OUTAGE_PAUSE_SECONDS = 3

# A handler calls `lease.report` as it goes, and ends with `lease.succeed` or by raising.
Handler = Callable[[Database, Lease], None]

logger = logging.getLogger(__name__)


def run_worker(
    database: Database, handlers: Mapping[str, Handler], stop: Event, lease_seconds: float = LEASE_SECONDS
) -> None:
    """Run jobs of the handlers' kinds until `stop` is set. A job in hand then goes back to the queue."""
    while not stop.is_set():
        try:
            if not run_next_job(database, handlers, stop, lease_seconds):
                stop.wait(POLL_SECONDS)
        except DatabaseUnavailable as error:
            logger.warning("%s", error.detail)
            stop.wait(OUTAGE_PAUSE_SECONDS)


def run_next_job(
    database: Database, handlers: Mapping[str, Handler], stop: Event, lease_seconds: float = LEASE_SECONDS
) -> bool:
    """Run one job, and say whether there was one."""
    job = claim(database, handlers, lease_seconds)
    if job is None:
        return False
    logger.info("Job %s (%s) started", job.id, job.kind)
    lease = Lease(database, job, lease_seconds)
    try:
        with _renewing(lease, stop), acting_as(job.author):
            _run(database, handlers[job.kind], lease)
    except LeaseLost:
        logger.info("Job %s is left to another worker", job.id)
    return True


def _run(database: Database, handler: Handler, lease: Lease) -> None:
    """A job that is storing is never given up on: its rows get stored anyway, so it would not have failed."""
    job = lease.job
    if job.lapses >= MAX_LAPSES and not job.storing:
        logger.error("Job %s failed: its worker was lost %d times", job.id, job.lapses)
        lease.fail(
            "worker_lost",
            f"A worker was lost {job.lapses} times during this job. Check its memory and its log.",
        )
        return
    try:
        handler(database, lease)
    except (LeaseLost, DatabaseUnavailable):
        raise  # not the job's fault: it is taken up again
    except ForetasteError as error:
        logger.error("Job %s failed: %s", job.id, error.code)  # the detail may quote ratings
        lease.fail(error.code, error.detail, getattr(error, "headings", ()), error.flags)
    except Exception:
        if get_job(database, job.id).storing:
            logger.exception("Job %s was interrupted, and goes on when its lease has run out", job.id)
            return
        logger.exception("Job %s failed", job.id)
        lease.fail("internal_error", "The job failed unexpectedly. The worker's log has the cause.")
    else:
        logger.info("Job %s succeeded", job.id)


@contextmanager
def _renewing(lease: Lease, stop: Event) -> Iterator[None]:
    """Keep the lease from another thread, since a handler may go long without reporting."""
    done = Event()

    def keep() -> None:
        with suppress(LeaseLost):
            while not done.wait(RENEW_SECONDS):
                with suppress(DatabaseUnavailable):
                    if stop.is_set():
                        lease.hand_back()
                        return
                    lease.renew()

    thread = Thread(target=keep, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
