"""Where a reply is computed. A hop to a thread costs more than a small answer does, so small ones skip it."""

import asyncio
from collections.abc import Callable

from fastapi import Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from app.core.http.json_route import JsonReply
from app.core.http.keys import VISITOR
from app.core.http.queues import Queues
from app.ratings.profiles import Wanted
from app.recommendations.reading import ProfileReader
from app.recommendations.schemas import ProfileRequest
from app.recommendations.service import build_profile
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

_INLINE_ENTRIES, _INLINE_STORED = 200, 1_500
_INLINE_CATALOG = 20_000
_INLINE_NEW_ITEMS = 2_000  # a filter may leave only these, which cost more to score

_NOTHING_STORED = Profile()


def is_short(snapshot: Snapshot, length: int) -> bool:
    catalog = snapshot.catalog
    is_small = len(catalog.records) <= _INLINE_CATALOG and len(catalog.new_rows) <= _INLINE_NEW_ITEMS
    return is_small and length <= _INLINE_ENTRIES


async def answer(
    reply: Callable[[Profile], object],
    body: ProfileRequest,
    request: Request,
    snapshot: Snapshot,
    user: str | None,
    excluding: frozenset[str] | None,
    *,
    quick: bool,
) -> Response:
    """Gives `reply` the profile of `body`, after what is stored of `user`."""
    state, stored = request.app.state, _NOTHING_STORED
    if user is not None:
        state.listed_users.add(user)
        reader: ProfileReader = state.profile_reader
        found = await reader.read(Wanted(user, excluding))
        if (
            found.user == user or VISITOR not in request.scope
        ):  # a merge may have come since the token's check
            stored = found.profile
    if not (quick and _entries(body) <= _INLINE_ENTRIES and stored.size <= _INLINE_STORED):
        queues: Queues = state.queues
        return await queues.compute(lambda: _json(reply(build_profile(snapshot, body, stored, excluding))))
    # Requests that arrive together take each step together, while its code is in the processor's cache.
    profile = build_profile(snapshot, body, stored, excluding)
    if user is None:  # the others were woken together
        await asyncio.sleep(0)
    replied = reply(profile)
    await asyncio.sleep(0)
    return _json(replied)


def _json(reply: object) -> Response:
    return JsonReply(to_json(reply))


def _entries(body: BaseModel) -> int:
    values = vars(body)
    return sum([len(values[name]) for name in body.model_fields_set if type(values[name]) is list])
