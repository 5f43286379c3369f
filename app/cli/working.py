"""The worker process: it runs jobs, finishes imports whose own process was killed, and purges uploads."""

import logging
import signal
from threading import Event, Thread

from app.cli.chores import doing_chores
from app.cli.startup import open_database
from app.database import Database
from app.errors import ForetasteError
from app.imports import uploads
from app.imports.files import purge_files
from app.imports.merging import finish_imports
from app.imports.scratch import remove_abandoned_folders
from app.jobs.worker import run_worker
from app.monitoring.logs import start_logging
from app.questionnaires.purging import keep_purging
from app.settings import Settings
from app.training.service import HANDLERS

_IDLE_IMPORT_SECONDS = 3

logger = logging.getLogger(__name__)


def work(settings: Settings) -> None:
    start_logging()
    with open_database(settings) as database:
        stop = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            # From a thread, since the signal may arrive while this one holds the event's lock.
            signal.signal(number, lambda *_: Thread(target=stop.set).start())
        # It need not be waited for: a merge may be cut off at any point.
        Thread(target=_watch_imports, args=(database, stop), name="imports", daemon=True).start()
        Thread(target=keep_purging, args=(database, stop), name="purge", daemon=True).start()
        logger.info("Waiting for jobs")
        with doing_chores(database, settings.retrain_every, stop):
            run_worker(database, HANDLERS | uploads.HANDLERS, stop)


def _watch_imports(database: Database, stop: Event) -> None:
    while not stop.wait(_IDLE_IMPORT_SECONDS):
        try:
            finish_imports(database, lambda _step, _done: None, idle_seconds=_IDLE_IMPORT_SECONDS)
            purge_files(database)
            remove_abandoned_folders()
        except ForetasteError as error:
            logger.warning("Could not finish imports: %s", error.code)
        except Exception:
            logger.exception("Could not finish imports")
