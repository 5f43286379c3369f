"""Requests that are answered together get what each would get alone."""

import asyncio

import httpx
from fastapi import Response

from app.recommendations import answering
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


def test_a_request_that_fails_or_is_cancelled_takes_no_other_with_it():
    def work(text):
        next_stage()
        return Response(text.upper())

    async def ask():
        replies = [answering.in_cohort(lambda text=text: work(text)) for text in ("a", None, None, "d")]
        replies[0].cancel()
        replies[1].cancel()
        return await asyncio.wait_for(asyncio.gather(*replies[2:], return_exceptions=True), 30)

    failed, last = asyncio.run(ask())
    assert (type(failed), last.body) == (AttributeError, b"D")
