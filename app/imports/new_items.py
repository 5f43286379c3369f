"""Adding the items that ratings or events name and that the catalogue lacks."""

from collections.abc import Iterable

import sqlalchemy as sa

from app.events.service import add_items

_MOST_KNOWN = 1_000_000


class ItemAdder:
    """Tries each id once, as the catalogue never removes a row. So it must not outlive a rollback."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def add(self, connection: sa.Connection, ids: Iterable[str]) -> None:
        if unknown := set(ids) - self._known:
            add_items(connection, unknown)
            if len(self._known) < _MOST_KNOWN:
                self._known |= unknown
