"""The webhook for Segment and RudderStack. It queues for the database by itself."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from app.core.access.roles import Role, allow
from app.core.database import Writer
from app.core.errors import BadField, Conflict
from app.core.http.queues import Queues
from app.core.monitoring.counters import MESSAGES
from app.core.values import MAX_LIST_LENGTH, Entries
from app.events.merges import merged_among
from app.sources.segment import Message, Work, read_messages, refunded, usable_events
from app.traits.service import offer_traits
from app.users.merging import merge_in_parts
from app.users.service import erase_in_parts

PATH = "/v1/sources/segment"
_EXAMPLE: dict[str, Any] = {
    "type": "track",
    "event": "Product Viewed",
    "userId": "u17",
    "messageId": "m1",
    "properties": {"product_id": "318"},
}

router = APIRouter(tags=["Events"])


class SegmentMessage(BaseModel):
    """As in Segment's spec: `type`, `userId`, `anonymousId`, `messageId`, `event`, `properties` and more."""

    model_config = ConfigDict(extra="allow", json_schema_extra={"examples": [_EXAMPLE]})


class SegmentCounts(BaseModel):
    added: int = Field(description="Events.")
    unchanged: int = Field(description="Events that were stored already, as when a message is sent again.")
    merged: int = Field(description="Messages whose two ids are now one user.")
    erased: int
    ignored: int = Field(description="Messages that Foretaste has no use for.")
    invalid: int = Field(description="Messages that could not be read. The others are stored all the same.")
    problems: list[str] = Field(description="What is wrong with the first few of those.")


@router.post(PATH, summary="Take Segment's or RudderStack's messages")
@allow(Role.SERVER)
async def write_segment_messages(
    body: SegmentMessage | Entries[SegmentMessage], request: Request
) -> SegmentCounts:
    """One message, a list of them, or an object with a `batch`. Safe to repeat.

    `track` gives events and `identify` traits. That and `alias` merge users, and `delete` erases one.
    """
    given = [dict(each) for each in (body if isinstance(body, list) else [body])]
    messages = given if isinstance(body, list) else given[0].get("batch", given)
    if not isinstance(messages, list) or not all(isinstance(each, dict) for each in messages):
        raise BadField("batch", "it is a list of messages")
    state = request.app.state
    queues: Queues = state.queues
    work = await queues.with_database(lambda: _read(messages))
    events = await queues.with_database(lambda: usable_events(state.database, work))
    counts = await state.event_log.write([each for each in events if each.item])
    if work.traits:  # before the merges, after which a guest's id could only add to the account's
        await queues.with_database(lambda: offer_traits(state.database, work.traits))
    if work.merges:
        await queues.with_database(lambda: _merge(state.writer, state.recorder.flush, work))
    if refunds := [each for each in events if not each.item]:
        counts += await state.event_log.write(
            await queues.with_database(lambda: refunded(state.database, refunds, work))
        )
    for user in work.erasures:
        await queues.with_database(partial(erase_in_parts, state.writer, user))
    work.outcomes["erased"] += len(work.erasures)
    for outcome, count in (+work.outcomes).items():
        state.monitor.counters.add((MESSAGES, outcome, 0), 0, count)
    if messages and work.outcomes["invalid"] == len(messages):
        raise BadField("body", work.problems[0])
    told = {name: work.outcomes[name] for name in ("merged", "erased", "ignored", "invalid")}
    return SegmentCounts(added=counts.added, unchanged=counts.unchanged, problems=work.problems[:5], **told)


def _read(messages: list[Message]) -> Work:
    work = read_messages(messages)
    if sum(map(len, work.tracks)) > 5 * MAX_LIST_LENGTH or len(messages) > MAX_LIST_LENGTH:
        raise BadField(
            "body", f"it has at most {MAX_LIST_LENGTH:,} messages, with five times as many products"
        )
    return work


def _merge(writer: Writer, flush_lists: Callable[[], object], work: Work) -> None:
    """A site identifies its user on every page, so most of these have nothing to do, and take no lock."""
    with writer.database.read() as connection:
        merged = merged_among(connection, (user for pair in work.merges for user in pair))
    for source, target in work.merges:
        outcome = "ignored"  # as where two people share a computer, whose accounts must stay apart
        with suppress(Conflict):
            if source not in merged and merged.get(target) != source:
                flush_lists()  # one that was just served may be the first, and decide the variant
                merged[source] = merge_in_parts(writer, source, target).user
            if merged.get(source, source) == merged.get(target, target):
                outcome = "merged"
        work.outcomes[outcome] += 1
