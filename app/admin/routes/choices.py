"""What a form needs while a rule is being written: names and values to pick, and how many items match."""

from functools import partial
from typing import Annotated, cast

from fastapi import APIRouter, Query, Request
from pydantic import Field

from app.catalog.attributes import Name
from app.catalog.schemas import Words
from app.core import values
from app.core.access.roles import STAFF, allow
from app.core.http.queues import Queues
from app.serving import choices
from app.serving.choices import Attributes, AttributeValues, CountRequest, ItemCounts, count_items
from app.serving.parameters import AppLive

_NAMES, _VALUES, _COUNTS = "/v1/admin/attributes", "/v1/admin/attribute-values", "/v1/admin/item-counts"
PATHS = {_NAMES, _VALUES, _COUNTS}

router = APIRouter(tags=["Placements"])


class NameSearch(values.Request):
    q: Words = Field(default="", description="Only those that hold this text, whatever its case and accents.")
    n: int = Field(default=20, ge=1, le=values.MAX_N)


class ValueSearch(NameSearch):
    name: Name = Field(description="An attribute, or `categories`.", examples=["brand"])


def _queues(request: Request) -> Queues:
    return cast(Queues, request.app.state.queues)


@router.get(_NAMES, summary="List the items' attributes")
@allow(*STAFF)
async def list_attributes(
    search: Annotated[NameSearch, Query()], request: Request, live: AppLive
) -> Attributes:
    work = partial(choices.attributes, live.snapshot.catalog, search.q, search.n)
    return await _queues(request).compute(work)


@router.get(_VALUES, summary="List an attribute's values")
@allow(*STAFF)
async def list_attribute_values(
    search: Annotated[ValueSearch, Query()], request: Request, live: AppLive
) -> AttributeValues:
    """Those of listed items. Only the commonest 20,000 are searched."""
    work = partial(choices.attribute_values, live.snapshot.catalog, search.name, search.q, search.n)
    return await _queues(request).compute(work)


@router.post(_COUNTS, summary="Count the items that a filter or a rule matches")
@allow(*STAFF)
async def count_matching_items(body: CountRequest, request: Request, live: AppLive) -> ItemCounts:
    """Before anything is left out for a person. Each member of a group counts."""
    return await _queues(request).compute(partial(count_items, live.snapshot.catalog, body))
