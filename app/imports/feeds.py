"""Feeds: catalogues at an address, which a worker fetches and mirrors every so often."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from app.core.changes import log_change
from app.core.database import Database, clock, upsert
from app.core.errors import BadField, Conflict, NotFound
from app.core.fetching import download, masked
from app.core.scratch import scratch_folder
from app.core.state import lock_state
from app.imports import kept_files, uploads
from app.imports.formats import BadFile
from app.imports.mirroring import end_source
from app.imports.tables import feeds, import_files, imports
from app.jobs.lease import Lease
from app.jobs.service import Job, cancel, enqueue, find_job
from app.jobs.worker import Handler

FEED = "feed"
MAX_FEEDS = 100
Status = Literal["waiting", "succeeded", "failed", "held_back"]


@dataclass(frozen=True)
class Feed:
    name: str
    url: str  # without its credentials
    every: int
    options: dict[str, Any]
    due_at: int
    succeeded_at: int | None
    running: Job | None
    last: Job | None  # that has ended

    @property
    def status(self) -> Status:
        if self.last is None:
            return "waiting"
        code = self.last.error_code
        return "succeeded" if code is None else "held_back" if code == "held_back" else "failed"


def read_feeds(connection: sa.Connection, name: str | None = None) -> list[Feed]:
    own = (imports.c.source == feeds.c.name) & imports.c.mirrors & (imports.c.status == "succeeded")
    query = sa.select(feeds, sa.select(sa.func.max(imports.c.touched_at)).where(own).label("succeeded_at"))
    found = []
    query = query.order_by("name") if name is None else query.where(feeds.c.name == name)
    for row in connection.execute(query).all():
        jobs = (find_job(connection, each) for each in (row.earlier_job_id, row.job_id) if each)
        runs = {bool(job.finished_at): job for job in jobs if job and job.status != "cancelled"}
        state = row.due_at, row.succeeded_at, runs.get(False), runs.get(True)
        found.append(Feed(row.name, masked(row.url), row.every, row.options, *state))
    if name is not None and not found:
        raise NotFound("There is no feed with this name.")
    return found


def put_feed(connection: sa.Connection, name: str, url: str, every: int, options: dict[str, Any]) -> None:
    """It is due at once. An address that is sent back as it was shown keeps its credentials."""
    lock_state(connection)
    stored = dict(connection.execute(sa.select(feeds.c.name, feeds.c.url)).all())
    if name in stored and url == masked(stored[name]):
        url = stored[name]
    elif "***" in url:
        raise BadField("url", "write its credentials out again in place of ***")
    if name not in stored and len(stored) >= MAX_FEEDS:
        raise Conflict(f"There can be at most {MAX_FEEDS} feeds.")
    _stop(connection, name, "The feed was changed.")
    before, after = _logged(connection, name), {"url": masked(url), "every": every, "options": options}
    if before != after or url != stored[name]:
        log_change(connection, "feed", name, before, after)
    fields = after | {"url": url, "due_at": clock(connection)}
    insert = upsert(connection, feeds).values(name=name, **fields)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=fields))


def delete_feed(connection: sa.Connection, name: str) -> None:
    """Its items stay as they are."""
    lock_state(connection)
    read_feeds(connection, name)
    _stop(connection, name, "The feed was deleted.")
    log_change(connection, "feed", name, _logged(connection, name), None)
    connection.execute(feeds.delete().filter_by(name=name))
    end_source(connection, name)


def _logged(connection: sa.Connection, name: str) -> dict[str, Any] | None:
    row = connection.execute(feeds.select().filter_by(name=name)).first()
    return {"url": masked(row.url), "every": row.every, "options": row.options} if row else None


def _stop(connection: sa.Connection, name: str, reason: str) -> None:
    """Cancel its run, and drop a file that was held back, which must not be confirmed over a newer one."""
    if job := find_job(connection, connection.scalar(sa.select(feeds.c.job_id).filter_by(name=name)) or ""):
        kept_files.release_file(connection, job.request["file"])
        if not job.storing:
            cancel(connection, job.id, reason)


def request_run(connection: sa.Connection, name: str) -> Job:
    """Gives the run that is under way, if there is one."""
    lock_state(connection)
    [feed] = read_feeds(connection, name)
    if feed.running:
        return feed.running
    _stop(connection, name, "")
    upload = feed.options | {"kind": "items", "name": name, "mirror": True, "source": name}
    job = enqueue(connection, FEED, {"feed": name, "file": uuid.uuid4().hex, "upload": upload})
    due = clock(connection) + feed.every * 1_000_000
    update = feeds.update().filter_by(name=name)
    connection.execute(update.values(job_id=job.id, earlier_job_id=feeds.c.job_id, due_at=due))
    return job


def queue_due_feeds(database: Database) -> None:
    with database.read() as connection:
        due = sa.select(feeds.c.name).where(feeds.c.due_at <= clock(connection))
        if not connection.scalar(due):
            return
    with database.write() as connection:
        lock_state(connection)
        for name in connection.scalars(due).all():
            request_run(connection, name)


def run_feed(database: Database, lease: Lease) -> None:
    """A file that is held back or refused is kept as an upload is, to be confirmed."""
    job, file_id = lease.job, lease.job.request["file"]
    if job.storing:
        return uploads.run_import(database, lease)
    with database.read() as connection:
        if (url := connection.scalar(sa.select(feeds.c.url).filter_by(name=job.request["feed"]))) is None:
            raise NotFound("The feed was deleted.")
    with scratch_folder() as folder:
        download(url, path := folder / "feed", lambda: lease.report(0))
        try:
            return uploads.run_import(database, lease, path)
        except BadFile:
            with database.write() as connection:
                connection.execute(import_files.delete().filter_by(id=file_id))  # of an attempt that was lost
            kept_files.store_file(database, kept_files.create_file(database, file_id), path)
            with suppress(Conflict), database.write() as connection:
                kept_files.keep_file(connection, file_id, job.id)
            raise


HANDLERS: dict[str, Handler] = {uploads.IMPORT: uploads.run_import, FEED: run_feed}
