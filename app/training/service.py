"""Training on the stored data: at once for the command, or as a job for the API and the schedule."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import BadField, BadSettings, Conflict, DatabaseUnavailable, ForetasteError
from app.core.runtime import switch_threads_sooner
from app.core.settings import Settings
from app.core.state import State, lock_state
from app.events.totals import data_revision
from app.jobs.lease import Lease
from app.jobs.service import Job, enqueue, unfinished_jobs
from app.jobs.tables import jobs
from app.training import store
from app.training.dataset import assemble, read_range
from app.training.gate import passes_gate
from app.training.interactions import ReadPlan
from app.training.loading import EVERYONE
from app.training.schedule import RETRAIN, cancel_scheduled, read_schedule, update_schedule
from models.compute.arrays import Progress
from models.compute.errors import ModelError
from models.compute.shards import LocalShards
from models.compute.threads import one_blas_thread
from models.data.options import ModelName, TrainingOptions
from models.training.measuring import Difference, compare
from models.training.trainer import Trained, train
from models.version.record import ListKind, Record

MOST_UNDER_WAY = 10

logger = logging.getLogger(__name__)


class TrainingFailed(ForetasteError):
    code = "training_failed"


def choose_options(
    database: Database, model: ModelName | None, seed: int, sizes: Mapping[str, Any] | None = None
) -> TrainingOptions:
    """Return the training options. With no model named, use the active version's model and sizes."""
    if model is None:
        with database.read() as connection:
            options = _options_of(store.active_record(connection), seed)
    else:
        options = TrainingOptions(model, seed)
    for name, size in (sizes or {}).items():
        try:
            options = replace(options, **{name: size})
        except ModelError as error:
            raise BadField(name, str(error)) from error
    return options


def train_model(database: Database, options: TrainingOptions, progress: Progress) -> Trained:
    furthest = 0.0

    def report(done: float = 0) -> None:
        """Reading reports too, so that it can be cancelled, but must not set the bar back."""
        nonlocal furthest
        progress(furthest := max(furthest, done))

    switch_threads_sooner()
    fit, wanted = partial(train, options=options, progress=report), ReadPlan.of(database)
    try:
        if not (scheduler := Settings().dask_scheduler):
            # Nothing keeps the rows as they were read, which would double the memory.
            read = partial(read_range, database, 0, EVERYONE, wanted, report)
            return fit(assemble(database, LocalShards([read()]), wanted, report))
        if find_spec("distributed") is None:
            raise BadSettings("FORETASTE_DASK_SCHEDULER needs Dask. Install Foretaste with the extra `dask`.")
        from app.training.cluster import train_on_cluster

        return train_on_cluster(scheduler, database, wanted, fit, report)
    except ModelError as error:
        raise TrainingFailed(str(error)) from error


def train_and_store(database: Database, options: TrainingOptions, progress: Progress) -> store.StoredVersion:
    """Train in this process, store the model and activate it."""
    revision = _data_revision(database)
    model = store.pack(*train_model(database, options, progress)[:2])
    with database.write() as connection:
        version = store.add_version(connection, model, revision)
        store.make_active(connection, version)
        cancel_scheduled(connection, "A training that was run by hand took its place.")
        stored = store.describe_version(connection, version)
    with suppress(DatabaseUnavailable):  # the training has succeeded, and the next one prunes too
        store.prune_versions(database)
    return stored


def request_retrain(database: Database, options: TrainingOptions, *, activate: bool = True) -> Job:
    """Queue a retrain and return its job, or return a job under way that will give the same outcome."""
    with database.write() as connection:
        request = _request(connection, options, activate=activate, scheduled=False)
        if activate:  # otherwise a scheduled model could go live first, and so block this one
            cancel_scheduled(connection, "A retrain that was asked for by hand took its place.")
        under_way = unfinished_jobs(connection, RETRAIN)
        for job in reversed(under_way):
            # A job that has yet to start will read the data as it is then.
            unread = {"data_revision": request["data_revision"]} if job.status == "queued" else {}
            if job.request | unread == request:
                return job
            if activate and job.request["activate"]:
                break  # that job's model would replace the one asked for now
        if len(under_way) >= MOST_UNDER_WAY:
            raise Conflict(f"{len(under_way)} retrains are under way already. Wait for them, or cancel some.")
        return enqueue(connection, RETRAIN, request)


def queue_if_due(database: Database, every: int) -> Job | None:
    """Queue a scheduled retrain if one is due. Of many workers that call this at once, only one does."""

    def is_due(connection: sa.Connection) -> bool:
        return read_schedule(connection, every).status == "due"

    with database.read() as connection:
        if not is_due(connection):
            return None
    with database.write() as connection:
        lock_state(connection)
        if not is_due(connection):
            return None
        record = store.active_record(connection)
        request = _request(
            connection, _options_of(record, record.get("seed", 0)), activate=True, scheduled=True
        )
        job = enqueue(connection, RETRAIN, request)
        update_schedule(connection, queued_at=job.created_at, job_id=job.id)
        return job


def run_retrain(database: Database, lease: Lease) -> None:
    request, revision = lease.job.request, _data_revision(database)
    trained = train_model(database, TrainingOptions(**request["options"]), lease.report)
    lists = compare_with_active(database, trained) if lease.job.scheduled else None
    model = store.pack(trained.version, trained.trial)
    del trained
    with database.write() as connection:
        version = store.add_version(connection, model, revision)
        state = lock_state(connection)
        if obstacle := why_not_live(lease.job, state):
            activated, reason = False, obstacle
        elif lease.job.scheduled:
            activated, reason = passes_gate(model.record, store.active_record(connection), lists)
            update_schedule(connection, declined_revision=None if activated else revision)
        else:
            activated, reason = True, "No other version was activated in the meantime."
        if activated:
            store.make_active(connection, version)
            _let_waiting_jobs_follow(connection, state.activations)
        lease.succeed(connection, {"model_version": version, "activated": activated, "reason": reason})
    if not activated:
        logger.warning("Version %d was not activated. %s", version, reason)


def compare_with_active(database: Database, trained: Trained) -> dict[ListKind, Difference] | None:
    """None if either has no trial."""
    if trained.trial is None or (active := store.load_active_trial(database)) is None:
        return None
    with one_blas_thread():
        return compare(trained.trial, active, trained.cases)


def why_not_live(job: Job, state: State) -> str | None:
    """Why a retrain's model will only be stored, however good it is. None if it may go live."""
    if not job.request["activate"]:
        return "The request said not to activate it."
    if state.activations != job.request["activations"]:
        return f"Version {state.active_version} was activated in the meantime."
    return None


def _options_of(record: Record, seed: int) -> TrainingOptions:
    return TrainingOptions(record.get("model", TrainingOptions.model), seed, **record.get("sizes", {}))


def _request(
    connection: sa.Connection, options: TrainingOptions, *, activate: bool, scheduled: bool
) -> dict[str, Any]:
    return {
        "options": asdict(options),
        "activate": activate,
        "scheduled": scheduled,
        "activations": lock_state(connection).activations,
        "data_revision": data_revision(connection),
    }


def _data_revision(database: Database) -> int:
    """Return the data's revision. Read it before the ratings, so a write during training is a change."""
    with database.read() as connection:
        return data_revision(connection)


def _let_waiting_jobs_follow(connection: sa.Connection, activations: int) -> None:
    """Keep this activation from barring the retrains queued behind it, since they were requested later."""
    waiting = jobs.select().where(jobs.c.kind == RETRAIN, jobs.c.status == "queued", jobs.c.attempt == 0)
    for job in connection.execute(waiting.with_for_update()).all():
        if job.request["activations"] == activations:
            request = job.request | {"activations": activations + 1}
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(request=request))
