"""A user as clients read them."""

from datetime import datetime

from pydantic import BaseModel, Field

from app.ratings.tables import Source


class UserRating(BaseModel):
    item: str
    rating: float
    timestamp: datetime | None
    source: Source = Field(description="`asked` if it answers a question.")


class UserAnswer(BaseModel):
    item: str
    rating: None


class UserPick(BaseModel):
    item: str
    picked: bool


class User(BaseModel):
    user: str
    ratings: list[UserRating]
    answers: list[UserAnswer] = Field(description="The user's stored \"don't know\" answers.")
    picks: list[UserPick] = Field(description="The covers that linked questionnaires showed.")
    interests: list[str]
