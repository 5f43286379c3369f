"""What each kind gives the pipeline: its checked rows in chunks, and a writer that stores a chunk."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from sqlalchemy import Connection

from app.events.service import add_items
from app.imports.summary import Summary

_CHUNK_BYTES = 2_000_000
_MOST_KNOWN_ITEMS = 1_000_000


@dataclass(frozen=True)
class Checked:
    """A file's good rows. A chunk is merged in one transaction, for which other writers wait."""

    summary: Summary
    chunks: Iterator[tuple[int, bytes]]  # each with its number of entries
    entries: int
    begin: Callable[[Connection], None] = lambda _: None  # in the transaction that commits to the import
    counts: Counter[str] = field(default_factory=Counter)  # of good rows that need no writing


@dataclass
class ChunkWriter(ABC):
    """Writes one import's chunks under the state's lock, or in a dry run only counts what that would do.

    It remembers the items that it added, so it must not outlive a rollback.
    """

    import_id: int | None  # None in a dry run
    source: str = ""
    mirrors: bool = False
    _known: set[str] = field(default_factory=set)

    @abstractmethod
    def decode(self, data: bytes) -> Any:
        """This needs no lock."""

    @abstractmethod
    def write(self, connection: Connection, chunk: Any) -> Counter[str]: ...

    def apply(self, connection: Connection, chunk: Any, erased: set[str]) -> Counter[str]:
        """Erased users' rows count as stale, as the erasure came after the file."""
        if not isinstance(chunk, LineChunk) or not erased or erased.isdisjoint(chunk.users):
            return self.write(connection, chunk)
        rest = [*compress(chunk.data.splitlines(keepends=True), (user not in erased for user in chunk.users))]
        counts = self.write(connection, self.decode(b"".join(rest))) if rest else Counter()
        return counts + Counter(stale=len(chunk) - len(rest))

    def add_items(self, connection: Connection, ids: Iterable[str]) -> None:
        """Add those that the catalogue lacks. It never removes a row, so each is tried once."""
        if unknown := set(ids) - self._known:
            add_items(connection, unknown)
            if len(self._known) < _MOST_KNOWN_ITEMS:
                self._known |= unknown


class LineChunk:
    """Lines that begin with a user, with tabs between their cells. No id can hold one.

    They are kept as columns, because new rows need no object for each.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.cells: list[Any] = data.decode().replace("\n", "\t").split("\t")
        self.cells.pop()
        self.width = data.count(b"\t", 0, data.find(b"\n")) + 1
        self.users: list[str] = self.cells[:: self.width]
        self.items: list[str] = self.cells[1 :: self.width]

    def __len__(self) -> int:
        return len(self.users)


def split_lines(lines: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(lines):
        end = lines.find(b"\n", start + _CHUNK_BYTES) + 1 or len(lines)
        yield lines.count(b"\n", start, end), lines[start:end]
        start = end
