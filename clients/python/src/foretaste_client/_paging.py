"""Reads a list page by page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

Page = TypeVar("Page", bound=Mapping[str, Any])
Entry = TypeVar("Entry")


def paginate(fetch: Callable[[int], Page], entries: Callable[[Page], Sequence[Entry]]) -> Iterator[Entry]:
    """The `entries` of every page. `fetch` gets an offset, and is called only as they are needed."""
    offset: int | None = 0
    while offset is not None:
        page = fetch(offset)
        found = entries(page)
        # Ranked lists have no `next_offset`, and end with an empty page.
        offset = page.get("next_offset", offset + len(found) if found else None)
        yield from found
