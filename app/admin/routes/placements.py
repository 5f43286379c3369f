"""Defining placements, previewing them, and reading their reports."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.core.access.roles import STAFF, Role, allow
from app.core.database import Database
from app.core.errors import BadField, DatabaseUnavailable, Forbidden, NotFound
from app.core.http.parameters import AppDatabase, IsOwner
from app.events.locks import settled_arrival
from app.placements import definitions, service
from app.placements.batches import new_list_id
from app.placements.estimates import estimate
from app.placements.impressions import Impression, Visit, read_impressions
from app.placements.outcomes.cells import count_people
from app.placements.registry import Served
from app.placements.report import read_report
from app.placements.report_schemas import Estimate, EstimateRequest, Report, ReportQuery
from app.placements.rows import Row
from app.placements.schemas import Name, Placement, Placements, Preview, PreviewRequest, Rollout
from app.placements.summing import catch_up, is_far_behind
from app.recommendations.answering import answer
from app.training.store import load_version
from models.data.profile import Profile

PREVIEW_PATH = "/v1/admin/placement-previews"

# A report first adds what waits. That changes a small one visibly, and a large one hardly.
_MANY_PEOPLE, _CATCH_UP_SECONDS, _BRIEF_SECONDS = 100_000, 3, 0.2

router = APIRouter(tags=["Placements"])


@router.get("/v1/admin/placements", response_model_exclude_unset=True, summary="List the placements")
@allow(*STAFF)
def list_placements(database: AppDatabase) -> Placements:
    with database.read() as connection:
        return Placements(placements=definitions.list_placements(connection))


@router.put("/v1/admin/placements/{name}", response_model_exclude_unset=True, summary="Define a placement")
@allow(Role.MARKETER)
def put_placement(name: Name, body: Placement, request: Request, database: AppDatabase) -> Placement:
    """Replaces it whole. If `variants` change, a new comparison starts and the old one is kept."""
    for version in sorted(definitions.versions_of(body))[: definitions.MAX_VERSIONS]:
        with suppress(NotFound):  # the write says so
            load_version(database, version)
    with database.write() as connection:
        stored = definitions.write_placement(connection, name, body)
    request.app.state.placements.refresh()
    return stored


@router.get("/v1/admin/placements/{name}", response_model_exclude_unset=True, summary="Read a placement")
@allow(*STAFF)
def read_placement(name: Name, database: AppDatabase) -> Placement:
    with database.read() as connection:
        return definitions.read_placement(connection, name)


@router.delete("/v1/admin/placements/{name}", status_code=204, summary="Delete a placement")
@allow(Role.MARKETER)
def delete_placement(name: Name, request: Request, database: AppDatabase) -> None:
    """Its reports go with it. The events stay."""
    with database.write() as connection:
        definitions.delete_placement(connection, name)
    request.app.state.placements.refresh()


@router.get("/v1/admin/placements/{name}/report", summary="See how a placement's variants are doing")
@allow(*STAFF)
def read_placement_report(
    name: Name, query: Annotated[ReportQuery, Query()], request: Request, database: AppDatabase
) -> Report:
    up_to_date = _bring_up_to_date(request, database, name, query.comparison)
    with database.read() as connection:
        return read_report(connection, name, query, up_to_date=up_to_date)


@router.post("/v1/admin/placements/{name}/estimates", summary="Estimate how long an experiment would take")
@allow(*STAFF)
def estimate_experiment(
    name: Name, body: EstimateRequest, request: Request, database: AppDatabase
) -> Estimate:
    """From this placement's own traffic. Nothing is stored."""
    _bring_up_to_date(request, database, name, None)
    with database.read() as connection:
        return estimate(connection, name, body)


@router.post(
    "/v1/admin/placements/{name}/rollout",
    response_model_exclude_unset=True,
    summary="Give everyone one variant",
)
@allow(Role.MARKETER)
def roll_out_variant(name: Name, body: Rollout, request: Request, database: AppDatabase) -> Placement:
    """Its settings become the placement's own. The comparison ends, and is kept.

    Rolling out a holdout gives the placement the kind `none`, so its lists are empty.
    """
    with database.write() as connection:
        stored = definitions.roll_out(connection, name, body)
    request.app.state.placements.refresh()
    return stored


@router.post(PREVIEW_PATH, response_model=Preview, summary="Try a definition")
@allow(Role.MARKETER)
async def preview_placement(body: PreviewRequest, request: Request, is_owner: IsOwner) -> Response:
    """Nothing is stored or recorded. The active version stands in for one that no saved placement names.

    With its `name`, rotation goes by what that placement has shown to the user.
    Only an owner may name a `user`.
    """
    state, asked = request.app.state, body.request
    if asked.user is not None and not is_owner:
        raise Forbidden("user: only an owner may preview for a real person. Make one up, with `events`.")
    variant = body.variant or body.placement.all_variants()[0].name
    if (listing := Served(body.placement).listings.get(variant)) is None:
        raise BadField("variant", "the placement has no variant of this name")
    snapshot = state.placements.snapshot_for(listing)
    row, visit = await Row.of(snapshot, state.trending, variant, listing, asked), None
    if listing.rotation and (user := asked.user) and (name := body.placement.name):
        shown = [each for each in state.recorder.shown_to(user) if each.placement == name]

        def read() -> list[Impression]:
            with state.database.read() as connection:
                return read_impressions(connection, user, name)

        shown += await state.queues.with_database(read)
        visit = Visit.of(shown, new_list_id(), asked.visit, asked.offset)

    def reply(profile: Profile) -> Preview:
        return {**row.fill(profile, visit), **row.warnings(to_visitor=False, goal=body.placement.goal)}

    return await answer(reply, asked, request, snapshot, service.wanted(asked.user, [listing]), quick=False)


def _bring_up_to_date(request: Request, database: Database, name: str, comparison: int | None) -> bool:
    with database.read() as connection:
        people = count_people(connection, definitions.read_comparison(connection, name, comparison).id)
        is_large = people >= _MANY_PEOPLE or is_far_behind(connection)
    with suppress(DatabaseUnavailable):  # a full disk need not hide what is summed already
        settled = settled_arrival(database)
        request.app.state.recorder.flush()
        return catch_up(database, settled, _BRIEF_SECONDS if is_large else _CATCH_UP_SECONDS)
    return False
