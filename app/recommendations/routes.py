"""Routes that answer from memory.

A hop to a thread costs more than a small answer does, so small ones are given on the event loop.
For the same reason these routes are `JsonRoute`s, and serialise their own replies.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from app.core.http.json_route import JsonRoute
from app.core.http.queues import Queues
from app.ratings.service import stored_profile
from app.recommendations import service
from app.recommendations.schemas import (
    PredictionsReply,
    PredictionsRequest,
    ProfileRequest,
    QuestionsReply,
    QuestionsRequest,
    RecommendationsRequest,
    SimilarItemsReply,
    SimilarItemsRequest,
)
from app.serving import lists
from app.serving.index import Filters
from app.serving.parameters import live_of
from app.serving.schemas import CategoriesReply, PageQuery, RecommendationsReply
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

_INLINE_ENTRIES = 200
_INLINE_CATALOG = 20_000
_INLINE_NEW_ITEMS = 2_000  # a filter may leave only these, which cost more to score

Reply = PredictionsReply | QuestionsReply | RecommendationsReply | SimilarItemsReply
Body = TypeVar("Body", bound=ProfileRequest)

router = APIRouter(prefix="/v1", tags=["Inference"], route_class=JsonRoute)


@router.post("/predictions", response_model=PredictionsReply, summary="Predict a person's ratings")
async def predict(body: PredictionsRequest, request: Request) -> Response:
    """The whole predicted distribution of each item, in request order. Nothing is stored."""
    return await _answer(service.predict, body, request, live_of(request).snapshot, quick=True)


@router.post("/questions", response_model=QuestionsReply, summary="Choose what to ask a person next")
async def ask(body: QuestionsRequest, request: Request) -> Response:
    """The items whose ratings would teach most. Before the first model, the most rated ones."""
    snapshot = live_of(request).snapshot
    return await _answer(
        service.ask, body, request, snapshot, quick=_is_short(snapshot, body.n) and body.format != "grid"
    )


@router.post("/recommendations", response_model=RecommendationsReply, summary="Recommend items to a person")
async def recommend(body: RecommendationsRequest, request: Request) -> Response:
    """What the person is likeliest to enjoy, with reasons. Before the first model, the most rated items."""
    snapshot = live_of(request).snapshot
    quick = _is_short(snapshot, body.depth())
    return await _answer(service.recommend, body, request, snapshot, quick=quick)


@router.post("/similar-items", response_model=SimilarItemsReply, summary="Find items like an item or a cart")
async def find_similar(body: SimilarItemsRequest, request: Request) -> Response:
    """The items that go with these, the closest first. A profile refines the order."""
    snapshot = live_of(request).snapshot
    quick = _is_short(snapshot, body.depth())
    return await _answer(service.similar_items, body, request, snapshot, quick=quick)


@router.get("/categories", summary="List the categories")
async def list_categories(page: Annotated[PageQuery, Query()], request: Request) -> CategoriesReply:
    """Those of the listed items, the largest first. They are what `interests` and `categories` name."""
    queues: Queues = request.app.state.queues
    return await queues.compute(partial(lists.categories, live_of(request).snapshot, Filters(), page))


PATHS = frozenset(route.path for route in router.routes if isinstance(route, JsonRoute))


def _is_short(snapshot: Snapshot, length: int) -> bool:
    catalog = snapshot.catalog
    is_small = len(catalog.records) <= _INLINE_CATALOG and len(catalog.new_rows) <= _INLINE_NEW_ITEMS
    return is_small and length <= _INLINE_ENTRIES


async def _answer(
    compute: Callable[[Snapshot, Profile, Body], Reply],
    body: Body,
    request: Request,
    snapshot: Snapshot,
    *,
    quick: bool,
) -> Response:
    if body.user is None:
        if quick and _entries(body) <= _INLINE_ENTRIES:
            return await _inline(partial(compute, snapshot, service.build_profile(snapshot, body), body))
        return await _in_thread(
            request, lambda: compute(snapshot, service.build_profile(snapshot, body), body)
        )
    user, state = body.user, request.app.state

    def respond() -> Response:
        with state.database.read() as connection:
            stored = stored_profile(connection, user, body.excluding())
        return _json(compute(snapshot, service.build_profile(snapshot, body, stored), body))

    queues: Queues = state.queues
    return await queues.with_database(respond)


async def _inline(reply: Callable[[], Reply]) -> Response:
    """Requests that arrive together take each step together, while its code is in the processor's cache."""
    await asyncio.sleep(0)
    found = reply()
    await asyncio.sleep(0)
    return _json(found)


async def _in_thread(request: Request, reply: Callable[[], Reply]) -> Response:
    queues: Queues = request.app.state.queues
    return await queues.compute(lambda: _json(reply()))


def _json(reply: Reply) -> Response:
    return Response(to_json(reply), media_type="application/json")


def _entries(body: BaseModel) -> int:
    return sum([len(value) for value in vars(body).values() if type(value) is list])
