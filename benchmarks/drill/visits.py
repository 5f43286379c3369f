"""A visit: events of a session and of an account, which may then be merged or erased."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

EVENT_CHANGES = ("merges", "erasures_of_events")

Held: TypeAlias = Counter[tuple[str, str]]  # events, by user and item


class Step(NamedTuple):
    method: str
    path: str
    body: object
    after: Held  # what the visit's users hold once it is done
    change: str | None = None


@dataclass
class Visit:
    """What its users may hold: one state, or two if the last request was refused or cut off."""

    session: str
    account: str
    allowed: list[Held] = field(default_factory=lambda: [Counter()])
    change: str | None = None  # which of `EVENT_CHANGES` was acknowledged

    def steps(self, items: Sequence[str], change: str | None) -> Iterator[Step]:
        """Takes five items. There is one change at most, so no later one can hide its loss."""
        session, account, time = self.session, self.account, datetime.now(UTC).isoformat()
        viewed = [
            {"user": session, "item": item, "type": "view", "id": f"{session} {item}"} for item in items[:2]
        ]
        bought = [
            {"user": account, "item": item, "type": "purchase", "timestamp": time} for item in items[2:4]
        ]
        held = Counter((each["user"], each["item"]) for each in viewed + bought)
        yield _write(viewed + bought, held)
        yield _write(viewed + bought, held)  # a retry, which goes to another server and must add nothing
        if change == "merges":
            held = Counter((account, item) for item in items[:4])
            yield Step("POST", "/v1/user-merges", {"from": session, "into": account}, held, change)
            late = {"user": session, "item": items[4], "type": "view"}
            yield _write([late], held + Counter([(account, items[4])]))
        elif change:
            left = Counter((session, item) for item in items[:2])
            yield Step("DELETE", f"/v1/users/{account}", None, left, change)


def _write(events: list[dict[str, Any]], after: Held) -> Step:
    return Step("POST", "/v1/events", {"events": events}, after)
