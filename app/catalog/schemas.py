"""Items as clients write and read them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.core.values import MAX_N, MAX_OFFSET, STORABLE, Entries, Id, Request

Title = Annotated[str, Field(max_length=2_000), STORABLE]
Link = Annotated[str, Field(max_length=8_000), STORABLE]
Category = Annotated[str, Field(min_length=1, max_length=256), STORABLE]
Words = Annotated[
    str,
    Field(max_length=256, description="Words that must all occur in the id, title or subtitle."),
    STORABLE,
]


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


class ItemSearch(Request):
    q: Words = ""
    hidden: bool | None = Field(default=None, description="Only items that are hidden, or that are not.")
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


class ItemPage(BaseModel):
    items: list[Item]
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")
