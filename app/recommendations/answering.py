"""Where a reply is computed. A hop to a thread costs more than a small answer does, so small ones skip it."""

import asyncio
from collections.abc import Callable

from fastapi import Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from app.core.http.keys import VISITOR
from app.core.http.queues import Queues
from app.events.merges import resolve_user
from app.ratings.service import stored_profile
from app.recommendations.schemas import ProfileRequest
from app.recommendations.service import build_profile
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

_INLINE_ENTRIES = 200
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
    queues: Queues = request.app.state.queues

    def of(stored: Profile) -> object:
        return reply(build_profile(snapshot, body, stored, excluding))

    def with_stored(user: str) -> Response:
        with request.app.state.database.read() as connection:
            # The merge may have come since the token was checked.
            is_stranger = VISITOR in request.scope and resolve_user(connection, user) != user
            stored = _NOTHING_STORED if is_stranger else stored_profile(connection, user, excluding)
        return _json(of(stored))

    if user is not None:
        request.app.state.listed_users.add(user)
        return await queues.with_database(lambda: with_stored(user))
    if not (quick and _entries(body) <= _INLINE_ENTRIES):
        return await queues.compute(lambda: _json(of(_NOTHING_STORED)))
    # Requests that arrive together take each step together, while its code is in the processor's cache.
    profile = build_profile(snapshot, body, _NOTHING_STORED, excluding)
    await asyncio.sleep(0)
    found = reply(profile)
    await asyncio.sleep(0)
    return _json(found)


def _json(reply: object) -> Response:
    return Response(to_json(reply), media_type="application/json")


def _entries(body: BaseModel) -> int:
    return sum([len(value) for value in vars(body).values() if type(value) is list])
