"""Ratings and the scale as clients write and read them."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from app.core.values import Entries, Id, Number, Request, Time
from app.ratings.tables import Source
from models.data.scale import Scale


class RatingWrite(Request):
    user: Id
    item: Id
    rating: Number | None = Field(description="Null deletes the rating.")
    timestamp: Time | None = Field(
        default=None,
        description="A stored rating that is newer stays, and so does a newer deletion. A stored time "
        "that is over a minute ahead blocks no write.",
    )
    source: Source | None = Field(
        default=None, description="`asked` if it answers a question; `volunteered` by default."
    )


class RatingsRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "ratings": [
                        {"user": "u17", "item": "318", "rating": 4, "timestamp": "2025-01-31T09:30:00Z"}
                    ]
                }
            ]
        }
    )

    ratings: Entries[RatingWrite]


class ScaleRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"min": 0.5, "max": 5, "step": 0.5}]})

    min: Number
    max: Number
    step: Number | None = Field(description="Null for a slider.")
    values: Entries[Number] | None = Field(
        default=None, description="Ignored, so that a scale that was read can be sent back."
    )


class ScaleReply(BaseModel):
    min: float
    max: float
    step: float | None
    values: list[float] = Field(description="The ratings that `probabilities` refers to; at most 21.")

    @classmethod
    def of(cls, scale: Scale) -> Self:
        return cls(min=scale.min, max=scale.max, step=scale.step, values=scale.values.tolist())
