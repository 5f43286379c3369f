"""The overview, the schedule, and the figures of onboarding and of events."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.admin import service
from app.admin.event_days import EventDays, EventDaysQuery, read_event_days
from app.admin.onboarding import read_onboarding
from app.admin.schemas import Onboarding, OnboardingQuery, Overview, ScheduleReply
from app.core.access.roles import STAFF, Role, allow
from app.core.http.parameters import AppDatabase, IsOwner
from app.training import schedule

router = APIRouter(prefix="/v1/admin")


@router.get("/overview", tags=["Overview"], summary="See how things stand")
@allow(*STAFF)
def read_overview(database: AppDatabase, is_owner: IsOwner) -> Overview:
    """The data, the active model, the schedule, the workers, and what to do next. Fit for polling.

    Only an owner is given jobs and `next_steps`, since an error in them may quote the data.
    """
    with database.read() as connection:
        found = service.read_overview(connection)
    return found if is_owner else found.without_jobs()


@router.get("/onboarding", tags=["Overview"], summary="See how questionnaires go")
@allow(*STAFF)
def read_onboarding_figures(query: Annotated[OnboardingQuery, Query()], database: AppDatabase) -> Onboarding:
    """Questionnaires that were purged, deleted or erased with their user still count."""
    with database.read() as connection:
        return read_onboarding(connection, query.days)


@router.get("/event-days", tags=["Overview"], summary="Count events by day and type")
@allow(*STAFF)
def count_events_by_day(query: Annotated[EventDaysQuery, Query()], database: AppDatabase) -> EventDays:
    """The days end with that of the newest event, so an old log shows too. All meanings count."""
    return read_event_days(database, query.days, query.until)


@router.get("/schedule", tags=["Training"], summary="Read the retraining schedule")
@allow(*STAFF)
def read_schedule(database: AppDatabase, is_owner: IsOwner) -> ScheduleReply:
    """Only an owner is given `last_job`."""
    with database.read() as connection:
        found = service.describe_schedule(connection)
    return found if is_owner else found.without_jobs()


@router.post("/schedule/pause", tags=["Training"], summary="Pause the schedule")
@allow(Role.OWNER)
def pause_schedule(database: AppDatabase) -> ScheduleReply:
    """A scheduled retrain that is under way is cancelled. Safe to repeat."""
    with database.write() as connection:
        schedule.pause(connection, "An owner paused the schedule.")
        return service.describe_schedule(connection)


@router.post("/schedule/resume", tags=["Training"], summary="Resume the schedule")
@allow(Role.OWNER)
def resume_schedule(database: AppDatabase) -> ScheduleReply:
    """Safe to repeat."""
    with database.write() as connection:
        schedule.resume(connection)
        return service.describe_schedule(connection)
