"""What requests for lists share, and the entries of their replies.

Replies are typed dictionaries, which cost far less to build than models.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from app.catalog.schemas import Category
from app.core.values import Entries, Id, Number, Request
from app.serving.index import Filters


class Answer(Request):
    item: Id
    rating: Number | None = Field(description='Null means "don\'t know it".')


class FilterFields(Request):
    model_config = ConfigDict(cache_strings="keys")  # thousands of candidates would only churn the cache

    candidates: Entries[Id] | None = Field(default=None, description="Only these items.")
    exclude: Entries[Id] | None = Field(default=None, description="None of these items.")
    categories: Entries[Category] | None = Field(default=None, description="Only items in any of these.")

    def filters(self) -> Filters:
        return Filters(
            candidates=None if self.candidates is None else frozenset(self.candidates),
            categories=frozenset(self.categories) if self.categories else None,
            exclude=frozenset(self.exclude or ()),
        )


class ListedItem(TypedDict):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: Sequence[str]


class ListEntry(ListedItem):
    score: Annotated[float, Field(description="Comparable only within one reply.")]


class Reason(TypedDict):
    item: str
    title: str | None


class Recommendation(ListEntry):
    rating: Annotated[float | None, Field(description="The predicted rating; null before the first model.")]
    because: Annotated[list[Reason], Field(description="The rated items that speak most for this one.")]


class RecommendationsReply(TypedDict):
    model_version: int | None
    recommendations: list[Recommendation]
