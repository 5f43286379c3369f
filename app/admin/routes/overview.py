"""The overview, the schedule, and the figures of onboarding and of events."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.admin import service
from app.admin.event_days import EventDays, EventDaysQuery, read_event_days
from app.admin.onboarding import read_onboarding
from app.admin.schemas import Onboarding, OnboardingQuery, Overview, ScheduleReply
from app.core.http.parameters import AppDatabase
from app.training import schedule

router = APIRouter(prefix="/v1/admin")


@router.get("/overview", tags=["Overview"], summary="See how things stand")
def read_overview(database: AppDatabase) -> Overview:
    """The data, the active model, the schedule, the workers, and what to do next. Fit for polling."""
    with database.read() as connection:
        return service.read_overview(connection)


@router.get("/onboarding", tags=["Overview"], summary="See how questionnaires go")
def read_onboarding_figures(query: Annotated[OnboardingQuery, Query()], database: AppDatabase) -> Onboarding:
    """Questionnaires that were purged, deleted or erased with their user still count."""
    with database.read() as connection:
        return read_onboarding(connection, query.days)


@router.get("/event-days", tags=["Overview"], summary="Count events by day and type")
def count_events_by_day(query: Annotated[EventDaysQuery, Query()], database: AppDatabase) -> EventDays:
    """The days end with that of the newest event, so an old log shows too. All meanings count."""
    return read_event_days(database, query.days, query.until)


@router.get("/schedule", tags=["Training"], summary="Read the retraining schedule")
def read_schedule(database: AppDatabase) -> ScheduleReply:
    with database.read() as connection:
        return service.describe_schedule(connection)


@router.post("/schedule/pause", tags=["Training"], summary="Pause the schedule")
def pause_schedule(database: AppDatabase) -> ScheduleReply:
    """A scheduled retrain that is under way is cancelled. Safe to repeat."""
    with database.write() as connection:
        schedule.pause(connection, "The admin paused the schedule.")
        return service.describe_schedule(connection)


@router.post("/schedule/resume", tags=["Training"], summary="Resume the schedule")
def resume_schedule(database: AppDatabase) -> ScheduleReply:
    """Safe to repeat."""
    with database.write() as connection:
        schedule.resume(connection)
        return service.describe_schedule(connection)
