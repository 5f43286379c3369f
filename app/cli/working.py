"""The worker process: it runs jobs, with its chores beside them."""

import logging
import signal
from threading import Event

from app.cli.chores import doing_chores
from app.cli.startup import open_database
from app.cli.stopping import stop_in_time
from app.database import Database
from app.imports import uploads
from app.imports.merging import count_begun_imports, wait_for_imports
from app.jobs.lease import Lease
from app.jobs.worker import run_worker
from app.monitoring.logs import start_logging
from app.settings import Settings
from app.training.schedule import RETRAIN
from app.training.service import run_retrain

logger = logging.getLogger(__name__)


def _retrain_on_whole_files(database: Database, lease: Lease) -> None:
    wait_for_imports(database, lambda _step, _done: lease.report(0))
    imports = count_begun_imports(database)
    run_retrain(database, lease)
    if count_begun_imports(database) != imports:
        logger.warning("An import began during job %s, whose model may lack some of its rows", lease.job.id)


HANDLERS = {RETRAIN: _retrain_on_whole_files} | uploads.HANDLERS


def work(settings: Settings) -> None:
    start_logging()
    with open_database(settings, wait=False) as database:
        stop = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop_in_time([stop]))
        logger.info("Waiting for jobs")
        with doing_chores(database, settings.retrain_every, stop):
            run_worker(database, HANDLERS, stop)
