"""Routes of the catalogue."""

from fastapi import APIRouter

from app.catalog import service
from app.catalog.schemas import (
    Item,
    ItemChanges,
    ItemFields,
    ItemPatch,
    ItemsRequest,
    ItemWrite,
    PatchCounts,
    PatchRequest,
)
from app.core.access.roles import STAFF, Role, allow
from app.core.http.parameters import AppDatabase, AppWriter, PathId
from app.core.values import WriteCounts

router = APIRouter(prefix="/v1/items", tags=["Items"])


@router.post("", summary="Add or replace many items")
@allow(Role.SERVER)
def write_items(body: ItemsRequest, writer: AppWriter) -> WriteCounts:
    """Like a `PUT` of each item. All or nothing, and safe to repeat."""
    with writer.write() as connection:
        return service.write_items(connection, body.items)


@router.patch("", summary="Change parts of many items")
@allow(Role.SERVER)
def patch_items(body: PatchRequest, writer: AppWriter) -> PatchCounts:
    """Like a `PATCH` of each item that the catalogue has. All or nothing, and safe to repeat."""
    with writer.write() as connection:
        return service.patch_items(connection, body.items)


@router.put("/{id:id}", summary="Add or replace an item")
@allow(Role.SERVER)
def put_item(item: PathId, body: ItemFields, writer: AppWriter) -> Item:
    """A field that is left out is cleared. A deleted item comes back."""
    with writer.write() as connection:
        service.write_items(connection, [ItemWrite(item=item, **body.model_dump())])
        return service.read_item(connection, item)


@router.patch("/{id:id}", summary="Change parts of an item")
@allow(Role.SERVER)
def patch_item(item: PathId, body: ItemChanges, writer: AppWriter) -> Item:
    """Only the fields and attributes that are named change. Null removes one."""
    with writer.write() as connection:
        service.patch_items(connection, [ItemPatch(item=item, **body.model_dump(exclude_unset=True))])
        return service.read_item(connection, item)


@router.get("/{id:id}", summary="Read an item")
@allow(Role.SERVER, *STAFF)
def read_item(item: PathId, database: AppDatabase) -> Item:
    with database.read() as connection:
        return service.read_item(connection, item)


@router.delete("/{id:id}", status_code=204, summary="Delete an item")
@allow(Role.SERVER)
def delete_item(item: PathId, writer: AppWriter) -> None:
    """Its ratings stay, but it is in no list until it is written again."""
    with writer.write() as connection:
        service.delete_item(connection, item)
