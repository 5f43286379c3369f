"""How many items a filter or a rule matches, by the same masks that make a list."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.core.values import MAX_N, Id, Request
from app.serving.index import CatalogIndex, Filters
from app.serving.rules import Where
from app.serving.schemas import FilterFields
from app.serving.where import parse
from models.data.vocabulary import UNKNOWN

State = Literal["passing", "filtered", "blank", "hidden", "unknown"]


class CountRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"filters": {"where": {"stock": {"gt": 0}}}}]})

    public: StrictBool = Field(default=False, description="Whether the list is a public placement's.")
    filters: FilterFields = Field(default_factory=FilterFields)
    rule: Where | None = None
    own_values: StrictBool = Field(
        default=False,
        description="Whether `rule` ignores a group's hidden members, as burying and `at_most` do.",
    )
    items: Annotated[list[Id], Field(max_length=MAX_N, fail_fast=True)] = Field(
        default_factory=list, description="Items to tell the state of, such as pins."
    )


class ItemState(BaseModel):
    item: str
    title: str | None
    state: State = Field(description="`blank` has no title or image to show. `hidden` may be deleted.")


class ItemCounts(BaseModel):
    listed: int = Field(description="How many items a list without filters could hold.")
    passing: int = Field(description="How many of those pass `filters`.")
    matching: int = Field(description="How many of those match `rule`.")
    items: list[ItemState]


def count_items(catalog: CatalogIndex, asked: CountRequest) -> ItemCounts:
    listed = catalog.eligible(Filters(for_visitors=asked.public))
    matching = passing = catalog.eligible(asked.filters.filters()._replace(for_visitors=asked.public))
    if asked.rule is not None:
        matching = passing & (catalog.matching if asked.own_values else catalog.passing)(parse(asked.rule))

    def described(item: str, row: int) -> ItemState:
        if row == UNKNOWN or (record := catalog.records.get(item)) is None:
            return ItemState(item=item, title=None, state="unknown")
        unlisted: State = "blank" if record.listed else "hidden"
        state: State = "passing" if passing[row] else "filtered" if listed[row] else unlisted
        return ItemState(item=item, title=record.title, state=state)

    return ItemCounts(
        listed=int(np.count_nonzero(listed)),
        passing=int(np.count_nonzero(passing)),
        matching=int(np.count_nonzero(matching)),
        items=list(map(described, asked.items, catalog.positions(asked.items).tolist())),
    )
