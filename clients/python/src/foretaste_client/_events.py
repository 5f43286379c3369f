"""Makes a batch of events safe to send twice."""

from uuid import uuid4

from .types import EventsRequest


def with_event_ids(body: EventsRequest) -> EventsRequest:
    """A copy in which the server can recognise every event, by its id or else by its timestamp."""
    events = [event.copy() for event in body["events"]]
    for event in events:
        if event.get("id") is None and event.get("timestamp") is None:
            event["id"] = uuid4().hex
    return {**body, "events": events}
