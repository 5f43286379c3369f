"""Map-reduce over shards of data, in this process or on a cluster. The shards stay put; only sums return."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from models.compute.threads import in_parallel

Part = TypeVar("Part", covariant=True)
Result = TypeVar("Result")
Given = ParamSpec("Given")


class Shards(Protocol[Part]):
    """Data in parts. On a cluster `work` is pickled by name, so it cannot be a closure."""

    def map(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> "Shards[Result]":
        """Apply `work` to each part, and keep each result in the process that holds that part."""

    def total(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> Result:
        """Apply `work` to each part, and sum the results in the parts' order. `work` may change its part."""


@dataclass(frozen=True)
class LocalShards(Shards[Part]):
    parts: Sequence[Part]

    def map(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> "LocalShards[Result]":
        return LocalShards(list(in_parallel(lambda part: work(part, *args, **named), self.parts)))

    def total(
        self, work: Callable[Concatenate[Part, Given], Result], /, *args: Given.args, **named: Given.kwargs
    ) -> Result:
        return added_up(in_parallel(lambda part: work(part, *args, **named), self.parts))


def added_up(results: Iterable[Result]) -> Result:
    """Tuples are added entry by entry, and lists are joined."""
    return reduce(_added, results)


def _added(first: Any, second: Any) -> Any:
    if isinstance(first, tuple):
        return getattr(first, "_make", tuple)(map(_added, first, second))
    return first + second
