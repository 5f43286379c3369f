"""What the owner should do next, given the overview."""

from collections.abc import Iterator

import sqlalchemy as sa

from app.admin.job_schemas import JobReply
from app.admin.schemas import ActiveModel, NextStep, Overview
from app.core.errors import NoRatings
from app.events.totals import data_revision
from app.jobs.service import list_jobs
from app.training.schedule import RETRAIN
from app.training.service import TrainingFailed
from app.training.tables import model_versions, schedule

_FAULTS_OF_THE_DATA = NoRatings.code, TrainingFailed.code


def next_steps(connection: sa.Connection, overview: Overview, *, has_titles: bool) -> Iterator[NextStep]:
    if not overview.workers:
        detail = "No worker is running, so uploads and retrains wait. Start one with `foretaste worker`."
        yield NextStep(code="start_worker", detail=detail)
    if not overview.can_train:
        detail = (
            "There are no ratings, and no event is of a type that means interest. "
            "Import some, or change what a type means."
            if overview.data.events
            else "There are no ratings or events yet. Import a file of either."
        )
        yield NextStep(code="import_ratings", detail=detail)
    elif not overview.retrains and (
        step := _trouble(connection, overview.model) or _renewal(connection, overview)
    ):
        yield step
    if overview.schedule.status == "paused":
        detail = (
            f"{overview.schedule.pause_reason} Nothing is retrained by itself until you resume the schedule."
        )
        yield NextStep(code="resume_schedule", detail=detail)
    if overview.data.items and not has_titles:
        detail = "No item has a title, so people see only ids. Import a file of items."
        yield NextStep(code="import_items", detail=detail)


def _trouble(connection: sa.Connection, model: ActiveModel | None) -> NextStep | None:
    """What went wrong with the latest retrain, unless a newer model or other data may have put it right."""
    if not (latest := list_jobs(connection, kind=RETRAIN, n=1)):
        return None
    job = JobReply.of(latest[0])
    if job.error and (model is None or model.created_at < job.created_at):
        has_other_data = latest[0].request.get("data_revision") != data_revision(connection)
        if has_other_data and job.error.code in _FAULTS_OF_THE_DATA:
            return None
        return NextStep(code="review_job", detail=f"The latest retrain failed. {job.error.detail}")
    refused = job.model_version if job.scheduled and not job.activated else None
    if refused and (model is None or model.version < refused):
        detail = f"Version {refused} did not go live. {job.reason} Check the data, or activate it anyway."
        return NextStep(code="review_job", detail=detail)
    return None


def _renewal(connection: sa.Connection, overview: Overview) -> NextStep | None:
    """How to get a model, or one of the present data. A stored one may only need activating."""
    model, newest = overview.model, sa.select(sa.func.max(model_versions.c.version))
    if model is None:
        if version := connection.scalar(newest):
            detail = f"Version {version} is stored, but no model is active. Activate it."
            return NextStep(code="review_job", detail=detail, version=version)
        return NextStep(code="train", detail="No model is active yet. Train one.")
    is_left_to_owner = overview.schedule.status == "off" or overview.schedule.idle_reason == "declined"
    if not model.data_changed or not is_left_to_owner:
        return None
    revision = data_revision(connection)
    if revision == connection.scalar(sa.select(schedule.c.declined_revision)):
        return None  # training would give the model that was rolled back
    if version := connection.scalar(newest.where(model_versions.c.data_revision == revision)):
        detail = f"Version {version} was trained on the present data, but is not active. Activate it."
        return NextStep(code="review_job", detail=detail, version=version)
    why = "`FORETASTE_RETRAIN_EVERY` is `off`" if overview.workers else "no worker keeps the schedule"
    return NextStep(code="retrain", detail=f"The data has changed since training, and {why}. Retrain.")
