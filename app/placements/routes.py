"""The routes that serve placements. One list is a page of one row."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from fastapi import APIRouter, Request, Response

from app.core.access.guard import NOT_FOR_VISITORS
from app.core.access.roles import Role, allow
from app.core.access.tokens import VISITOR, Visitor
from app.core.errors import BadInput, DatabaseUnavailable, Forbidden, NoModel
from app.core.http.json_route import JsonRoute
from app.placements import service
from app.placements.assigning import Known, VisitorReader
from app.placements.batches import new_list_id
from app.placements.impressions import MOST_ITEMS, Impression, Visit
from app.placements.misses import miss_of
from app.placements.pages import fill_page
from app.placements.recording import Recorder
from app.placements.registry import Registry, Served
from app.placements.rows import Row, empty_reply
from app.placements.schemas import (
    NAME,
    ListRequest,
    PageReply,
    PageRequest,
    PageRow,
    PlacementList,
    Preview,
    RowError,
)
from app.recommendations.answering import answer, is_short
from app.serving.lists import MAX_VISITOR_OFFSET
from models.data.profile import Profile

PREFIX, PAGES_PATH = "/v1/placements/", "/v1/pages"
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
@allow(Role.SERVER, Role.VISITOR)
async def get_placement_list(body: ListRequest, request: Request) -> Response:
    """The list of the user's variant. It is recorded, so that events can count for it."""
    served: Served = request.app.state.placements.get(request.path_params["name"])
    return await _Serving(request, body, [served], [body]).respond(lambda rows: rows[0], is_page=False)


@router.post(PAGES_PATH, response_model=PageReply, summary="Get the rows of a page")
@allow(Role.SERVER, Role.VISITOR)
async def get_page(body: PageRequest, request: Request) -> Response:
    """Each placement's list, with no product in two. A row that cannot be made is empty, and says why."""
    registry: Registry = request.app.state.placements
    names, bodies = zip(*body.rows(), strict=True)
    if VISITOR in request.scope and not all(map(registry.is_public, names)):
        raise Forbidden(NOT_FOR_VISITORS)
    if VISITOR in request.scope and body.offset * len(names) > MAX_VISITOR_OFFSET:
        raise Forbidden(
            f"offset: a visitor may skip {MAX_VISITOR_OFFSET:,} items at most, in all rows together."
        )

    serving = _Serving(request, body, list(map(registry.get, names)), bodies)

    def as_page(lists: list[PlacementList]) -> PageReply:
        rows = [cast(PageRow, {"placement": name, **own}) for name, own in zip(names, lists, strict=True)]
        for place, error in serving.errors.items():
            rows[place]["error"] = error
        return {"rows": rows}

    return await serving.respond(as_page, is_page=True)


class _Serving:
    """One request. Its placements, and what is asked of each, go by their places on the page."""

    def __init__(
        self, request: Request, body: ListRequest, served: Sequence[Served], bodies: Sequence[ListRequest]
    ) -> None:
        self._request, self._state, self._body = request, request.app.state, body
        self._served, self._bodies = served, bodies
        self._visitor: Visitor | None = request.scope.get(VISITOR)
        self._recorder: Recorder = self._state.recorder
        self._user = self._visitor.user if self._visitor else body.user
        self._warnings: list[str] = []
        self.errors: dict[int, RowError] = {}  # of the rows that could not be made
        self._waiting: Sequence[Impression] = ()

    async def respond(self, shape: Callable[[list[PlacementList]], object], *, is_page: bool) -> Response:
        known, visitor = await self._read(), self._visitor
        if visitor:
            for served, variant, body in zip(self._served, known.variants, self._bodies, strict=True):
                service.check_visitor(visitor.user, served.listings[variant], body)
            # Whoever has the browser now need not be who signed in. A merge may have come since the check.
            if visitor.is_merged or (known.stored and known.stored.user not in ("", visitor.user)):
                self._user, self._warnings, known = None, [_MERGED], Known(known.variants)
        try:
            return await self._lists(known, shape, is_page)
        except (BadInput, NoModel):
            # Another variant, such as a holdout, may answer the same request, and the groups must stay alike.
            for served, variant in zip(self._served, known.variants, strict=True):
                if served.follows_people and self._user is not None:
                    self._recorder.add((new_list_id(), served.comparison, variant, self._user, []), visitor)
            raise

    async def _read(self) -> Known:
        """While the database is away, the id's hash decides, as it does for all who have not signed in."""
        user, served = self._user, self._served
        if user is not None and any(each.reads_users for each in served):
            # First, or one might be stored between the two reads.
            self._waiting = self._recorder.shown_to(user)
            if not self._state.live.database_away:
                reader: VisitorReader = self._state.visitor_reader
                # A page is better served by lists for anyone than by none.
                with suppress(DatabaseUnavailable):
                    return await reader.read((tuple(served), user))
        known = Known([each.variant_of(user) for each in served])
        listings = (each.listings[variant] for each, variant in zip(served, known.variants, strict=True))
        if user is not None and any(map(service.needs_profile, listings)):
            self._warnings.append(_NO_HISTORY)
        return known

    async def _lists(
        self, known: Known, shape: Callable[[list[PlacementList]], object], is_page: bool
    ) -> Response:
        registry: Registry = self._state.placements
        rows, failed, ids = dict[int, Row](), dict[int, Preview](), [new_list_id() for _ in self._served]
        listings = [each.listings[own] for each, own in zip(self._served, known.variants, strict=True)]
        visits, quick, work = dict[int, Visit](), True, 0
        for place, (listing, variant) in enumerate(zip(listings, known.variants, strict=True)):
            snapshot, body = registry.snapshot_for(listing), self._bodies[place]
            try:
                rows[place] = row = await Row.of(snapshot, self._state.trending, variant, listing, body)
            except (BadInput, NoModel) as error:
                if not is_page:
                    raise
                failed[place] = empty_reply(snapshot, variant, listing)
                self.errors[place] = RowError(status=error.status, code=error.code, detail=error.detail)
                continue
            work += row.work
            quick = quick and is_short(snapshot, work) and row.is_ready and not (is_page and body.offset)
            if listing.rotation and known.stored:
                name = self._served[place].name
                shown = [
                    *known.impressions[name],
                    *(each for each in self._waiting if each.placement == name),
                ]
                visits[place] = Visit.of(shown, ids[place], body.visit, body.offset)
        wanted = service.wanted(self._user if known.stored and known.stored.user else None, listings)

        def reply(profile: Profile) -> object:
            found = fill_page(rows, profile, wanted.excluding, visits) | failed
            return shape(
                [
                    self._recorded(place, own, found[place], rows.get(place), visits.get(place))
                    for place, own in enumerate(ids)
                ]
            )

        respond = partial(answer, reply, self._body, self._request, snapshot)
        return await respond(wanted, quick=quick, found=known.stored)

    def _recorded(
        self, place: int, list_id: str, found: Preview, row: Row | None, visit: Visit | None
    ) -> PlacementList:
        served, user, variant = self._served[place], self._user, found["variant"]
        items, shown = [each["item"] for each in found["items"]], None
        if user and visit and not visit.shown.issuperset(items[:MOST_ITEMS]):
            shown = Impression(list_id, user, served.name, visit.name, items[:MOST_ITEMS])
        if served.listings[variant].own_version in (None, found["model_version"]):
            self._recorder.add((list_id, served.comparison, variant, user, items), self._visitor, shown)
        else:  # it would count for a model that did not make it
            self._recorder.drop(list_id, served.comparison, variant)
        if row and row.listing.kind == "search":
            self._recorder.add_miss(miss_of(list_id, user, row.body, row.body.offset, found), self._visitor)
        warned = row.warnings(to_visitor=self._visitor is not None) if row else {}
        if warnings := [*warned.get("warnings", ()), *self._warnings]:
            found["warnings"] = warnings
        return {"recommendation": list_id, **found}
