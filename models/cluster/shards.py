"""Shards that live in the memory of Dask workers.

They change in place, so Dask can neither move nor recompute them: every task is pinned to its worker, and
the loss of a worker ends the run.
"""

import pickle
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Concatenate, NoReturn

import numpy as np
from distributed import Client, Future, KilledWorker

from models.compute.lanes import aligned_zeros
from models.compute.shards import Given, LocalShards, Part, Result, Shards, added_up

_CHECK_EVERY = 1.0  # seconds


class WorkerLost(Exception):
    """A worker died or restarted, and the shards that it held are gone."""


class Cluster:
    """The Dask workers that are connected at the start. `while_waiting` may raise, to end a long wait."""

    def __init__(self, client: Client, while_waiting: Callable[[], None]) -> None:
        self._client, self._while_waiting = client, while_waiting
        self.workers: dict[str, str] = client.run(_process_name)
        if not self.workers:
            raise WorkerLost

    def load(self, loaders: Sequence[Callable[[], Result]]) -> "ClusterShards[Result]":
        """Each worker runs one loader and keeps the result."""
        pairs = zip(self.workers, loaders, strict=False)
        return ClusterShards(
            self, {worker: self.submit(worker, _load, _packed(own)) for worker, own in pairs}
        )

    def submit(self, worker: str, task: Callable[..., Any], *args: object) -> Future[Any]:
        future: Future[Any] = self._client.submit(
            _in_process, self.workers[worker], task, *args, workers=[worker], pure=False
        )
        return future

    def result(self, future: Future[bytes]) -> Any:
        while True:
            try:
                with suppress(TimeoutError):
                    return pickle.loads(future.result(_CHECK_EVERY))
            except (KilledWorker, CancelledError) as error:
                raise WorkerLost from error
            if future.status == "error":  # the timeout was the task's own
                future.result()
            if not self.workers.keys() <= self._client.nthreads().keys():
                raise WorkerLost
            self._while_waiting()


@dataclass(frozen=True)
class ClusterShards(Shards[Part]):
    cluster: Cluster
    held: dict[str, Future[Any]]  # by worker; Dask frees it when the future is dropped

    def map(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> "ClusterShards[Result]":
        return ClusterShards(self.cluster, self._submit(_map, work, args, named))

    def split(
        self,
        work: Callable[Concatenate[Part, Given], LocalShards[Result]],
        *args: Given.args,
        **named: Given.kwargs,
    ) -> "ClusterShards[Result]":
        """Like `map`, but `work` turns each part into any number of parts."""
        return ClusterShards(self.cluster, self._submit(_split, work, args, named))

    def total(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> Result:
        futures = self._submit(_total, work, args, named).values()
        total: Result = added_up(own for future in futures for own in self.cluster.result(future))
        return total

    def _submit(self, task: Callable[..., Any], *call: object) -> dict[str, Future[Any]]:
        packed = _packed(call)
        return {worker: self.cluster.submit(worker, task, held, packed) for worker, held in self.held.items()}


class _Held(LocalShards[Any]):
    def __reduce__(self) -> NoReturn:
        raise TypeError("A shard stays in its worker's memory: it is neither sent nor spilled to disk.")


@cache
def _process_name() -> str:
    """Return a unique id for this process. A restarted worker may reuse its address, but not this id."""
    return uuid.uuid4().hex


def _in_process(name: str, task: Callable[..., Any], *args: object) -> Any:
    if name != _process_name():
        raise WorkerLost
    return task(*args)


def _packed(call: object) -> bytes:
    """Pickle a call, so that Dask neither searches its arguments for tasks nor makes its arrays read-only."""
    return pickle.dumps(call, protocol=4)


def _unpacked(packed: bytes) -> tuple[Callable[..., Any], list[Any], dict[str, Any]]:
    work, args, named = pickle.loads(packed)
    return work, [_aligned(each) if isinstance(each, np.ndarray) else each for each in args], named


def _aligned(array: Any) -> Any:
    copy = aligned_zeros(array.shape, array.dtype)
    copy[...] = array
    return copy


def _load(packed: bytes) -> _Held:
    return _Held([pickle.loads(packed)()])


def _map(held: _Held, packed: bytes) -> _Held:
    work, args, named = _unpacked(packed)
    return _Held(held.map(work, *args, **named).parts)


def _split(held: _Held, packed: bytes) -> _Held:
    return _Held([part for shards in _map(held, packed).parts for part in shards.parts])


def _total(held: _Held, packed: bytes) -> bytes:
    """Return the worker's total in a pickled list, which is empty if the worker has no users."""
    work, args, named = _unpacked(packed)
    return _packed([held.total(work, *args, **named)] if held.parts else [])
