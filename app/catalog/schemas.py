"""Items as clients write and read them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.catalog.attributes import Attributes, Value
from app.core.values import MAX_N, MAX_OFFSET, STORABLE, Entries, Id, Number, Request

MAX_DESCRIPTION_LENGTH = 20_000
MAX_QUERY_LENGTH = 256

Title = Annotated[str, Field(max_length=2_000), STORABLE]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION_LENGTH), STORABLE]
Link = Annotated[str, Field(max_length=8_000), STORABLE]
Category = Annotated[str, Field(min_length=1, max_length=256), STORABLE]
Words = Annotated[
    str, Field(max_length=MAX_QUERY_LENGTH, description="Words to find. Slips are forgiven."), STORABLE
]
Corrected = Annotated[str | None, Field(description="What was searched for, if it is not what was typed.")]


class ItemFields(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"title": "The Salt Road", "subtitle": "2019", "categories": ["Drama"]}]
        }
    )

    title: Title | None = None
    subtitle: Title | None = None
    url: Link | None = None
    image_url: Link | None = None
    categories: Entries[Category] = Field(default_factory=list)
    hidden: StrictBool = Field(
        default=False, description="A hidden item is never asked about or recommended."
    )
    description: Description | None = None
    attributes: Attributes = Field(
        default_factory=dict, description="Text, numbers, booleans and lists of text, to filter and rule by."
    )
    group: Id | None = Field(
        default=None, description="Items with one group are one product: its sizes, colours or editions."
    )
    series: Id | None = Field(default=None, description="The name of a series, which is offered in order.")
    volume: Number | None = Field(default=None, description="The item's place in its series, such as 2.5.")


class ItemWrite(ItemFields):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"item": "salt-road", "title": "The Salt Road"}]}
    )

    item: Id


class ItemsRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"items": [{"item": "salt-road", "title": "The Salt Road", "categories": ["Drama"]}]}
            ]
        }
    )

    items: Entries[ItemWrite]


class ItemChanges(Request):
    """Only what is named changes. Null clears a field, or removes an attribute."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"attributes": {"stock": 0}}]})

    title: Title | None = None
    subtitle: Title | None = None
    url: Link | None = None
    image_url: Link | None = None
    categories: Entries[Category] | None = None
    hidden: StrictBool | None = None
    description: Description | None = None
    attributes: Attributes | None = None
    group: Id | None = None
    series: Id | None = None
    volume: Number | None = None


class ItemPatch(ItemChanges):
    model_config = ConfigDict(json_schema_extra={"examples": [{"item": "318", "hidden": True}]})

    item: Id


class PatchRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"items": [{"item": "318", "attributes": {"stock": 3}}]}]}
    )

    items: Entries[ItemPatch]


class PatchCounts(BaseModel):
    updated: int
    unchanged: int
    unknown_items: list[str] = Field(description="Not in the catalogue, and so passed over.")


class ItemSearch(Request):
    q: Words = ""
    hidden: bool | None = Field(default=None, description="Only items that are hidden, or that are not.")
    group: Id | None = Field(default=None, description="Only the members of this group.")
    n: int = Field(default=50, ge=1, le=MAX_N, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class Item(BaseModel):
    item: str
    title: str | None
    subtitle: str | None
    url: str | None
    image_url: str | None
    categories: list[str]
    hidden: bool
    description: str | None
    attributes: dict[str, Value]
    group: str | None
    series: str | None
    volume: float | None


class ItemPage(BaseModel):
    items: list[Item]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")
    corrected: Corrected = None
