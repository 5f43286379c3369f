"""Requests that are answered together get what each would get alone."""

import asyncio
import gc
import weakref
from contextlib import suppress
from functools import partial

import httpx
import pytest
from fastapi import Response

from app.recommendations import answering
from app.recommendations.answering import in_cohort
from models.compute.cohort import next_stage, run_cohort
from tests.app.support import API_KEY, ITEMS, bearer, invented_ratings


def test_a_cohort_changes_no_reply(client, admin, trained, monkeypatch):
    admin.put("/v1/admin/placements/home", json={"n": 4, "variety": 0.5}).raise_for_status()
    requests = [("recommendations", {"ratings": [{"item": "i0", "rating": 77}]})]
    for user, item in zip(sorted({user for user, _, _ in invented_ratings()}), ITEMS[:8], strict=False):
        ratings = [{"item": item, "rating": 5}]
        requests += [
            ("recommendations", {"user": user}),
            ("placements/home", {"user": user}),
            ("recommendations", {"ratings": ratings, "exclude": ["i1"], "offset": 2}),
            ("similar-items", {"item": item}),
            ("questions", {"ratings": ratings, "n": 3}),
            ("predictions", {"ratings": ratings, "items": ITEMS}),
        ]

    def told(reply):
        return reply.status_code, reply.json() | {"recommendation": None}

    async def together():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(
            transport=transport, base_url="http://127.0.0.1/v1", headers=bearer(API_KEY)
        ) as api:
            return await asyncio.gather(*(api.post(path, json=body) for path, body in requests))

    alone, sizes = [told(client.post(f"/v1/{path}", json=body)) for path, body in requests], []
    monkeypatch.setattr(answering, "run_cohort", lambda jobs: (sizes.append(len(jobs)), run_cohort(jobs)))
    assert list(map(told, client.portal.call(together))) == alone
    assert [status for status, _ in alone] == [422] + [200] * 48
    assert (max(sizes), sum(sizes)) == (16, 49)


def work(outcome):
    next_stage()
    if isinstance(outcome, str):
        return Response(outcome)
    raise outcome()


class Panic(BaseException):
    pass


@pytest.mark.parametrize(
    ("error", "seen"), [(KeyError, KeyError), (StopIteration, RuntimeError), (Panic, Panic)]
)
def test_a_request_that_fails_or_is_cancelled_takes_no_other_with_it(error, seen):
    async def ask():
        tasks = [asyncio.create_task(in_cohort(partial(work, each))) for each in ("a", error, error, "d")]
        await asyncio.sleep(0)
        tasks[0].cancel()
        tasks[1].cancel()
        async with asyncio.timeout(30):
            found = await asyncio.gather(*tasks[2:], return_exceptions=True)
            return *found, await in_cohort(partial(work, "later"))

    failed, last, later = asyncio.run(ask())
    assert (type(failed), last.body, later.body) == (seen, b"d", b"later")


def test_a_refused_request_holds_on_to_nothing():
    """Or a version that it used would outlive a swap until the next collection of garbage."""

    async def ask():
        held = weakref.ref(refused := partial(work, KeyError))
        with suppress(KeyError):
            await in_cohort(refused)
        del refused
        await asyncio.sleep(0)
        return held()

    gc.disable()
    try:
        assert asyncio.run(ask()) is None
    finally:
        gc.enable()
