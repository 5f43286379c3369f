"""Training on the stored ratings: at once for the command, or as a job for the API."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from app.database import Database
from app.errors import BadField, ForetasteError
from app.jobs.lease import Lease
from app.jobs.service import Job, enqueue
from app.jobs.tables import jobs
from app.jobs.worker import Handler
from app.state import lock_state
from app.training import store
from app.training.loading import load_ratings
from models.errors import ModelError
from models.options import ModelName, TrainingOptions
from models.recommender import Recommender
from models.training import train

RETRAIN = "retrain"

Progress = Callable[[float], None]


class TrainingFailed(ForetasteError):
    code = "training_failed"


def choose_options(
    database: Database, model: ModelName | None, seed: int, sizes: Mapping[str, Any] | None = None
) -> TrainingOptions:
    """With no model named, the active version's model and the sizes that were chosen for it."""
    if model is None:
        record = store.active_record(database)
        options = TrainingOptions(record.get("model", TrainingOptions.model), seed, **record.get("sizes", {}))
    else:
        options = TrainingOptions(model, seed)
    for name, size in (sizes or {}).items():
        try:
            options = replace(options, **{name: size})
        except ModelError as error:
            raise BadField(name, str(error)) from error
    return options


def train_model(database: Database, options: TrainingOptions, progress: Progress) -> Recommender:
    try:
        return train(load_ratings(database, after_page=lambda: progress(0)), options, progress)
    except ModelError as error:
        raise TrainingFailed(str(error)) from error


def train_and_store(database: Database, options: TrainingOptions, progress: Progress) -> store.StoredVersion:
    """Train in this process, store the model and activate it."""
    model = store.pack(train_model(database, options, progress))
    with database.write() as connection:
        version = store.add_version(connection, model)
        store.make_active(connection, version)
        return store.describe_version(connection, version)


def request_retrain(database: Database, options: TrainingOptions, *, activate: bool = True) -> Job:
    with database.write() as connection:
        activations = lock_state(connection).activations
        request = {"options": asdict(options), "activate": activate, "activations": activations}
        return enqueue(connection, RETRAIN, request)


def run_retrain(database: Database, lease: Lease) -> None:
    request = lease.job.request
    model = store.pack(train_model(database, TrainingOptions(**request["options"]), lease.report))
    with database.write() as connection:
        version = store.add_version(connection, model)
        state = lock_state(connection)
        if not request["activate"]:
            activated, reason = False, "The request said not to activate it."
        elif state.activations != request["activations"]:
            activated, reason = False, f"Version {state.active_version} was activated in the meantime."
        else:
            activated, reason = True, "No other version was activated in the meantime."
            store.make_active(connection, version)
            _let_waiting_jobs_follow(connection, state.activations)
        lease.succeed(connection, {"model_version": version, "activated": activated, "reason": reason})


def _let_waiting_jobs_follow(connection: sa.Connection, activations: int) -> None:
    """A retrain that waited behind this one is the later wish, so this activation must not bar it."""
    waiting = jobs.select().where(jobs.c.kind == RETRAIN, jobs.c.status == "queued", jobs.c.attempt == 0)
    for job in connection.execute(waiting.with_for_update()).all():
        if job.request["activations"] == activations:
            request = job.request | {"activations": activations + 1}
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(request=request))


HANDLERS: dict[str, Handler] = {RETRAIN: run_retrain}
