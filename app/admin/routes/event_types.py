"""Listing the types of events, and saying what one means."""

from typing import Annotated

from fastapi import APIRouter, Path

from app.core.access.roles import STAFF, Role, allow
from app.core.http.parameters import AppDatabase, AppWriter
from app.events.known_types import usual_role
from app.events.schemas import EventType, EventTypeRequest, EventTypes, TypeName
from app.events.types import define_type, list_types

router = APIRouter(prefix="/v1/admin", tags=["Events"])

_PathType = Annotated[TypeName, Path(alias="type", description="Percent-encoded.", examples=["return"])]


@router.get("/event-types", summary="List the types of events")
@allow(*STAFF)
def list_event_types(database: AppDatabase) -> EventTypes:
    with database.read() as connection:
        return EventTypes(event_types=[EventType(**vars(each)) for each in list_types(connection)])


@router.put("/event-types/{type:id}", summary="Say what a type of event means")
@allow(Role.OWNER)
def put_event_type(name: _PathType, body: EventTypeRequest, writer: AppWriter) -> EventType:
    """Replaces all its fields, for stored events too. The type need not have any yet."""
    role = body.role if "role" in body.model_fields_set else usual_role(name)
    with writer.write() as connection:
        return EventType(**vars(define_type(connection, name, body.meaning, public=body.public, role=role)))
