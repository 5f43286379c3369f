"""The routes that write and read events. They queue for the database by themselves."""

from typing import Annotated, NoReturn

from fastapi import APIRouter, Query, Request, Response
from pydantic_core import to_json

from app.core.access.roles import Role, allow
from app.core.access.tokens import VISITOR, Visitor
from app.core.errors import BadField
from app.core.http.json_route import JsonReply, JsonRoute
from app.core.http.queues import Queues
from app.core.values import to_microseconds
from app.events.appending import Row
from app.events.group_commit import GroupCommit
from app.events.schemas import EventCounts, EventPage, EventsQuery, EventsRequest
from app.events.timeline import read_page
from app.events.visitors import visitor_rows

PATH = "/v1/events"

router = APIRouter(tags=["Events"], route_class=JsonRoute)


@router.post(PATH, response_model=EventCounts, summary="Add events")
@allow(Role.SERVER, Role.VISITOR)
async def write_events(body: EventsRequest, request: Request) -> Response:
    """All or nothing. An item that the catalogue lacks is added to it.

    An event with an `id` or a `timestamp` is safe to repeat.
    """
    visitor: Visitor | None = request.scope.get(VISITOR)
    own_user = visitor.user if visitor else None
    rows: list[Row] = [
        (
            event.user or own_user or _no_user(place),
            event.item,
            event.type,
            None if event.timestamp is None else to_microseconds(event.timestamp),
            event.value,
            event.id,
            event.recommendation,
            event.order,
        )
        for place, event in enumerate(body.events)
    ]
    if visitor:

        def checked(given: list[Row] = rows) -> list[Row]:
            with request.app.state.database.read() as connection:
                return visitor_rows(connection, visitor.user, given)

        rows = await request.app.state.queues.with_database(checked)
    log: GroupCommit = request.app.state.event_log
    counts = await log.write(rows, visitor.token_hash if visitor else None)
    return JsonReply(to_json({"added": counts.added, "unchanged": counts.unchanged}))


@router.get(PATH, summary="List a user's events")
@allow(Role.SERVER)
async def list_events(query: Annotated[EventsQuery, Query()], request: Request) -> EventPage:
    """Oldest first. An unknown user has none."""

    def read() -> EventPage:
        with request.app.state.database.read() as connection:
            return read_page(connection, query)

    queues: Queues = request.app.state.queues
    return await queues.with_database(read)


def _no_user(place: int) -> NoReturn:
    raise BadField(f"events[{place}].user", "Field required")
