"""What a shop's own server would do with its key. The demo's page calls this, so no browser holds one."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Query

from app.catalog.service import read_item
from app.core.access.roles import Role, allow
from app.core.http.parameters import AppDatabase, AppWriter, PathId
from app.core.values import Id
from app.events.tokens import add_token
from app.questionnaires import service, store

_TOKEN_DAYS = 30

router = APIRouter(prefix="/v1/demo", include_in_schema=False)


@router.post("/visits", status_code=201)
@allow(Role.KEYLESS)
def start_visit(
    database: AppDatabase, writer: AppWriter, questionnaire: Annotated[Id | None, Query()] = None
) -> dict[str, str]:
    """A token for a new visitor, who takes over the questionnaire's answers. The caller names no user."""
    user = f"visitor-{questionnaire or secrets.token_hex(16)}"
    if questionnaire:
        with store.changing(database, questionnaire, is_linking=True) as (connection, found):
            service.link(connection, found, user)
    with writer.write() as connection:
        return {"token": add_token(connection, user, _TOKEN_DAYS)[0]}


@router.get("/films/{id:id}")
@allow(Role.KEYLESS)
def read_film(item: PathId, database: AppDatabase) -> dict[str, object]:
    with database.read() as connection:
        return read_item(connection, item).model_dump(
            include={"item", "title", "subtitle", "categories", "series"}
        )
