"""Visitors whose browsers send all that a token allows, in bursts."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
from planted import item_id

from app.events.tokens import DAILY_EVENTS
from app.events.visitors import MAX_EVENTS
from app.placements.service import MAX_VISITOR_N
from app.questionnaires.schemas import MAX_ANSWERS, MAX_VISITOR_CHANGES
from drill.fleet import Fleet
from drill.sizes import Size
from drill.waiting import Failed, wait_for

_PATH = "/v1/placements/shelf"
_AT_ONCE = 20
_HUGE_FILTER = {"$any": [{"categories": {"in": [f"{n:07}" for n in range(1_000)]}}] * 44}  # 440 KB

_Burst = Callable[[str, Sequence[object]], list[httpx.Response]]


def flood(fleet: Fleet, size: Size) -> None:
    """Each spends its day's budget. Once all is summed, each signs in, and is erased."""
    fleet.admin("PUT", "event-types/click", json={"meaning": "ignored"})  # so that no stateless reply moves
    fleet.admin("PUT", "placements/shelf", json={"public": True})
    wait_for("the placement", lambda: all(each.api.post(_PATH, json={}).is_success for each in fleet.servers))
    with ThreadPoolExecutor(size.visitors + 1) as pool:
        answering = pool.submit(_change_answers, fleet, size)
        earned = sum(pool.map(lambda number: _spend_budget(fleet, number), range(size.visitors)))
        answering.result()

    def summed() -> Any:
        report = fleet.admin("GET", "placements/shelf/report")
        return report["up_to_date"] and report["variants"][0]["events"]["click"]

    if (counted := wait_for("the clicks to be summed", summed)["count"]) != earned:
        raise Failed(f"The report has {counted:,} clicks, and not {earned:,}.")
    for number in range(size.visitors):
        merge = {"from": f"visitor-{number}", "into": f"member-{number}"}
        fleet.call("POST", "/v1/user-merges", json=merge).raise_for_status()
        fleet.call("DELETE", f"/v1/users/member-{number}").raise_for_status()


def _browser(fleet: Fleet, token: str) -> _Burst:
    """Gives what sends many bodies at once, to all servers. What its own turns refuse, it sends again."""

    def post(number: int, path: str, body: object) -> httpx.Response:
        api, headers = fleet.servers[number % len(fleet.servers)].api, {"Authorization": f"Bearer {token}"}

        def answered() -> httpx.Response | None:
            reply = api.post(path, json=body, headers=headers)
            return None if reply.status_code == 503 and reply.json()["code"] == "overloaded" else reply

        return wait_for("a visitor's turn", answered)

    def burst(path: str, bodies: Sequence[object]) -> list[httpx.Response]:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(post, range(len(bodies)), [path] * len(bodies), bodies))

    return burst


def _change_answers(fleet: Fleet, size: Size) -> None:
    """A linked questionnaire's token writes ratings, under the lock that all other ratings need."""
    started = fleet.call("POST", "/v1/questionnaires", json={"user": "answerer"}).raise_for_status().json()
    burst, path = _browser(fleet, started["token"]), f"/v1/questionnaires/{started['id']}/answers"
    rated = [item_id(n) for n in range(min(size.items, MAX_ANSWERS))]
    parts = [rated[at : at + MAX_VISITOR_CHANGES] for at in range(0, len(rated), MAX_VISITOR_CHANGES)]
    bodies = [
        {"answers": [{"item": each, "rating": 1 + turn % 5} for each in part]}
        for turn in range(2 if size.is_quick else 5)
        for part in parts
    ]
    for reply in burst(path, bodies):
        reply.raise_for_status()
    fleet.call("DELETE", "/v1/users/answerer").raise_for_status()


def _spend_budget(fleet: Fleet, number: int) -> int:
    """Returns how many of the clicks must count."""
    made = fleet.call("POST", "/v1/visitor-tokens", json={"user": f"visitor-{number}"}).raise_for_status()
    burst = _browser(fleet, made.json()["token"])
    if {each.status_code for each in burst(_PATH, [{"where": _HUGE_FILTER}] * _AT_ONCE)} != {413}:
        raise Failed("A visitor's huge filter was not refused.")
    lists = [each.raise_for_status().json() for each in burst(_PATH, [{"n": MAX_VISITOR_N}] * 2 * _AT_ONCE)]
    items, named = [each["item"] for each in lists[0]["items"]], lists[0]["recommendation"]
    began, earned, accepted = datetime.now(UTC), 0, 0
    # Each is older than those before it, so it has to look for the events that follow it. A tenth is made up.
    clicks = [
        {
            "item": items[n % len(items) if number % 2 else 0],
            "type": "click",
            "timestamp": (began - timedelta(seconds=n)).isoformat(),
            "recommendation": named if n % 10 else f"{named[:12]}{n:020x}",
        }
        for n in range(DAILY_EVENTS + MAX_EVENTS)
    ]
    bodies = [{"events": clicks[at : at + MAX_EVENTS]} for at in range(0, len(clicks), MAX_EVENTS)]
    for body, reply in zip(bodies, burst("/v1/events", bodies), strict=True):
        if reply.status_code != 429:
            accepted += reply.raise_for_status().json()["added"]
            earned += sum(each["recommendation"] == named for each in body["events"])
    if accepted != DAILY_EVENTS and datetime.now(UTC).date() == began.date():  # midnight brings a new budget
        raise Failed(f"A visitor's token stored {accepted:,} events.")
    return earned
