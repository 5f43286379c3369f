"""Keys, and the log of changes."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, Field

from app.admin.changes import ChangePage, ChangeSearch, Reversal, placement_before, read_changes
from app.admin.routes.placements import put_placement
from app.core.access import keys
from app.core.access.keyring import caller_of
from app.core.access.keys import Key, KeyRequest, NewKey
from app.core.access.roles import STAFF, KeyRole, Role, allow
from app.core.http.parameters import AppDatabase, IsOwner
from app.placements.schemas import Placement

router = APIRouter(prefix="/v1/admin", tags=["Team"])


class KeyHolder(BaseModel):
    name: str = Field(description="Of the key, or of the setting that holds it.")
    role: KeyRole
    id: str | None = Field(description="Null for a key in a setting.")


class Keys(BaseModel):
    keys: list[Key] = Field(description="Oldest first.")
    environment: list[str] = Field(description="The settings of this server that hold further keys.")


@router.get("/me", summary="See whose key this is")
@allow(*STAFF)
async def read_key_holder(request: Request) -> KeyHolder:
    caller = caller_of(request.scope)
    return KeyHolder(name=caller.author.who, role=caller.role.value, id=caller.author.key_id)


@router.post("/keys", status_code=201, summary="Make a key")
@allow(Role.OWNER)
def add_key(body: KeyRequest, database: AppDatabase) -> NewKey:
    """It works at once. Only its digest is stored."""
    with database.write() as connection:
        return keys.add_key(connection, body)


@router.get("/keys", summary="List the keys")
@allow(Role.OWNER)
def list_keys(request: Request, database: AppDatabase) -> Keys:
    request.app.state.keyring.store_uses()
    with database.read() as connection:
        stored = keys.list_keys(connection)
    return Keys(keys=stored, environment=request.app.state.keyring.settings_with_keys)


@router.delete("/keys/{id}", status_code=204, summary="Remove a key")
@allow(Role.OWNER)
def remove_key(
    key_id: Annotated[str, Path(alias="id", examples=["3f9a1c0b7d2e"])],
    request: Request,
    database: AppDatabase,
) -> None:
    """It stops working in every process within two seconds. Tokens that it made stay valid."""
    with database.write() as connection:
        keys.remove_key(connection, key_id)
    request.app.state.keyring.refresh()


@router.get("/changes", summary="See who changed what")
@allow(*STAFF)
def list_changes(
    search: Annotated[ChangeSearch, Query()], database: AppDatabase, is_owner: IsOwner
) -> ChangePage:
    """Only an owner sees the changes to keys and feeds."""
    with database.read() as connection:
        return read_changes(connection, search, is_owner=is_owner)


@router.post("/changes/{id}/revert", response_model_exclude_unset=True, summary="Put a placement back")
@allow(Role.MARKETER)
def revert_change(
    change: Annotated[int, Path(alias="id", ge=1, le=2**31 - 1, examples=[1])],
    request: Request,
    database: AppDatabase,
    body: Reversal | None = None,
) -> Placement:
    """As it was before this change. That is a change like any other, so it can start a new comparison.

    A deleted placement comes back without its reports.
    """
    with database.read() as connection:
        name, placement = placement_before(connection, change, body.revision if body else None)
    return put_placement(name, placement, request, database)
