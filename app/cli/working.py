"""The worker process: it runs jobs, with its maintenance beside them."""

import logging
import signal
from threading import Event

from app.audiences.schemas import AUDIENCE
from app.cli.maintenance import running_maintenance
from app.cli.startup import open_database
from app.cli.stopping import stop_in_time
from app.core.database import Database
from app.core.monitoring.logs import start_logging
from app.core.settings import Settings, in_words
from app.exports.audience import run_audience
from app.imports import feeds
from app.imports.staging import count_begun_imports, wait_for_imports
from app.jobs.lease import Lease
from app.jobs.worker import run_worker
from app.training.schedule import RETRAIN
from app.training.service import run_retrain

logger = logging.getLogger(__name__)


def _retrain_on_whole_files(database: Database, lease: Lease) -> None:
    wait_for_imports(database, lambda _step, _done: lease.report(0))
    imports = count_begun_imports(database)
    run_retrain(database, lease)
    if count_begun_imports(database) != imports:
        logger.warning("An import began during job %s, whose model may lack some of its rows", lease.job.id)


HANDLERS = {RETRAIN: _retrain_on_whole_files, AUDIENCE: run_audience} | feeds.HANDLERS


def _own_schedule(every: int | None) -> str:
    if every is None:
        return "FORETASTE_RETRAIN_EVERY is off, so this worker schedules no retrains. Other workers may."
    interval = in_words(every)
    return (
        f"This worker retrains every {interval} if the data has changed, unless the schedule is paused. "
        "FORETASTE_RETRAIN_EVERY=off turns that off."
    )


def work(settings: Settings) -> None:
    start_logging()
    with open_database(settings, wait=False) as database:
        stop = Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop_in_time([stop]))
        logger.info("%s", _own_schedule(settings.retrain_every))
        logger.info("Waiting for jobs")
        with running_maintenance(
            database, settings.retrain_every, stop, settings.event_days, settings.text_model
        ):
            run_worker(database, HANDLERS, stop)
