"""Shards that live in the memory of Dask workers."""

import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Literal, Self

from models.compute.shards import Args, Gather, LocalShards, Part, Result, Select, Selected, Shards, Work
from models.training.cluster.node import packed
from models.training.cluster.placement import Placement, Step


class ClusterShards(Shards[Part]):
    def __init__(self, placement: Placement, step: Step) -> None:
        self._placement, self._step = placement, step
        weakref.finalize(self, placement.drop, step)

    @staticmethod
    def load(placement: Placement, loader: Callable[[int], Result], count: int) -> "ClusterShards[Result]":
        """The workers call `loader` with the number of each of their ranges."""
        return ClusterShards(placement, placement.load(loader, count))

    @property
    def process_count(self) -> int:
        return max(len(self._placement.nodes), 1)

    def map(
        self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> "ClusterShards[Result]":
        return self._made("map", work, args, named)

    def split(
        self, work: Work[Part, Args, LocalShards[Result]], /, *args: Args.args, **named: Args.kwargs
    ) -> "ClusterShards[Result]":
        return self._made("split", work, args, named)

    def total(self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs) -> Result:
        total: Result = self._placement.total(self._step, packed((work, args, named)))
        return total

    def update(
        self, run: int, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> Result:
        total: Result = self._placement.update(self._step, run, packed((work, args, named)))
        return total

    def by_blocks(
        self, blocks: Sequence[slice], select: Select[Part, Selected], work: Gather[Selected, Result]
    ) -> list[Result]:
        idle = SimpleQueue[int]()
        for turn in range(count := self.process_count):
            idle.put(turn)

        def of_block(block: slice) -> Any:
            turn = idle.get()
            try:
                return self._placement.collect(self._step, packed((select, work, block)), turn)
            finally:
                idle.put(turn)

        with ThreadPoolExecutor(count) as threads:
            try:
                return list(threads.map(of_block, blocks))
            finally:
                threads.shutdown(cancel_futures=True)

    def replicated(self) -> Self:
        self._placement.replicate(self._step)
        return self

    def _made(self, how: Literal["map", "split"], *call: object) -> "ClusterShards[Any]":
        return ClusterShards(self._placement, self._placement.make(how, self._step, packed(call)))
