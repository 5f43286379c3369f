"""The worker process: it runs jobs, with its chores beside them."""

import logging
import signal
from threading import Event

from app.cli.chores import doing_chores
from app.cli.startup import open_database
from app.cli.stopping import stop_in_time
from app.imports import uploads
from app.jobs.worker import run_worker
from app.monitoring.logs import start_logging
from app.settings import Settings
from app.training.service import HANDLERS

logger = logging.getLogger(__name__)


def work(settings: Settings) -> None:
    start_logging()
    with open_database(settings) as database:
        stop = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop_in_time([stop]))
        logger.info("Waiting for jobs")
        with doing_chores(database, settings.retrain_every, stop):
            run_worker(database, HANDLERS | uploads.HANDLERS, stop)
