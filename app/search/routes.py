"""Routes of searches."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.catalog import service as catalog
from app.catalog.schemas import ItemPage, ItemSearch
from app.core.access.roles import STAFF, Role, allow
from app.core.http.json_route import JsonRoute
from app.core.http.parameters import AppDatabase
from app.placements.batches import new_list_id
from app.placements.misses import miss_of
from app.placements.recording import Recorder
from app.ratings.profiles import Wanted
from app.recommendations.answering import answer, is_short
from app.search.items import find_items
from app.search.schemas import SearchReply, SearchRequest
from app.serving import lists, searching
from app.serving.parameters import AppLive, live_of
from app.serving.searching import Searcher
from models.data.profile import Profile

PATH = "/v1/search"

router = APIRouter()


@allow(Role.SERVER)
async def search(body: SearchRequest, request: Request) -> Response:
    """Forgives slips and completes the last word. Taste and popularity order what matches about equally."""
    snapshot, filters, list_id = live_of(request).snapshot, body.filters(), new_list_id()
    recorder: Recorder = request.app.state.recorder

    def reply(profile: Profile) -> SearchReply:
        searcher, page = Searcher(weights=body.weights or {}), (filters, body.n, body.offset)
        found = searching.search(snapshot, profile, searcher, body, page, body)
        recorder.add_miss(miss_of(list_id, body.user, body, body.offset, found))
        further = searching.warnings(snapshot.catalog, body, body)
        warned = lists.warned(snapshot, filters, body, body.named_types(), body.interests, further)
        return {"model_version": snapshot.version, **found, **warned}

    quick = is_short(snapshot, body.work(body.offset + body.n))
    return await answer(
        reply, body, request, snapshot, Wanted(body.user or "", body.excluding()), quick=quick
    )


router.add_api_route(
    PATH,
    search,
    methods=["POST"],
    response_model=SearchReply,
    tags=["Search"],
    summary="Search the catalogue",
    route_class_override=JsonRoute,
)


@router.get("/v1/items", tags=["Items"], summary="List or search items")
@allow(Role.SERVER, *STAFF)
def search_items(search: Annotated[ItemSearch, Query()], database: AppDatabase, live: AppLive) -> ItemPage:
    """An exact id comes first. Hidden items are listed, deleted ones are not."""
    if is_search := bool(search.q.strip()):
        live.follow_write()  # another process's too, so that whoever has just written an item finds it
    with database.read() as connection:
        if is_search:
            return find_items(connection, live.loaded, search)
        return catalog.list_items(connection, search)
