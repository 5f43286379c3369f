"""The route that serves placements."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Request, Response

from app.core.errors import BadInput, DatabaseUnavailable, NoModel
from app.core.http.json_route import JsonRoute
from app.core.http.keys import VISITOR, Visitor
from app.placements import service
from app.placements.assigning import VariantReader
from app.placements.batches import new_list_id
from app.placements.recording import Recorder
from app.placements.registry import Registry, Served
from app.placements.schemas import NAME, ListRequest, PlacementList
from app.ratings.profiles import Stored
from app.recommendations.answering import answer, is_short
from models.data.profile import Profile

PREFIX = "/v1/placements/"
_MERGED = (
    "The token's user was merged into another, so this is a stranger's list. Make a token for the account."
)
_NO_HISTORY = "The database is away, so this list does not draw on the user's stored history."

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
    state = request.app.state
    visitor: Visitor | None = request.scope.get(VISITOR)
    served: Served = state.placements.get(request.path_params["name"])
    user = visitor.user if visitor else body.user
    variant, stored = await _variant_of(request, served, user)
    try:
        return await _list(body, request, served, variant, user, stored)
    except (BadInput, NoModel):
        # Another variant, such as a holdout, may answer the same request, and the groups must stay alike.
        if served.follows_people and user is not None and not (visitor and visitor.is_merged):
            state.recorder.add((new_list_id(), served.comparison, variant, user, []), visitor)
        raise


async def _list(
    body: ListRequest, request: Request, served: Served, variant: str, user: str | None, stored: Stored | None
) -> Response:
    state = request.app.state
    visitor: Visitor | None = request.scope.get(VISITOR)
    registry: Registry = state.placements
    recorder: Recorder = state.recorder
    listing = served.listings[variant]
    warnings: list[str] = []
    if visitor:
        service.check_visitor(visitor.user, listing, body)
        if visitor.is_merged:  # whoever has the browser now need not be who signed in
            user, warnings = None, [_MERGED]
    snapshot, list_id = registry.snapshot_for(listing), new_list_id()
    lister = await service.lister(snapshot, state.trending, variant, listing, body, warn=not visitor)

    def reply(profile: Profile) -> PlacementList:
        found = lister(profile)
        if listing.own_version in (None, snapshot.version):
            items = [each["item"] for each in found["items"]]
            recorder.add((list_id, served.comparison, variant, user, items), visitor)
        else:  # it would count for a model that did not make it
            recorder.drop(list_id, served.comparison, variant)
        if warnings:
            found["warnings"] = [*found.get("warnings", ()), *warnings]
        return {"recommendation": list_id, **found}

    work = listing.work(body.offset + (body.n or listing.n)) + listing.cart_work(body.items)
    quick = listing.kind != "trending" and is_short(snapshot, work)
    respond = partial(answer, reply, body, request, snapshot, quick=quick, found=stored)
    if user is not None and service.needs_profile(listing):
        if not state.live.database_away:
            with suppress(DatabaseUnavailable):  # a page is better served by a list for anyone than by none
                return await respond(service.wanted(user, listing))
        warnings.append(_NO_HISTORY)
    return await respond(service.wanted(None, listing))


async def _variant_of(request: Request, served: Served, user: str | None) -> tuple[str, Stored | None]:
    """While the database is away, the id's hash decides, as it does for all who have not signed in."""
    state = request.app.state
    if user is not None and served.follows_people and not state.live.database_away:
        reader: VariantReader = state.variant_reader
        with suppress(DatabaseUnavailable):
            return await reader.read((served, user))
    return served.variant_of(user), None
