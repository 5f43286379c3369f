"""What the owner should do next. The overview and the checks both tell it."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from app.admin.job_schemas import JobReply
from app.admin.schemas import NextStep, Overview, ScheduleReply
from app.core.errors import NoRatings
from app.core.state import read_state
from app.events.totals import data_revision
from app.jobs.service import list_jobs
from app.training.schedule import RETRAIN
from app.training.service import TrainingFailed
from app.training.store import StoredVersion, describe_version
from app.training.tables import model_versions, schedule

_FAULTS_OF_THE_DATA = NoRatings.code, TrainingFailed.code


class Advice(NamedTuple):
    code: str  # a `NextStep`'s
    finding: str
    remedy: str = ""
    version: int | None = None
    error: str = ""  # a job's, which may quote the data, so that only an owner is told it

    def as_step(self) -> NextStep:
        detail = " ".join(filter(None, (self.finding, self.error or self.remedy)))
        return NextStep.model_validate({"code": self.code, "detail": detail, "version": self.version})


NO_WORKER = Advice(
    "start_worker",
    "No worker is running, so uploads and retrains wait.",
    "Start one with `foretaste worker`.",
)
NO_TITLES = Advice("import_items", "No item has a title, so people see only ids.", "Import a file of items.")


def next_steps(connection: sa.Connection, overview: Overview, *, has_titles: bool) -> Iterator[NextStep]:
    if not overview.workers:
        yield NO_WORKER.as_step()
    if not overview.can_train:
        yield nothing_to_learn(has_events=overview.data.events > 0).as_step()
    elif not overview.retrains and (advice := about_the_model(connection, overview.schedule)):
        yield advice.as_step()
    if advice := about_a_pause(overview.schedule):
        yield advice.as_step()
    if overview.data.items and not has_titles:
        yield NO_TITLES.as_step()


def nothing_to_learn(*, has_events: bool) -> Advice:
    if has_events:
        finding = "There are no ratings, and no event is of a type that means interest."
        return Advice("import_ratings", finding, "Import some, or change what a type means.")
    return Advice("import_ratings", "There are no ratings or events yet.", "Import a file of either.")


def about_a_pause(plan: ScheduleReply) -> Advice | None:
    if plan.status != "paused":
        return None
    finding = f"{plan.pause_reason} Nothing is retrained by itself until you resume the schedule."
    return Advice("resume_schedule", finding)


def about_the_model(connection: sa.Connection, plan: ScheduleReply) -> Advice | None:
    """For a store that has something to learn from, and no retrain under way."""
    model = active_version(connection)
    return _trouble(connection, model) or _renewal(connection, model, plan)


def active_version(connection: sa.Connection) -> StoredVersion | None:
    version = read_state(connection).active_version
    return None if version is None else describe_version(connection, version)


def _trouble(connection: sa.Connection, model: StoredVersion | None) -> Advice | None:
    """What went wrong with the latest retrain, unless a newer model or other data may have put it right."""
    if not (latest := list_jobs(connection, kind=RETRAIN, n=1)):
        return None
    job = JobReply.of(latest[0])
    if job.error and (model is None or model.created_at < latest[0].created_at):
        has_other_data = latest[0].request.get("data_revision") != data_revision(connection)
        if has_other_data and job.error.code in _FAULTS_OF_THE_DATA:
            return None
        remedy = "An owner finds the cause among the jobs. Mend it, and train again."
        return Advice("review_job", "The latest retrain failed.", remedy, error=job.error.detail)
    refused = job.model_version if job.scheduled and not job.activated else None
    if refused and (model is None or model.version < refused):
        finding = f"Version {refused} did not go live. {job.reason}"
        return Advice("review_job", finding, "Check the data, or activate it anyway.")
    return None


def _renewal(connection: sa.Connection, model: StoredVersion | None, plan: ScheduleReply) -> Advice | None:
    """How to get a model, or one of the present data. A stored one may only need activating."""
    newest, revision = sa.select(sa.func.max(model_versions.c.version)), data_revision(connection)
    if model is None:
        if version := connection.scalar(newest):
            finding = f"Version {version} is stored, but no model is active."
            return Advice("review_job", finding, "Activate it.", version)
        return Advice("train", "No model is active yet.", "Train one.")
    is_left_to_owner = plan.status == "off" or plan.idle_reason == "declined"
    if model.data_revision == revision or not is_left_to_owner:
        return None
    if revision == connection.scalar(sa.select(schedule.c.declined_revision)):
        return None  # training would give the model that was rolled back
    if version := connection.scalar(newest.where(model_versions.c.data_revision == revision)):
        finding = f"Version {version} was trained on the present data, but is not active."
        return Advice("review_job", finding, "Activate it.", version)
    why = "`FORETASTE_RETRAIN_EVERY` is `off`" if plan.workers else "no worker keeps the schedule"
    return Advice("retrain", f"The data has changed since training, and {why}.", "Retrain.")
