"""Routes that answer from memory.

A hop to a thread costs more than a small answer does, so small ones are given on the event loop.
For the same reason these routes have no dependencies and serialise their own replies.
"""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from app.http.parameters import live_of
from app.inference import service
from app.inference.live import Snapshot
from app.inference.schemas import (
    PredictionsReply,
    PredictionsRequest,
    ProfileRequest,
    QuestionsReply,
    QuestionsRequest,
)
from app.ratings.service import read_user_ratings
from models.data.profile import Profile

_INLINE_ENTRIES = 200
_INLINE_CATALOG = 20_000

Body = TypeVar("Body", bound=ProfileRequest)

router = APIRouter(prefix="/v1", tags=["Inference"])


@router.post("/predictions", response_model=PredictionsReply, summary="Predict a person's ratings")
async def predict(body: PredictionsRequest, request: Request) -> Response:
    """The whole predicted distribution of each item, in request order. Nothing is stored."""
    return await _answer(service.predict, body, request, live_of(request).snapshot, quick=True)


@router.post("/questions", response_model=QuestionsReply, summary="Choose what to ask a person next")
async def ask(body: QuestionsRequest, request: Request) -> Response:
    """The items whose ratings would teach most. Before the first model, the most rated ones."""
    snapshot = live_of(request).snapshot
    quick = len(snapshot.shelf.cards) <= _INLINE_CATALOG
    return await _answer(service.ask, body, request, snapshot, quick=quick)


async def _answer(
    compute: Callable[[Snapshot, Profile, Body], service.Reply],
    body: Body,
    request: Request,
    snapshot: Snapshot,
    *,
    quick: bool,
) -> Response:
    def respond() -> Response:
        stored: dict[str, float] = {}
        if body.user is not None:
            with request.app.state.database.read() as connection:
                stored = {item: rating for item, rating, _ in read_user_ratings(connection, body.user)}
        reply = compute(snapshot, service.build_profile(snapshot, body, stored), body)
        return Response(to_json(reply), media_type="application/json")

    if quick and body.user is None and body.size() <= _INLINE_ENTRIES:
        return respond()
    return await run_in_threadpool(respond)
