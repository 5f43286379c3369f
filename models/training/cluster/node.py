"""One Dask worker's side of a training: it holds ranges of users, and talks to the other workers directly.

Dask's tasks go through its scheduler, which would copy the items' table for every worker in every sweep. So
a call travels down a binary tree of workers over Dask's own connections, and sums are added on the way up.
"""

import asyncio
import pickle
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from distributed import get_worker
from distributed.protocol import to_serialize

from models.compute.lanes import aligned_zeros
from models.compute.shards import LocalShards, Result, added_up

Frames: TypeAlias = list[bytes | memoryview]
OPERATION = "foretaste"

Action = Literal["load", "map", "split", "total", "repeat", "collect", "copy", "settle"]
Reply = dict[str, Any]
Send = Callable[[str, dict[str, Any]], Awaitable[Reply | None]]  # a message to an address

_nodes: WeakValueDictionary[str, "Node"] = WeakValueDictionary()


def packed(value: object) -> Frames:
    """The frames share the arrays' memory."""
    buffers: list[pickle.PickleBuffer] = []
    return [
        pickle.dumps(value, protocol=5, buffer_callback=buffers.append),
        *(each.raw() for each in buffers),
    ]


def unpacked(frames: Frames) -> Any:
    """Its arrays are copies, which start on a cache line."""
    return pickle.loads(frames[0], buffers=map(_aligned, frames[1:]))


def for_sending(frames: Frames) -> list[Any]:
    return [to_serialize(memoryview(each)) if len(each) else b"" for each in frames]


def _aligned(frame: bytes | memoryview) -> Any:
    copy = aligned_zeros((len(frame),), np.uint8)
    copy[:] = np.frombuffer(frame, np.uint8)
    return copy


class WorkerLost(Exception):
    """A worker died, restarted or cannot be reached."""


class Stop(NamedTuple):
    """A node, and some consecutive ranges that it holds."""

    address: str
    node: str
    ranges: tuple[int, ...] = ()


class Command(NamedTuple):
    """What a node is to do with a call. Shards are named by numbers."""

    action: Action
    source: int = 0
    target: int = 0
    generation: int = 0  # it rises with each loss, and a command from an earlier one is refused
    dropped: tuple[int, ...] = ()  # shards that are needed no longer
    holders: tuple[Stop, ...] = ()  # from whom to collect


async def ask(send: Send, stops: Sequence[Stop], command: Command, call: Frames) -> Frames:
    """The first stop passes the call on to the others. The reply lists their total, if there is one."""
    message = {"plan": for_sending(packed((stops, command))), "call": for_sending(call)}
    try:
        reply = await send(stops[0].address, message)
    except OSError as error:
        raise WorkerLost from error
    if reply is None:  # a new process at the same address has no handler
        raise WorkerLost
    if "error" in reply:
        raise unpacked(reply["error"])
    return list(reply["result"])


class Node:
    """It is the result of a Dask task, so Dask frees it when the training process goes away."""

    def __init__(self, prepare: Callable[[], object]) -> None:
        prepare()
        self.name = uuid.uuid4().hex  # a restarted worker may have the same address, and run this task again
        self._worker, self._generation = get_worker(), 0
        self._held: dict[tuple[int, int], LocalShards[Any]] = {}  # by shards and range
        self._working: set[asyncio.Future[Any]] = set()
        self._worker.handlers[OPERATION], _nodes[self.name] = _handle, self

    def __reduce__(self) -> NoReturn:
        raise TypeError("A node stays in its worker's memory: it is neither sent nor spilled to disk.")

    async def handle(self, stops: Sequence[Stop], command: Command, call: Frames) -> list[Any]:
        if command.action == "settle":
            self._generation = command.generation
            await asyncio.gather(*self._working, return_exceptions=True)
            return []
        if command.generation < self._generation:
            raise WorkerLost
        for key in [key for key in list(self._held) if key[0] in command.dropped]:
            self._held.pop(key, None)
        if command.holders:
            return await self._collect(command, call)
        own, *others = stops
        halves = [each for each in (others[: len(others) // 2], others[len(others) // 2 :]) if each]
        below = [asyncio.ensure_future(ask(self._send, each, command, call)) for each in halves]
        mine, *replies = await asyncio.gather(
            self._work(command, self._apply, own.ranges, command, call), *below
        )
        return await self._work(command, _summed, mine, replies) if replies else list(mine)

    def _apply(self, ranges: Sequence[int], command: Command, call: Frames) -> list[Any]:
        work, args, named = unpacked(call)
        totals: list[Any] = []
        for number in ranges:
            if command.action == "load":
                self._held[command.target, number] = LocalShards([work(number)])
            elif command.action in ("map", "split"):
                make = getattr(self._held[command.source, number], command.action)
                self._held[command.target, number] = make(work, *args, **named)
            elif (shards := self._held[command.source, number]).parts:  # a range may be left with no users
                totals = [added_up([*totals, shards.total(work, *args, **named)])]
        return [] if command.action == "repeat" else totals

    async def _collect(self, command: Command, call: Frames) -> list[Any]:
        select, work, block = await self._work(command, unpacked, call)
        asked = Command("total", command.source, generation=command.generation)
        selecting = packed((_listed, (select, block), {}))
        replies = await asyncio.gather(
            *(ask(self._send, [each], asked, selecting) for each in command.holders)
        )

        def finish() -> list[Any]:
            parts = []
            while replies:
                parts += [part for own in unpacked(replies.pop(0)) for part in own]
            if command.action == "copy":
                self._held[command.source, command.holders[0].ranges[0]] = LocalShards(parts)
                return []
            return [work(parts, block)]

        return await self._work(command, finish)

    async def _work(self, command: Command, work: Callable[..., Result], *args: object) -> Result:
        if command.generation < self._generation:
            raise WorkerLost
        working = asyncio.ensure_future(asyncio.to_thread(work, *args))
        self._working.add(working)
        working.add_done_callback(self._working.discard)
        return await working

    def _send(self, address: str, message: dict[str, Any]) -> Awaitable[Reply | None]:
        reply: Awaitable[Reply | None] = getattr(self._worker.rpc(address), OPERATION)(**message)
        return reply


async def _handle(plan: Frames, call: Frames) -> Reply:
    try:
        stops, command = unpacked(plan)
        if (node := _nodes.get(stops[0].node)) is None:
            raise WorkerLost
        result = await node.handle(stops, command, call)
        return {"result": for_sending(await asyncio.to_thread(packed, result))}
    except Exception as error:  # as a value, so that it is not taken for a broken connection
        return {"error": for_sending(packed(error))}


def _summed(own: list[Any], replies: Sequence[Frames]) -> list[Any]:
    totals = [*own, *(each for reply in replies for each in unpacked(reply))]
    return [added_up(totals)] if totals else []


def _listed(part: Any, select: Callable[[Any, slice], Any] | None, block: slice) -> list[Any]:
    return [part if select is None else select(part, block)]
