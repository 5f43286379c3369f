"""The routes that serve placements and make visitors' tokens."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Request, Response

from app.core.errors import DatabaseUnavailable
from app.core.http.json_route import JsonRoute
from app.core.http.keys import VISITOR
from app.core.http.parameters import AppDatabase
from app.core.values import from_microseconds
from app.placements import service
from app.placements.batches import new_list_id
from app.placements.recording import Recorder
from app.placements.registry import Registry
from app.placements.schemas import NAME, ListRequest, PlacementList, TokenRequest, VisitorToken
from app.placements.tokens import add_token
from app.recommendations.answering import answer, is_short
from models.data.profile import Profile

PREFIX = "/v1/placements/"

router = APIRouter(tags=["Placements"], route_class=JsonRoute)


@router.post(
    PREFIX + "{name}",
    response_model=PlacementList,
    summary="Get a placement's list",
    # Not a parameter of the function, which would take FastAPI's slower way.
    openapi_extra={"parameters": [{"name": "name", "in": "path", "required": True, "schema": NAME}]},
)
async def get_placement_list(body: ListRequest, request: Request) -> Response:
    """The list of the user's variant. It is recorded, so that events can count for it."""
    state, visitor = request.app.state, request.scope.get(VISITOR)
    registry: Registry = state.placements
    recorder: Recorder = state.recorder
    served, user = registry.get(request.path_params["name"]), visitor or body.user
    variant = served.variant_of(user)
    listing = served.listings[variant]
    if visitor:
        service.check_visitor(visitor, listing, body)
    snapshot, list_id = registry.snapshot_for(listing), new_list_id()
    lister = await service.lister(snapshot, state.trending, variant, listing, body, warn=not visitor)

    def reply(profile: Profile) -> PlacementList:
        found = lister(profile)
        if listing.kind == "trending" or listing.model_version in (None, snapshot.version):
            recorder.add(
                (list_id, served.comparison, variant, user, [each["item"] for each in found["items"]])
            )
        else:  # it would count for a model that did not make it
            recorder.drop(list_id, served.comparison, variant)
        return {"recommendation": list_id, **found}

    work = listing.work(body.offset + (body.n or listing.n))
    respond = partial(answer, reply, body, request, snapshot, excluding=service.excluding(listing))
    if user is not None and service.needs_profile(listing) and not state.live.database_away:
        with suppress(DatabaseUnavailable):  # a page is better served by a list for anyone than by none
            return await respond(user=user, quick=False)
    return await respond(user=None, quick=listing.kind != "trending" and is_short(snapshot, work))


@router.post("/v1/visitor-tokens", status_code=201, summary="Make a token for a visitor's browser")
def create_visitor_token(body: TokenRequest, database: AppDatabase) -> VisitorToken:
    """It opens public placements, and sends clicks and public types of events, for this user alone."""
    with database.write() as connection:
        token, expires_at = add_token(connection, body.user, body.days)
    return VisitorToken(token=token, expires_at=from_microseconds(expires_at))
