"""Which worker holds each range of users, and how another takes over when one is lost.

The ranges as loaded have a copy on a second worker. All else is made from them by recorded steps, which the
new holder repeats for that range alone.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, groupby
from typing import Any

from models.training.cluster.node import Action, Command, Frames, Stop, WorkerLost, packed
from models.training.cluster.workers import Workers

MOST_LOSSES = 20
REPLACEMENT_SECONDS = 10.0  # a restarted worker is back sooner, and halves the work of the one that stands in
_REPLAYS = 12  # of a run's latest step of EM, which folds the range's users in again

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Step:
    """How some shards were made, and the latest step of each run of EM on them, with a count of its steps."""

    number: int
    action: Action
    source: "Step | None"
    call: Frames
    updates: dict[int, tuple[Frames, int]] = field(default_factory=dict)


class Placement:
    """Any number of threads may use it. While one of them recovers from a loss, the others wait."""

    def __init__(self, workers: Workers) -> None:
        self._workers, self.nodes = workers, workers.enlist()
        if not self.nodes:
            raise WorkerLost
        self._holders: list[Stop] = []
        self._copies: list[set[Stop]] = []  # who has each range of `_root`
        self._root: Step | None = None
        self._live: dict[int, Step] = {}
        self._dropped: list[int] = []
        self._numbers, self._generation, self._lock = count(1), 0, threading.Lock()

    def load(self, loader: Callable[[int], object], range_count: int) -> Step:
        self._holders = [self.nodes[number * len(self.nodes) // range_count] for number in range(range_count)]
        return self.make("load", None, packed((loader, (), {})))

    def make(self, action: Action, source: Step | None, call: Frames) -> Step:
        step = Step(next(self._numbers), action, source, _copied(call))
        command = Command(action, source.number if source else 0, step.number)
        self._surely(command, step.call, then=lambda: self._live.update({step.number: step}))
        return step

    def drop(self, step: Step) -> None:
        """It takes no lock, since the garbage collector calls it."""
        if step is not self._root:
            self._live.pop(step.number, None)
            self._dropped.append(step.number)

    def total(self, step: Step, call: Frames) -> Any:
        return self._surely(Command("total", step.number), call)[0]

    def update(self, step: Step, run: int, call: Frames) -> Any:
        latest = _copied(call), step.updates.get(run, (call, 0))[1] + 1
        return self._surely(
            Command("total", step.number), latest[0], lambda: step.updates.update({run: latest})
        )[0]

    def collect(self, step: Step, call: Frames, turn: int) -> Any:
        """On one node, which collects from all."""
        return self._surely(Command("collect", step.number), call, turn=turn)[0]

    def replicate(self, step: Step) -> None:
        assert self._root is None, "all shards follow from one root"
        self._root, self._copies, step.source = step, [{each} for each in self._holders], None
        self._add_copies()

    def _surely(
        self, command: Command, call: Frames, then: Callable[[], None] = lambda: None, turn: int | None = None
    ) -> list[Any]:
        """Gives a command, and repeats it after any recovery. `then` runs before a later recovery does."""
        while True:
            with self._lock:
                if not set(self._holders) <= set(self.nodes):  # another thread could not recover
                    raise WorkerLost
                generation, stops = self._generation, self._stops()
                command = command._replace(generation=generation, dropped=tuple(self._dropped))
                if turn is not None:
                    command = command._replace(holders=tuple(stops))
                    stops = [self.nodes[turn % len(self.nodes)]]
            try:
                found = self._workers.ask(stops, command, call)
            except WorkerLost:
                found = None
            with self._lock:
                if generation != self._generation:
                    continue
                if found is not None:
                    then()
                    return found
                self._recover()

    def _stops(self) -> list[Stop]:
        runs = groupby(range(len(self._holders)), self._holders.__getitem__)
        return [node._replace(ranges=tuple(ranges)) for node, ranges in runs]

    def _recover(self) -> None:
        while True:
            self._generation += 1
            if self._root is None or self._generation > MOST_LOSSES:
                raise WorkerLost
            self._dismiss_the_lost()
            if not all(self._copies):
                raise WorkerLost
            try:
                self._take_over(self._root)
                return self._add_copies()
            except WorkerLost:
                continue

    def _dismiss_the_lost(self) -> None:
        for node in list(self.nodes):
            try:
                self._tell(node, Command("settle"), packed(None))
            except WorkerLost:
                self.nodes.remove(node)
                self._workers.dismiss(node)
                for own in self._copies:
                    own.discard(node)

    def _take_over(self, root: Step) -> None:
        orphans = [number for number, node in enumerate(self._holders) if node not in self.nodes]
        deadline = time.monotonic() + REPLACEMENT_SECONDS
        while orphans and set(self.nodes) <= set(self._holders) and time.monotonic() < deadline:
            self._workers.while_waiting()
            time.sleep(0.1)
            self.nodes += self._workers.enlist()
        for number in orphans:
            loads = Counter(self._holders)
            node = min(self.nodes, key=lambda each: (loads[each], each not in self._copies[number]))
            logger.warning(
                "A Dask worker was lost. %s takes over range %d of the users.", node.address, number
            )
            self._copy(number, node)
            self._repeat_steps(root, node._replace(ranges=(number,)))
            self._holders[number] = node

    def _repeat_steps(self, root: Step, stop: Stop) -> None:
        needed: dict[int, Step] = {}
        for step in list(self._live.values()):
            while step is not root and step.source:
                needed[step.number], step = step, step.source
        for _, step in sorted(needed.items()):
            assert step.source
            self._tell(stop, Command(step.action, step.source.number, step.number), step.call)
            for call, steps in step.updates.values():
                for _ in range(min(steps, _REPLAYS)):
                    self._tell(stop, Command("repeat", step.number), call)

    def _add_copies(self) -> None:
        """A worker's ranges are copied to different workers, which can then share its work."""
        for number, holder in enumerate(self._holders):
            if len(self._copies[number]) < 2 <= len(self.nodes):
                place, others = self.nodes.index(holder), len(self.nodes) - 1
                step = 1 + self._holders[:number].count(holder) % others
                self._copy(number, self.nodes[(place + step) % len(self.nodes)])

    def _copy(self, number: int, node: Stop) -> None:
        if self._root and node not in self._copies[number]:
            source = min(self._copies[number])._replace(ranges=(number,))
            self._tell(
                node, Command("copy", self._root.number, holders=(source,)), packed((None, None, None))
            )
            self._copies[number].add(node)

    def _tell(self, stop: Stop, command: Command, call: Frames) -> None:
        self._workers.ask([stop], command._replace(generation=self._generation), call)


def _copied(call: Frames) -> Frames:
    """The caller may change its arrays afterwards."""
    return list(map(bytes, call))
