"""64 clients that read and write without end, and their record of what they were told."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from threading import Event, Thread
from typing import Any

import uvloop
from harness import API_KEY
from planted import item_id

from drill.fleet import Server
from drill.sizes import Size
from drill.visits import EVENT_CHANGES, Visit

_STATEFUL_PAUSE = 0.4
_IDLE_SECONDS = 2  # a server closes an idle connection after 5 s, and a request sent just then is lost
# The second is above the longest that the documented queue and database limits add up to.
_STATELESS_SECONDS, _STATEFUL_SECONDS = 10, 60

CHANGES = ("updates", "deletions", "erasures")

_PROFILES = [
    {"ratings": [{"item": item_id(step * n), "rating": 1 + (n + step) % 5} for n in range(1, 6)]}
    for step in (1, 7, 20)
]
VISITED = [f"visited-{number}" for number in range(50)]
# Every item that the drill adds or sends events on is hidden, so these depend on the version alone.
PROBES: list[tuple[str, dict[str, Any]]] = [
    *(("/v1/predictions", each | {"items": [item_id(n) for n in (0, 33, 140)]}) for each in _PROFILES),
    *(("/v1/recommendations", each | {"n": 3}) for each in _PROFILES),
    *(("/v1/questions", each) for each in _PROFILES),
    ("/v1/similar-items", {"item": item_id(3), "n": 3}),
]


@dataclass
class Record:
    """`outcomes` counts, for each phase: stateless, read, written, refused (503) and cut (by a kill)."""

    phase: str = "start"
    outcomes: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    errors: Counter[str] = field(default_factory=Counter)
    longest_write: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # by phase
    replies: Counter[tuple[int, bytes]] = field(default_factory=Counter)  # by probe and body
    ratings: dict[str, dict[str, int]] = field(default_factory=dict)
    unconfirmed_ratings: dict[str, dict[str, int]] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)  # by user, which of `CHANGES` was acknowledged
    unconfirmed_changes: dict[str, list[dict[str, int]]] = field(default_factory=dict)  # before and after
    items: dict[str, str] = field(default_factory=dict)
    answers: dict[str, dict[str, int]] = field(default_factory=dict)  # by questionnaire
    visits: list[Visit] = field(default_factory=list)

    def total(self, *outcomes: str) -> int:
        return sum(counts[each] for counts in list(self.outcomes.values()) for each in outcomes)

    def answered(self) -> int:
        return self.total("stateless", "read", "written", "refused")


class _Connection:
    """Bare HTTP with keep-alive. A full client would take more of the cores than the servers do."""

    def __init__(self, server: Server, record: Record) -> None:
        self._server, self._record = server, record
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._kills, self._used_at = server.kills, 0.0

    async def send(self, kind: str, method: str, path: str, body: object = None) -> bytes | None:
        """The body of a successful reply. Anything else is counted."""
        record, server = self._record, self._server
        if self._kills != server.kills:
            self.close()
        self._kills, was_up = server.kills, server.is_up
        phase, began = record.phase, time.monotonic()
        try:
            async with asyncio.timeout(_STATELESS_SECONDS if kind == "stateless" else _STATEFUL_SECONDS):
                status, reply = await self._exchange(method, path, body)
        except (OSError, EOFError) as error:
            self.close()
            if was_up and self._kills == server.kills:
                record.errors[f"{record.phase}: no reply ({kind}, {type(error).__name__})"] += 1
            else:
                record.outcomes[record.phase]["cut"] += 1
            return None
        if kind == "written":
            record.longest_write[phase] = max(record.longest_write[phase], time.monotonic() - began)
        if status < 300:
            record.outcomes[record.phase][kind] += 1
            return reply
        if status == 503 and kind != "stateless":
            record.outcomes[record.phase]["refused"] += 1
        else:
            record.errors[f"{record.phase}: {status} ({kind}) {reply[:200]!r}"] += 1
        return None

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None

    async def _exchange(self, method: str, path: str, body: object) -> tuple[int, bytes]:
        if time.monotonic() - self._used_at > _IDLE_SECONDS:
            self.close()
        self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._server.port)
        reader, writer = self._streams
        text = "" if body is None else json.dumps(body)
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {API_KEY}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        status = int(head.split()[1])
        length = 0 if status == 204 else int(head.partition(b"content-length:")[2].split()[0])
        reply = await reader.readexactly(length)
        self._used_at = time.monotonic()
        if b"connection: close" in head:
            self.close()
        return status, reply


class _Client:
    def __init__(self, number: int, servers: Sequence[Server], record: Record, size: Size) -> None:
        self._record, self._size, self._random = record, size, random.Random(number)
        self._names = (f"c{number}-{n}" for n in count())
        self._connections = [_Connection(server, record) for server in servers]
        self._turn = number
        self._changes = islice(cycle((*CHANGES, None)), number, None)
        self._event_changes = islice(cycle((*EVENT_CHANGES, None)), number, None)

    async def repeat(self, action: Callable[["_Client"], Awaitable[None]], stop: Event) -> None:
        await asyncio.sleep(self._random.random() * _STATEFUL_PAUSE)
        try:
            while not stop.is_set():
                await action(self)
        except Exception as error:
            self._record.errors[f"{self._record.phase}: a client ended with {error!r}"] += 1
        for connection in self._connections:
            connection.close()

    async def infer(self) -> None:
        probe = self._random.randrange(len(PROBES))
        if reply := await self._send("stateless", "POST", *PROBES[probe]):
            self._record.replies[probe, reply] += 1

    async def rate(self) -> None:
        """Each round has a new user and one change at most, so no later write can hide that one's loss."""
        user = next(self._names)
        given = {
            item_id(item): self._random.randint(1, 5)
            for item in self._random.sample(range(self._size.items), 3)
        }
        rows = [{"user": user, "item": item, "rating": rating} for item, rating in given.items()]
        if not await self._send("written", "POST", "/v1/ratings", {"ratings": rows}):
            self._record.unconfirmed_ratings[user] = given
            return
        self._record.ratings[user] = given
        reply = await self._send("read", "GET", f"/v1/users/{user}")
        if reply and {row["item"]: row["rating"] for row in json.loads(reply)["ratings"]} != given:
            self._record.errors[f"{self._record.phase}: a read missed an acknowledged write"] += 1
        await self._send("read", "POST", "/v1/recommendations", {"user": user})
        if change := next(self._changes):
            await self._change(change, user, given)

    async def _change(self, change: str, user: str, before: dict[str, int]) -> None:
        item = min(before)
        rating = before[item] % 5 + 1 if change == "updates" else None
        if change == "erasures":
            after = {}
            reply = await self._send("written", "DELETE", f"/v1/users/{user}")
        else:
            after = {each: value for each, value in (before | {item: rating}).items() if value is not None}
            row = {"user": user, "item": item, "rating": rating}
            reply = await self._send("written", "POST", "/v1/ratings", {"ratings": [row]})
        if reply is None:
            del self._record.ratings[user]
            self._record.unconfirmed_changes[user] = [before, after]
        else:
            self._record.ratings[user] = after
            self._record.changes[user] = change

    async def visit(self) -> None:
        name, change = next(self._names), next(self._event_changes)
        visit = Visit(f"session-{name}", f"account-{name}")
        self._record.visits.append(visit)
        items = self._random.sample(VISITED, 5)
        for step in visit.steps(items, change):
            if await self._send("written", step.method, step.path, step.body) is None:
                visit.allowed.append(step.after)
                return
            visit.allowed, visit.change = [step.after], step.change or visit.change
        await self._send("read", "POST", "/v1/recommendations", {"user": visit.account})
        await self._send("read", "POST", "/v1/trending", {})

    async def add_item(self) -> None:
        item = next(self._names)
        if await self._send("written", "PUT", f"/v1/items/{item}", {"title": item.upper(), "hidden": True}):
            self._record.items[item] = item.upper()

    async def answer(self) -> None:
        if not (reply := await self._send("written", "POST", "/v1/questionnaires", {"max_questions": 5})):
            return
        questionnaire = json.loads(reply)["id"]
        given = self._record.answers[questionnaire] = {}
        while reply and (questions := json.loads(reply)["questions"]):
            item, rating = questions[0]["item"], self._random.randint(1, 5)
            body = {"answers": [{"item": item, "rating": rating}]}
            if reply := await self._send(
                "written", "POST", f"/v1/questionnaires/{questionnaire}/answers", body
            ):
                given[item] = rating

    async def _send(self, kind: str, method: str, path: str, body: object = None) -> bytes | None:
        """To each server in turn, dead or alive."""
        await asyncio.sleep(self._size.stateless_pause if kind == "stateless" else _STATEFUL_PAUSE)
        self._turn += 1
        return await self._connections[self._turn % len(self._connections)].send(kind, method, path, body)


# Stateless clients do nothing else, so they go on asking while the others wait for the database.
_ROLES = [_Client.infer] * 32 + [_Client.rate] * 14 + [_Client.visit] * 10
_ROLES += [_Client.answer] * 6 + [_Client.add_item] * 2
# All of those keep two cores busy by themselves, so they cannot tell what else a write has waited for.
_LIGHT_ROLES = [_Client.infer] * 4 + [_Client.rate] * 3 + [_Client.visit] * 2 + [_Client.answer] * 2
_LIGHT_ROLES += [_Client.add_item]


@contextmanager
def under_load(
    servers: Sequence[Server], record: Record, size: Size, *, is_light: bool = False
) -> Iterator[None]:
    stop = Event()
    roles = enumerate(_LIGHT_ROLES, start=len(_ROLES)) if is_light else enumerate(_ROLES)

    async def run() -> None:
        await asyncio.gather(*(_Client(n, servers, record, size).repeat(role, stop) for n, role in roles))

    thread = Thread(target=lambda: uvloop.run(run()), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
    thread.join()
