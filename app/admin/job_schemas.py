"""A job as the API shows it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from app.audiences.schemas import AUDIENCE
from app.core.values import MAX_N, MAX_OFFSET, Request, from_microseconds
from app.imports.options import Upload
from app.imports.summary import Summary
from app.jobs.service import Job, Status


class JobError(BaseModel):
    code: str
    detail: str
    flags: list[str] = Field(description="The upload's options that `detail` advises, as `skip_bad_rows`.")
    headings: list[str] = Field(
        default=[],
        exclude_if=lambda headings: not headings,
        description="The file's columns. Absent unless they help to mend the error.",
    )

    @classmethod
    def of(cls, job: Job) -> Self | None:
        if job.error_code is None:
            return None
        result = job.result or {}
        return cls(
            code=job.error_code,
            detail=job.error_detail or "",
            flags=result.get("flags", []),
            headings=result.get("headings", []),
        )


class JobUpload(BaseModel):
    id: str = Field(description="The same in all jobs for one uploaded file.")
    name: str
    dry_run: bool

    @classmethod
    def of(cls, job: Job) -> Self | None:
        if "upload" not in job.request:
            return None
        upload = Upload.model_construct(**job.request["upload"])  # only for its defaults
        return cls(id=job.request["file"], name=upload.name, dry_run=upload.dry_run)


class JobAudience(BaseModel):
    items: list[str]
    users: int | None = Field(default=None, description="How many were found. Null until it has succeeded.")
    considered: int | None = Field(default=None, description="How many stored users there were.")


class JobReply(BaseModel):
    id: str
    kind: str
    status: Status
    scheduled: bool = Field(description="Whether the schedule queued it.")
    progress: float = Field(description="From 0 to 1.")
    model_version: int | None = Field(default=None, description="The version that the job stored.")
    activated: bool = Field(default=False, description="Whether the job made that version the active one.")
    reason: str | None = Field(default=None, description="Why it did or did not, or why it was cancelled.")
    upload: JobUpload | None = Field(default=None, description="The file that an import is for.")
    summary: Summary | None = Field(default=None, description="What an import understood and did.")
    audience: JobAudience | None = Field(default=None, description="What an audience is for, and its size.")
    error: JobError | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job) -> Self:
        result = dict(job.result or {}) if job.finished_at else {}  # until then, it is a draft
        if job.kind == AUDIENCE:
            result["audience"] = JobAudience(items=job.request["items"], **result.get("audience", {}))
        return cls(
            id=job.id,
            kind=job.kind,
            status=job.status,
            scheduled=job.scheduled,
            progress=job.progress,
            upload=JobUpload.of(job),
            error=JobError.of(job),
            created_at=from_microseconds(job.created_at),
            started_at=from_microseconds(job.started_at) if job.started_at else None,
            finished_at=from_microseconds(job.finished_at) if job.finished_at else None,
            **result,
        )


class JobSearch(Request):
    kind: Literal["retrain", "import", "feed", "audience"] | None = None
    status: Status | None = None
    n: int = Field(default=50, ge=1, le=MAX_N, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class JobPage(BaseModel):
    jobs: list[JobReply]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")
