"""Replies about the service as a whole."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from app.admin.job_schemas import JobReply
from app.core.values import Request
from app.ratings.schemas import ScaleReply
from app.training.schedule import FIRST_MODEL_ROWS, IdleReason, Status
from app.training.schemas import ModelReply


class ScheduleReply(BaseModel):
    status: Status = Field(
        description="`off`: no worker is running, or all have `FORETASTE_RETRAIN_EVERY=off`. "
        "`training`: a retrain is under way. "
        "`idle`: see `idle_reason`. `waiting`: there is new data, and `next_at` is ahead. `due`: it has come."
    )
    idle_reason: IdleReason | None = Field(
        description="Null unless `idle`. `up_to_date`: the active version was trained on the present data. "
        "`declined`: it was not, but the model of that data was refused, rolled back or left inactive. "
        f"`too_little_data`: a first model waits for {FIRST_MODEL_ROWS:,} ratings and events."
    )
    every_seconds: int | None = Field(description="The shortest of the running workers' intervals.")
    workers: int = Field(description="How many are running. Their settings count, and not the server's.")
    paused: bool = Field(description="This can be true while the schedule is `off`.")
    pause_reason: str | None
    next_at: datetime | None = Field(description="Null unless `waiting` or `due`.")
    last_job: JobReply | None = Field(description="The latest retrain that the schedule queued.")

    def without_jobs(self) -> Self:
        return self.model_copy(update={"last_job": None})


class DataSize(BaseModel):
    users: int = Field(description="Those with a rating.")
    items: int = Field(description="In the catalogue, hidden ones too.")
    ratings: int
    events: int = Field(description="Of every type. Always exact.")
    exact: bool = Field(description="If false, `users` and `ratings` are an earlier or a partial count.")


class ActiveModel(ModelReply):
    age_seconds: int
    data_changed: bool = Field(description="Whether anything that training reads has changed since.")


class ActivatedModel(ModelReply):
    warnings: list[str] = Field(description="If the schedule is paused, why, and how to resume it.")


class NextStep(BaseModel):
    code: Literal[
        "import_ratings", "import_items", "start_worker", "train", "retrain", "resume_schedule", "review_job"
    ]
    detail: str
    version: int | None = Field(
        default=None,
        exclude_if=lambda version: version is None,
        description="With `review_job`, a stored version that only needs activating.",
    )


class RetrainUnderWay(BaseModel):
    job: JobReply
    may_go_live: bool = Field(description="False if its model will only be stored.")
    reason: str | None = Field(description="Why it will only be stored.")


class Overview(BaseModel):
    data: DataSize
    can_train: bool = Field(description="Whether there is a rating, or an event that means interest.")
    scale: ScaleReply | None
    model: ActiveModel | None
    schedule: ScheduleReply
    retrains: list[RetrainUnderWay] = Field(description="Those that are queued or running, oldest first.")
    workers: int = Field(description="How many gave a sign of life in the last 30 seconds.")
    next_steps: list[NextStep] = Field(description="The most pressing first; empty if all is well.")

    def without_jobs(self) -> Self:
        left_out = {"schedule": self.schedule.without_jobs(), "retrains": [], "next_steps": []}
        return self.model_copy(update=left_out)


class OnboardingQuery(Request):
    days: int = Field(default=30, ge=1, le=3650, description="How many days to list, ending today.")


class Outcomes(BaseModel):
    started: int = Field(description="The sum of `finished`, `dropped` and `open`.")
    finished: int
    linked: int = Field(description="Started for a user, or linked to one later.")
    dropped: int = Field(description="Unfinished, and deleted or left alone for an hour.")
    open: int = Field(description="Unfinished, and started or answered within the last hour.")


class OnboardingCounts(Outcomes):
    unanswered: int = Field(description="Those without an answer, as when a page was only loaded.")
    answered: Outcomes = Field(description="The same counts, of those with at least one answer.")
    asked: int = Field(description="Answers to questions, as against ratings that were volunteered.")
    dont_know: int
    dont_know_share: float | None = Field(description="Of `asked`; null if that is 0.")


class OnboardingDay(OnboardingCounts):
    day: date = Field(description="In UTC. A questionnaire counts on the day when it was started.")


class FunnelStep(BaseModel):
    answers: int
    reached: int = Field(description="Questionnaires with at least so many answers.")
    finished: int = Field(description="Those that finished with exactly so many; at 50, with 50 or more.")
    dropped: int = Field(description="Those that were dropped there.")
    open: int = Field(description="Those that are still open there.")


class Stage(BaseModel):
    stage: str = Field(description="`interests`, `rating`, or a screen such as `grid 2`.")
    reached: int = 0
    finished: int = Field(default=0, description="Those that finished with it.")
    dropped: int = Field(default=0, description="Those that were dropped while it was pending.")
    open: int = Field(default=0, description="Those in which it is still pending.")


class Onboarding(BaseModel):
    stages: list[Stage] = Field(description="Of all time, for questionnaires with steps other than `rating`.")
    total: OnboardingCounts = Field(description="Of all time.")
    days: list[OnboardingDay] = Field(description="Oldest first, with no gaps.")
    funnel: list[FunnelStep] = Field(description="Of all time, from 0 answers up, with no gaps.")
