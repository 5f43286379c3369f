"""Defining placements, previewing them, and reading their reports."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.core.errors import BadField, DatabaseUnavailable, NotFound
from app.core.http.parameters import AppDatabase
from app.events.locks import settled_arrival
from app.placements import definitions, service
from app.placements.registry import Served
from app.placements.report import read_report
from app.placements.report_schemas import Report, ReportQuery
from app.placements.schemas import Name, Placement, Placements, Preview, PreviewRequest
from app.placements.summing import catch_up
from app.recommendations.answering import answer
from app.training.store import load_version

PREVIEW_PATH = "/v1/admin/placement-previews"

_CATCH_UP_SECONDS = 3

router = APIRouter(tags=["Placements"])


@router.get("/v1/admin/placements", response_model_exclude_unset=True, summary="List the placements")
def list_placements(database: AppDatabase) -> Placements:
    with database.read() as connection:
        return Placements(placements=definitions.list_placements(connection))


@router.put("/v1/admin/placements/{name}", response_model_exclude_unset=True, summary="Define a placement")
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
def read_placement(name: Name, database: AppDatabase) -> Placement:
    with database.read() as connection:
        return definitions.read_placement(connection, name)


@router.delete("/v1/admin/placements/{name}", status_code=204, summary="Delete a placement")
def delete_placement(name: Name, request: Request, database: AppDatabase) -> None:
    """Its reports go with it. The events stay."""
    with database.write() as connection:
        definitions.delete_placement(connection, name)
    request.app.state.placements.refresh()


@router.get("/v1/admin/placements/{name}/report", summary="See how a placement's variants are doing")
def read_placement_report(
    name: Name, query: Annotated[ReportQuery, Query()], request: Request, database: AppDatabase
) -> Report:
    up_to_date = False
    with suppress(DatabaseUnavailable):  # a full disk need not hide what is summed already
        settled = settled_arrival(database)
        request.app.state.recorder.flush()
        up_to_date = catch_up(database, settled, _CATCH_UP_SECONDS)
    with database.read() as connection:
        return read_report(connection, name, query, up_to_date=up_to_date)


@router.post(PREVIEW_PATH, response_model=Preview, summary="Try a definition")
async def preview_placement(body: PreviewRequest, request: Request) -> Response:
    """Nothing is stored or recorded. The active version stands in for one that no saved placement names."""
    state, asked = request.app.state, body.request
    variant = body.variant or body.placement.all_variants()[0].name
    if (listing := Served(body.placement).listings.get(variant)) is None:
        raise BadField("variant", "the placement has no variant of this name")
    snapshot = state.placements.snapshot_for(listing)
    lister = await service.lister(
        snapshot, state.trending, variant, listing, asked, warn=True, goal=body.placement.goal
    )
    return await answer(lister, asked, request, snapshot, service.wanted(asked.user, listing), quick=False)
