"""A worker's maintenance: heartbeats, the schedule, unfinished imports, texts, counts and pruning."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread

from app.admin.counting import refresh_counts
from app.audiences.members import prune_audiences
from app.catalog.sentence_model import NoSentenceModel
from app.catalog.vectors import Embedder
from app.core.background import keep_doing, repeat
from app.core.database import Database
from app.core.errors import DatabaseUnavailable
from app.core.scratch import remove_abandoned_folders
from app.events.removal import expire_events
from app.imports.erasures import shorten_files
from app.imports.feeds import queue_due_feeds
from app.imports.kept_files import purge_files
from app.imports.staging import IDLE_SECONDS, finish_imports, import_times
from app.jobs import presence
from app.jobs.service import Job, prune_jobs
from app.placements.outcomes.membership import keep_expiring
from app.placements.purging import purge_placements
from app.placements.summing import Aggregator
from app.questionnaires.deletion import purge_expired
from app.ratings.deletions import purge_deletions
from app.ratings.rescaling import is_merging_ratings
from app.training import schedule
from app.training.service import queue_if_due
from app.training.store import prune_versions
from app.users.links import end_unused_links

_SCHEDULE_SECONDS = 2
_EMBED_SECONDS = 1
_SUM_SECONDS = 2
_FILES_SECONDS = 3
_COUNT_SECONDS = 5
_EXPIRE_SECONDS = 10
_PRUNE_SECONDS = 60
_PURGE_SECONDS = 600

_EXPIRING_AT_ONCE = 200  # their users are counted in the same transaction
_LONGEST_SUM_SECONDS = 60
_RETRY_MODEL_SECONDS = 600  # after the sentence model failed to load
_LEAVING_SECONDS = 2

logger = logging.getLogger(__name__)


@contextmanager
def running_maintenance(
    database: Database,
    retrain_every: int | None,
    stop: Event,
    event_days: int | None = None,
    text_model: str | None = None,
) -> Iterator[None]:
    """Run maintenance meanwhile, a thread for each task, so that no job or other task holds one up."""
    worker_id = uuid.uuid4().hex

    def send_heartbeat() -> None:
        repeat(
            "give a sign of life",
            lambda: presence.announce(database, worker_id, retrain_every),
            presence.ANNOUNCE_SECONDS,
            stop,
        )
        with suppress(DatabaseUnavailable):
            presence.withdraw(database, worker_id)

    def prune() -> None:
        prune_versions(database)
        prune_jobs(database)
        prune_audiences(database)
        presence.forget_silent(database)

    def tidy_imports() -> None:
        """Finish abandoned imports. Stopping need not wait for this: a merge may be cut off anywhere."""
        finish_imports(database, lambda _step, _done: None, idle_seconds=IDLE_SECONDS)

    def tidy_files() -> None:
        purge_files(database)
        remove_abandoned_folders()

    tasks: list[tuple[str, Callable[[], object], float]] = [
        ("prune old versions and jobs", prune, _PRUNE_SECONDS),
        ("finish imports", tidy_imports, IDLE_SECONDS),
        ("shorten the time of files", lambda: shorten_files(database), _FILES_SECONDS),
        ("queue feeds", lambda: queue_due_feeds(database), _SCHEDULE_SECONDS),
        ("delete expired files", tidy_files, _FILES_SECONDS),
        ("purge questionnaires", lambda: purge_expired(database, stop), _PURGE_SECONDS),
        ("sum the served lists", partial(Aggregator(database).keep_up, _LONGEST_SUM_SECONDS), _SUM_SECONDS),
        ("purge served lists", lambda: purge_placements(database, stop, event_days), _PURGE_SECONDS),
        ("forget deleted ratings", lambda: purge_deletions(database, stop), _PURGE_SECONDS),
        ("count the ratings", lambda: refresh_counts(database, stop), _COUNT_SECONDS),
    ]
    if retrain_every is not None:
        tasks.append(("keep the schedule", _scheduling(database, retrain_every), _SCHEDULE_SECONDS))
    if event_days is not None:
        tasks += [
            (
                "delete old events",
                partial(expire_events, database, event_days, stop, keep_expiring, _EXPIRING_AT_ONCE),
                _EXPIRE_SECONDS,
            ),
            ("end unused links", lambda: end_unused_links(database, event_days, stop), _PURGE_SECONDS),
        ]
    if text_model is not None:
        tasks.append(("embed the items' texts", _embedding(database, text_model, stop), _EMBED_SECONDS))
    for task in tasks:
        keep_doing(*task, stop)
    present = Thread(target=send_heartbeat, name="presence", daemon=True)
    present.start()
    try:
        yield
    finally:
        stop.set()
        present.join(_LEAVING_SECONDS)


def keep_schedule(database: Database, every: int) -> Job | None:
    """Queue a retrain if one is due, but not while a file of ratings is half stored."""
    with database.read() as connection:
        is_importing, has_begun = is_merging_ratings(connection), schedule.has_begun(connection)
        is_due = schedule.read_schedule(connection, every, import_times(connection)).status == "due"
    if not has_begun:
        with database.write() as connection:
            schedule.begin(connection)
    return queue_if_due(database, every) if is_due and not is_importing else None


def _scheduling(database: Database, every: int) -> Callable[[], None]:
    """Keep the schedule, and log each pause once, for an owner who never opens the console."""
    told: str | None = None

    def keep() -> None:
        nonlocal told
        keep_schedule(database, every)
        with database.read() as connection:
            notice = schedule.pause_notice(connection)
        if notice and notice != told:
            logger.warning("%s", notice)
        told = notice

    return keep


def _embedding(database: Database, model: str, stop: Event) -> Callable[[], None]:
    embedder = Embedder(database, model)

    def embed() -> None:
        try:
            embedder.catch_up(newest_first=True)
        except NoSentenceModel as error:
            logger.warning("%s", error.detail)
            stop.wait(_RETRY_MODEL_SECONDS)

    return embed
