"""Map-reduce over shards of data, in this process or on a cluster. The shards stay put; only sums return."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeAlias, TypeVar

from models.compute.threads import in_parallel

Part = TypeVar("Part", covariant=True)
Result = TypeVar("Result")
Selected = TypeVar("Selected")
Args = ParamSpec("Args")
Work: TypeAlias = Callable[Concatenate[Part, Args], Result]
Select: TypeAlias = Callable[[Part, slice], Selected]
Gather: TypeAlias = Callable[[Sequence[Selected], slice], Result]


class Shards(Protocol[Part]):
    """Data in parts. On a cluster `work` is pickled by name, so it cannot be a closure."""

    @property
    def process_count(self) -> int: ...

    def map(
        self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> "Shards[Result]":
        """Apply `work` to each part, and keep each result in the process that holds that part."""

    def split(
        self, work: Work[Part, Args, "LocalShards[Result]"], /, *args: Args.args, **named: Args.kwargs
    ) -> "Shards[Result]":
        """Like `map`, but `work` turns each part into any number of parts."""

    def total(self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs) -> Result:
        """Apply `work` to each part, and sum the results in the parts' order."""

    def update(
        self, run: int, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> Result:
        """Like `total`, for a step of EM that changes its part.

        Repeating a run's latest step must converge, since that is how a cluster restores a lost part.
        """

    def by_blocks(
        self, blocks: Sequence[slice], select: Select[Part, Selected], work: Gather[Selected, Result]
    ) -> list[Result]:
        """For each block, one process collects what `select` takes from every part, and works on it."""

    def replicated(self) -> Self:
        """Keep a second copy of these parts, from which all that follows from them can be made again."""


@dataclass(frozen=True)
class LocalShards(Shards[Part]):
    parts: Sequence[Part]

    @property
    def process_count(self) -> int:
        return 1

    def map(
        self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> "LocalShards[Result]":
        return LocalShards(list(in_parallel(lambda part: work(part, *args, **named), self.parts)))

    def split(
        self, work: Work[Part, Args, "LocalShards[Result]"], /, *args: Args.args, **named: Args.kwargs
    ) -> "LocalShards[Result]":
        return LocalShards([part for own in self.map(work, *args, **named).parts for part in own.parts])

    def total(self, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs) -> Result:
        return added_up(in_parallel(lambda part: work(part, *args, **named), self.parts))

    def update(
        self, run: int, work: Work[Part, Args, Result], /, *args: Args.args, **named: Args.kwargs
    ) -> Result:
        return self.total(work, *args, **named)

    def by_blocks(
        self, blocks: Sequence[slice], select: Select[Part, Selected], work: Gather[Selected, Result]
    ) -> list[Result]:
        return [work(self.map(select, block).parts, block) for block in blocks]

    def replicated(self) -> Self:
        return self


def added_up(results: Iterable[Result]) -> Result:
    """Tuples are added entry by entry, lists are joined, and sets are united."""
    return reduce(_added, results)


def _added(first: Any, second: Any) -> Any:
    if isinstance(first, tuple):
        return getattr(first, "_make", tuple)(map(_added, first, second))
    return first | second if isinstance(first, set) else first + second
