"""Where a reply is computed. A hop to a thread costs more than a small answer does, so small ones skip it."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from fastapi import Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from app.core.access.tokens import VISITOR
from app.core.http.grouping import GroupReader
from app.core.http.json_route import JsonReply
from app.core.http.queues import Queues
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles
from app.recommendations.schemas import ProfileRequest
from app.recommendations.service import build_profile
from app.serving.snapshot import Snapshot
from models.compute.cohort import Job, next_stage, run_cohort
from models.data.profile import Profile

_INLINE_ENTRIES, _INLINE_STORED = 200, 1_500
_INLINE_CATALOG = 20_000
_INLINE_NEW_ITEMS = 2_000  # a filter may leave only these, which cost more to score
_MOST_IN_COHORT = 16

_NOTHING_STORED = Profile()


class _Cohort(NamedTuple):
    jobs: list[Job]
    has_run: asyncio.Event


_newest: WeakKeyDictionary[asyncio.AbstractEventLoop, _Cohort] = WeakKeyDictionary()  # yet to run


def is_short(snapshot: Snapshot, length: int) -> bool:
    catalog = snapshot.catalog
    is_small = len(catalog.records) <= _INLINE_CATALOG and len(catalog.new_rows) <= _INLINE_NEW_ITEMS
    return is_small and length <= _INLINE_ENTRIES


async def answer(
    reply: Callable[[Profile], object],
    body: ProfileRequest,
    request: Request,
    snapshot: Snapshot,
    wanted: Wanted,
    *,
    quick: bool,
    found: Stored | None = None,
) -> Response:
    """Gives `reply` the profile of `body`, after what is stored of the wanted user, if one is named.

    `found` is that, if it has been read already.
    """
    state, stored = request.app.state, _NOTHING_STORED
    if user := wanted.user:
        state.listed_users.add(user)
        reader: ProfileReader = state.profile_reader
        found = found or await reader.read(wanted)
        # A merge may have come since the token's check.
        if found.user == user or VISITOR not in request.scope:
            stored = found.profile

    def work() -> Response:
        profile = build_profile(snapshot, body, stored, wanted.excluding, is_visitor=VISITOR in request.scope)
        next_stage()
        replied = reply(profile)
        next_stage()
        return JsonReply(to_json(replied))

    if not (quick and _entries(body) <= _INLINE_ENTRIES and stored.size <= _INLINE_STORED):
        queues: Queues = state.queues
        return await queues.compute(work)
    return await in_cohort(work)


async def in_cohort(work: Callable[[], Response]) -> Response:
    """Runs it on the event loop, stage by stage with the others that are due in this round."""
    loop, context = asyncio.get_running_loop(), copy_context()
    # Not a future, which with an error's traceback would form a cycle, and keep a replaced version alive.
    outcome: list[Any] = []

    def job() -> None:
        try:
            outcome.append(context.run(work))
        except BaseException as error:  # it is raised again in the request's own task
            outcome.append(error)

    cohort = _newest.get(loop)
    if cohort is None or len(cohort.jobs) == _MOST_IN_COHORT:
        cohort = _newest[loop] = _Cohort([], asyncio.Event())
        loop.call_soon(_run, cohort)
    cohort.jobs.append(job)
    await cohort.has_run.wait()
    if isinstance(outcome[0], Response):
        return outcome[0]
    raise outcome.pop()


def _run(cohort: _Cohort) -> None:
    _newest.pop(asyncio.get_running_loop(), None)
    run_cohort(cohort.jobs)
    cohort.has_run.set()


def _entries(body: BaseModel) -> int:
    values = vars(body)
    return sum([len(values[name]) for name in body.model_fields_set if type(values[name]) is list])


class ProfileReader(GroupReader[Wanted, Stored]):
    """Reads stored users. Requests that arrive together share one statement."""

    async def _find(self, asked: Sequence[Wanted], *, alone: bool) -> Sequence[Stored | None]:
        if alone:
            return await self._with_connection(stored_profiles, asked)
        # Parsed here, so that the profiles are in this core's cache.
        return short_profiles(await self._with_connection(read_users, asked), asked)
