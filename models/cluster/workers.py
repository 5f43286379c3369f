"""The training process's connection to the nodes on a Dask cluster's workers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from typing import Any

from distributed import Client, Future, KilledWorker

from models.cluster.messages import Frames, unpacked
from models.cluster.node import OPERATION, Node, Order, Reply, Stop, WorkerLost, ask, new_name

_CHECK_EVERY, _CONNECT_SECONDS = 0.5, 3

logger = logging.getLogger(__name__)


class Workers:
    """`while_waiting` may raise, to end a long wait. Each worker calls `prepare` first."""

    def __init__(
        self, client: Client, while_waiting: Callable[[], None], prepare: Callable[[], object]
    ) -> None:
        self._client, self.while_waiting, self._prepare = client, while_waiting, prepare
        self._futures: dict[Stop, Future[Node]] = {}
        self._is_direct = True

    def enlist(self) -> list[Stop]:
        """Start a node on each connected worker that has none, and return those."""
        addresses = sorted(self._connected() - {each.address for each in self._futures})
        nodes = [Stop(address, new_name()) for address in addresses]
        for each in nodes:
            self._futures[each] = self._client.submit(
                Node, each.node, self._prepare, workers=[each.address], pure=False
            )
        started = [each for each in nodes if self._has_started(each)]
        if started and self._is_direct and not self._client.sync(self._can_reach, started[0].address):
            logger.warning(
                "The Dask workers cannot be reached directly, so the scheduler relays, more slowly."
            )
            self._is_direct = False
        return started

    def dismiss(self, node: Stop) -> None:
        self._futures.pop(node).release()

    def close(self) -> None:
        for node in list(self._futures):
            self.dismiss(node)

    def ask(self, stops: Sequence[Stop], order: Order, call: Frames) -> list[Any]:
        reply = asyncio.run_coroutine_threadsafe(
            ask(self._send, stops, order, call), self._client.loop.asyncio_loop
        )
        try:
            while not wait([reply], _CHECK_EVERY).done:
                self._check([*stops, *order.holders])
            found: list[Any] = unpacked(reply.result())
            return found
        finally:
            reply.cancel()

    def _has_started(self, node: Stop) -> bool:
        future = self._futures[node]
        with suppress(WorkerLost, KilledWorker, CancelledError):
            while True:
                with suppress(TimeoutError):
                    if error := future.exception(_CHECK_EVERY):
                        raise error
                    return True
                self._check([node])
        self.dismiss(node)
        return False

    def _check(self, stops: Sequence[Stop]) -> None:
        """A machine that has vanished closes no connection, but the scheduler misses it."""
        if not {each.address for each in stops} <= self._connected():
            raise WorkerLost
        self.while_waiting()

    def _connected(self) -> set[str]:
        return set(self._client.nthreads())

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
