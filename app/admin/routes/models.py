"""Retraining, the list of model versions, and rollback."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from app.admin.insights import read_details
from app.admin.job_schemas import JobReply
from app.admin.routes.jobs import accepted
from app.admin.schemas import ActivatedModel
from app.core.access.roles import STAFF, Role, allow
from app.core.http.parameters import AppDatabase
from app.serving.parameters import AppLive
from app.training import store
from app.training.schedule import pause_notice
from app.training.schemas import ModelDetails, ModelReply, ModelsReply, RetrainRequest
from app.training.service import choose_options, request_retrain

router = APIRouter(prefix="/v1/admin", tags=["Training"])

_PathVersion = Annotated[int, Path(examples=[1])]


@router.post("/retrain", status_code=202, summary="Train a new model")
@allow(Role.OWNER)
def retrain(
    request: Request, response: Response, database: AppDatabase, body: RetrainRequest | None = None
) -> JobReply:
    """Queue a job that trains on all stored data. The active model serves until the new one is ready.

    If a job under way will give the same model, the reply is that job. With ten under way, it is 409.
    """
    body = body or RetrainRequest()
    options = choose_options(database, body.model, body.seed, body.sizes())
    job = request_retrain(database, options, activate=body.activate)
    return accepted(request, response, job)


@router.get("/models", summary="List model versions")
@allow(*STAFF)
def list_models(database: AppDatabase) -> ModelsReply:
    """All stored versions, newest first."""
    return ModelsReply(models=[ModelReply.of(each) for each in store.list_versions(database)])


@router.get("/models/{version}", summary="See a version, and what it learned")
@allow(*STAFF)
def read_model(version: _PathVersion, database: AppDatabase, live: AppLive) -> ModelDetails:
    """A version that is not being served is loaded for this. A damaged one is 409 `damaged_model`."""
    return read_details(database, live.loaded, version)


@router.post("/models/{version}/activate", summary="Activate a version, or roll back")
@allow(Role.OWNER)
def activate_model(version: _PathVersion, database: AppDatabase, live: AppLive) -> ActivatedModel:
    """Every process serves it within two seconds, or longer with hundreds of thousands of items to load.

    A damaged version is refused with 409 `damaged_model`. Activating a version older than the active one
    pauses the schedule until `POST /v1/admin/schedule/resume`.
    """
    stored = store.activate_version(database, version)
    live.refresh()
    with database.read() as connection:
        notice = pause_notice(connection)
    return ActivatedModel(**dict(ModelReply.of(stored)), warnings=[notice] if notice else [])
