"""The route of the checks."""

from fastapi import APIRouter

from app.checks.schemas import Checks
from app.checks.service import run_checks
from app.core.access.roles import STAFF, allow
from app.core.http.parameters import AppDatabase

router = APIRouter(prefix="/v1/admin")


@router.get("/checks", tags=["Overview"], summary="Find what is wrong")
@allow(*STAFF)
def list_checks(database: AppDatabase) -> Checks:
    """Looks at the data, the model, placements, feeds and workers. A large store takes a second or two."""
    with database.read() as connection:
        return run_checks(connection)
