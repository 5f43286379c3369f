"""What requests for lists share, and the entries of their replies.

Replies are typed dictionaries, which cost far less to build than models.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NotRequired

from pydantic import ConfigDict, Field, StrictBool
from typing_extensions import TypedDict

from app.catalog.attributes import Scalar, Value
from app.catalog.schemas import Category
from app.core.values import MAX_N, MAX_OFFSET, Entries, Id, Number, Request
from app.serving.index import Filters
from app.serving.rules import Where
from app.serving.where import parse
from models.version.replies import Why

MAX_INTERESTS = 100


class Answer(Request):
    item: Id
    rating: Number | None = Field(description='Null means "don\'t know it".')


class Pick(Request):
    item: Id
    picked: StrictBool = Field(description="Whether the person tapped this cover.")


Interests = Annotated[
    list[Category],
    Field(max_length=MAX_INTERESTS, fail_fast=True, description="Categories that the person says they like."),
]


class PageQuery(Request):
    n: int = Field(default=50, ge=1, le=MAX_N, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


_UNFILTERED = Filters()


class FilterFields(Request):
    model_config = ConfigDict(cache_strings="keys")  # thousands of candidates would only churn the cache

    candidates: Entries[Id] | None = Field(default=None, description="Only these items.")
    exclude: Entries[Id] | None = Field(default=None, description="None of these items.")
    categories: Entries[Category] | None = Field(default=None, description="Only items in any of these.")
    where: Where | None = None

    def filters(self) -> Filters:
        if self.candidates is None and not (self.categories or self.exclude or self.where):
            return _UNFILTERED
        return Filters(
            candidates=self.candidates,
            categories=frozenset(self.categories) if self.categories else None,
            exclude=frozenset(self.exclude or ()),
            where=parse(self.where) if self.where else None,
        )


class ListedItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: Sequence[str]
    group: str | None


class ListEntry(ListedItem):
    score: Annotated[float, Field(description="Comparable only within one reply.")]
    why: NotRequired[
        Annotated[Why, Field(description="The main reason. Questions have none. More may come.")]
    ]
    attributes: NotRequired[Annotated[dict[str, Value], Field(description="Those asked for that it has.")]]


class Warned(TypedDict):
    warnings: NotRequired[
        Annotated[list[str], Field(description="Such as a misspelt attribute, category or type.")]
    ]


class Reason(TypedDict):
    item: str
    title: str | None
    type: NotRequired[
        Annotated[str, Field(description="Of the newest event on it, if an event is the reason.")]
    ]


class Recommendation(ListEntry):
    rating: Annotated[float | None, Field(description="The predicted rating; null without a rating model.")]
    because: Annotated[
        list[Reason],
        Field(
            description="The liked or visited items that speak most for it. It never names a hidden or "
            "deleted item, and is empty where popularity decided."
        ),
    ]
    interests: Annotated[
        list[str], Field(description="Those of its categories that the person named, or clearly loves.")
    ]


class RecommendationsReply(Warned):
    model_version: int | None
    personal: Annotated[
        bool,
        Field(
            description="False if the profile has no like, pick, interest or event that the model can go by."
        ),
    ]
    recommendations: list[Recommendation]


class Segment(TypedDict):
    value: Scalar
    score: Annotated[float, Field(description="Above 1 if it draws the person more than its size would.")]
    items: Annotated[list[Recommendation], Field(description="Its best for the person.")]


class BoughtItem(ListEntry):
    times_bought: Annotated[int, Field(description="How many of its purchases were not returned.")]
    last_bought: datetime
    due_at: Annotated[datetime | None, Field(description="Null unless such dates held for other customers.")]


class BuyAgainReply(Warned):
    model_version: int | None
    items: list[BoughtItem]


class CategoryCount(TypedDict):
    name: str
    items: Annotated[int, Field(description="How many eligible items it has.")]


class CategoriesReply(TypedDict):
    categories: list[CategoryCount]
    next_offset: Annotated[int | None, Field(description="The `offset` of the next page; null on the last.")]
