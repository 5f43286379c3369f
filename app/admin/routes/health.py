"""Probes for whatever supervises the server. Neither touches the database."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from app.core.access.roles import Role, allow
from app.core.http.parameters import AppDatabase
from app.serving.parameters import AppLive

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    model_version: int | None


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", summary="Is the process alive?")
@allow(Role.ANYONE)
async def health() -> Health:
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", summary="Has the process loaded what the database holds?")
@allow(Role.ANYONE)
async def readiness(live: AppLive, database: AppDatabase) -> Readiness:
    database.schema.require_writable()
    return Readiness(model_version=live.snapshot.version)
