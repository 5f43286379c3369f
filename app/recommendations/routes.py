"""Routes that answer from memory. They are `JsonRoute`s, and serialise their own replies, for speed."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Request, Response

from app.core.access.roles import STAFF, Role, allow
from app.core.http.json_route import JsonRoute
from app.core.http.queues import Queues
from app.ratings.profiles import Wanted
from app.recommendations import service
from app.recommendations.answering import answer, is_short
from app.recommendations.schemas import (
    BuyAgainRequest,
    PredictionsReply,
    PredictionsRequest,
    ProfileRequest,
    QuestionsReply,
    QuestionsRequest,
    RecommendationsRequest,
    SegmentsReply,
    SegmentsRequest,
    SimilarItemsReply,
    SimilarItemsRequest,
)
from app.serving import lists
from app.serving.index import Filters
from app.serving.parameters import live_of
from app.serving.schemas import BuyAgainReply, CategoriesReply, PageQuery, RecommendationsReply
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

Reply = (
    PredictionsReply
    | QuestionsReply
    | RecommendationsReply
    | SimilarItemsReply
    | BuyAgainReply
    | SegmentsReply
)
Body = TypeVar("Body", bound=ProfileRequest)

router = APIRouter(prefix="/v1", tags=["Inference"], route_class=JsonRoute)


@router.post("/predictions", response_model=PredictionsReply, summary="Predict a person's ratings")
@allow(Role.SERVER)
async def predict(body: PredictionsRequest, request: Request) -> Response:
    """The whole predicted distribution of each item, in request order. Nothing is stored."""
    return await _answer(service.predict, body, request, live_of(request).snapshot, quick=True)


@router.post("/questions", response_model=QuestionsReply, summary="Choose what to ask a person next")
@allow(Role.SERVER)
async def ask(body: QuestionsRequest, request: Request) -> Response:
    """The items whose ratings would teach most. Before the first model, the most rated ones."""
    snapshot = live_of(request).snapshot
    return await _answer(
        service.ask, body, request, snapshot, quick=is_short(snapshot, body.n) and body.format != "grid"
    )


@router.post("/recommendations", response_model=RecommendationsReply, summary="Recommend items to a person")
@allow(Role.SERVER)
async def recommend(body: RecommendationsRequest, request: Request) -> Response:
    """What the person is likeliest to enjoy, with reasons. Before the first model, the most rated items."""
    snapshot = live_of(request).snapshot
    quick = is_short(snapshot, body.work(body.offset + body.n))
    return await _answer(service.recommend, body, request, snapshot, quick=quick)


@router.post("/segments", response_model=SegmentsReply, summary="Rank authors, brands or categories")
@allow(Role.SERVER)
async def rank_segments(body: SegmentsRequest, request: Request) -> Response:
    """The values of `by` that draw a person most, beyond what their size would, each with its best items.

    A value with fewer than five eligible products is marked down.
    """
    return await _answer(service.segments, body, request, live_of(request).snapshot, quick=False)


@router.post("/similar-items", response_model=SimilarItemsReply, summary="Find items like an item or a cart")
@allow(Role.SERVER)
async def find_similar(body: SimilarItemsRequest, request: Request) -> Response:
    """Similar items, complements or alternatives, the closest first. A profile refines the order."""
    snapshot = live_of(request).snapshot
    quick = is_short(snapshot, body.work(body.offset + body.n) + body.cart_work(body.items))
    return await _answer(service.similar_items, body, request, snapshot, quick=quick)


@router.post("/buy-again", response_model=BuyAgainReply, summary="List what a person may buy again")
@allow(Role.SERVER)
async def buy_again(body: BuyAgainRequest, request: Request) -> Response:
    """What they have bought and kept, the likeliest at the time `at` first. It needs no model."""
    snapshot = live_of(request).snapshot
    quick = is_short(snapshot, body.work(body.offset + body.n))
    return await _answer(service.buy_again, body, request, snapshot, quick=quick)


@router.get("/categories", summary="List the categories")
@allow(Role.SERVER, *STAFF)
async def list_categories(page: Annotated[PageQuery, Query()], request: Request) -> CategoriesReply:
    """Those of the listed items, the largest first. They are what `interests` and `categories` name."""
    queues: Queues = request.app.state.queues
    return await queues.compute(partial(lists.categories, live_of(request).snapshot, Filters(), page))


PATHS = frozenset(route.path for route in router.routes if isinstance(route, JsonRoute))


def _answer(
    compute: Callable[[Snapshot, Profile, Body], Reply],
    body: Body,
    request: Request,
    snapshot: Snapshot,
    *,
    quick: bool,
) -> Awaitable[Response]:
    def reply(profile: Profile) -> Reply:
        return compute(snapshot, profile, body)

    wanted = Wanted(body.user or "", body.excluding(), all_purchases=type(body) is BuyAgainRequest)
    return answer(reply, body, request, snapshot, wanted, quick=quick)
