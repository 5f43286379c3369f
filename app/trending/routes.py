"""The route for what is trending. It answers from memory."""

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from app.core.access.roles import Role, allow
from app.core.http.json_route import JsonReply, JsonRoute
from app.core.http.queues import Queues
from app.serving.parameters import live_of
from app.trending.schemas import TrendingReply, TrendingRequest
from app.trending.service import Trending

router = APIRouter(prefix="/v1", tags=["Inference"], route_class=JsonRoute)


@router.post("/trending", response_model=TrendingReply, summary="List what is trending")
@allow(Role.SERVER)
async def list_trending(body: TrendingRequest, request: Request) -> Response:
    """The items that most people turned to lately. It needs no model, and follows events within seconds."""
    trending: Trending = request.app.state.trending
    queues: Queues = request.app.state.queues
    live = live_of(request)
    counted = await trending.recent(live.snapshot, body)
    reply = await queues.compute(lambda: to_json(trending.answer(live.snapshot, counted, body)))
    return JsonReply(reply)


PATHS = frozenset(route.path for route in router.routes if isinstance(route, JsonRoute))
