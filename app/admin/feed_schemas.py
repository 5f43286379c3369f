"""A feed as the API takes and shows it."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from app.admin.job_schemas import JobReply
from app.core.fetching import check_url
from app.core.settings import in_words, read_interval
from app.core.values import from_microseconds
from app.imports import feeds
from app.imports.options import ImportOptions

_LONGEST_SECONDS = 28 * 86_400  # a feed's state is that of its last job, which is kept for 30 days
_FIXED = {"mirror", "source", "dry_run", "force"}


def _checked(url: str) -> str:
    check_url(url := url.strip())
    return url


class FeedRequest(ImportOptions):
    """With any of the options of an import of items, except `source`, `dry_run` and `force`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"url": "https://shop.example/feed.xml", "every": "6h"}]}
    )

    url: Annotated[str, Field(max_length=4_000), AfterValidator(_checked)]
    every: str | int = Field(
        "1h", validate_default=True, description="Such as 30m, 6h or 1d, or a number of seconds; up to 28d."
    )

    @field_validator("every")
    @classmethod
    def _check_every(cls, every: str | int) -> int:
        seconds = every if isinstance(every, int) else read_interval(every) or 0
        if not 0 < seconds <= _LONGEST_SECONDS:
            raise ValueError("give a whole number and s, m, h or d, such as 30m, 6h or 1d, and at most 28d")
        return seconds

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if self.source or self.dry_run or self.force:
            raise ValueError("a feed is its own source, and is neither a dry run nor forced")
        return self

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude={"url", "every", *_FIXED})


class Feed(BaseModel):
    name: str
    url: str = Field(description="With `***` for its credentials. Sent back like this, it keeps them.")
    every: str
    options: dict[str, Any]
    status: feeds.Status = Field(description="Of the last run that has ended.")
    last_job: JobReply | None = Field(description="That run. If it was held back, confirm it as an upload.")
    running_job: JobReply | None
    succeeded_at: datetime | None
    next_at: datetime

    @classmethod
    def of(cls, feed: feeds.Feed) -> Self:
        return cls(
            name=feed.name,
            url=feed.url,
            every=in_words(feed.every),
            options=feed.options,
            status=feed.status,
            last_job=JobReply.of(feed.last) if feed.last else None,
            running_job=JobReply.of(feed.running) if feed.running else None,
            succeeded_at=from_microseconds(feed.succeeded_at) if feed.succeeded_at else None,
            next_at=from_microseconds(feed.due_at),
        )


class Feeds(BaseModel):
    feeds: list[Feed]
