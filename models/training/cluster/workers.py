"""The training process's connection to the nodes on a Dask cluster's workers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from operator import attrgetter
from threading import Event, Thread
from typing import Any

from distributed import Client, Future, KilledWorker

from models.training.cluster.node import (
    OPERATION,
    Command,
    Frames,
    Node,
    Reply,
    Stop,
    WorkerLost,
    ask,
    unpacked,
)

_CHECK_EVERY, _BUSY_EVERY, _CONNECT_SECONDS = 0.5, 1, 3

logger = logging.getLogger(__name__)


class Workers:
    """`while_waiting` may raise, to end a long wait. Each worker calls `prepare` first."""

    def __init__(
        self, client: Client, while_waiting: Callable[[], None], prepare: Callable[[], object]
    ) -> None:
        self._client, self.while_waiting, self._prepare = client, while_waiting, prepare
        self._futures: dict[Stop, Future[Node]] = {}
        self._is_direct, self._closed = True, Event()
        Thread(target=self._stay_busy, name="dask-busy", daemon=True).start()

    def enlist(self) -> list[Stop]:
        """Start a node on each running worker that has none, and return those."""
        addresses, started = sorted(self._running() - {each.address for each in self._futures}), []
        futures = [self._client.submit(Node, self._prepare, workers=[each], pure=False) for each in addresses]
        for address, future in zip(addresses, futures, strict=True):
            with suppress(WorkerLost, KilledWorker, CancelledError):
                started.append(Stop(address, self._name_of(address, future)))
                self._futures[started[-1]] = future
        if started and self._is_direct and not self._client.sync(self._can_reach, started[0].address):
            logger.warning(
                "The Dask workers cannot be reached directly, so the scheduler relays, more slowly."
            )
            self._is_direct = False
        return started

    def dismiss(self, node: Stop) -> None:
        self._futures.pop(node).release()

    def close(self) -> None:
        self._closed.set()
        for node in list(self._futures):
            self.dismiss(node)

    def ask(self, stops: Sequence[Stop], command: Command, call: Frames) -> list[Any]:
        reply = asyncio.run_coroutine_threadsafe(
            ask(self._send, stops, command, call), self._client.loop.asyncio_loop
        )
        try:
            while not wait([reply], _CHECK_EVERY).done:
                self._check([each.address for each in (*stops, *command.holders)])
            found: list[Any] = unpacked(reply.result())
            return found
        finally:
            reply.cancel()

    def _name_of(self, address: str, node: Future[Node]) -> str:
        name = self._client.submit(attrgetter("name"), node, workers=[address], pure=False)
        while True:
            with suppress(TimeoutError):
                return str(name.result(_CHECK_EVERY))
            if address not in self._running():
                raise WorkerLost
            self.while_waiting()

    def _stay_busy(self) -> None:
        """The scheduler sees none of the work, and with `--idle-timeout` would shut down."""
        while not self._closed.wait(_BUSY_EVERY):
            with suppress(Exception):  # the training finds out by itself that the scheduler has gone
                self._client.submit(int, pure=False).result(_BUSY_EVERY)

    def _check(self, addresses: Sequence[str]) -> None:
        """A machine that has vanished closes no connection, but the scheduler misses it."""
        if not self._connected().issuperset(addresses):
            raise WorkerLost
        self.while_waiting()

    def _connected(self) -> set[str]:
        return set(self._client.nthreads())

    def _running(self) -> set[str]:
        """Dask pauses a worker that is short of memory. It then starts no task, but its node still works."""
        return set(self._client.sync(self._client.scheduler.ncores_running))

    async def _can_reach(self, address: str) -> bool:
        try:
            await asyncio.wait_for(self._client.rpc(address).identity(), _CONNECT_SECONDS)
        except OSError:
            return address not in await self._client.scheduler.ncores()  # it has only just died
        return True

    def _send(self, address: str, message: dict[str, Any]) -> Awaitable[Reply | None]:
        reply: Awaitable[Reply | None]
        if self._is_direct:
            reply = getattr(self._client.rpc(address), OPERATION)(**message)
        else:
            reply = self._client.scheduler.proxy(worker=address, msg={"op": OPERATION, **message})
        return reply
