"""What Segment's and RudderStack's messages mean. The rules for events are those of the recipe for files."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from app.catalog.times import read_time
from app.core.database import Database
from app.core.errors import reason_of
from app.core.values import Id, id_problem
from app.events.appending import Row
from app.events.returns import bought_in
from app.events.service import EventRow
from app.events.types import TooManyTypes, add_types, read_meanings
from app.imports.recipes import built_in
from app.imports.recipes.mapper import Mapper
from app.imports.values import MISSING, OBJECT, read_number
from app.traits.schemas import usable

Message = dict[str, Any]

_KEYS = [
    "event",
    "userId",
    "anonymousId",
    "messageId",
    "timestamp",
    "originalTimestamp",
    "receivedAt",
    "properties",
]
_END_OF_TIME = read_time("9001-01-01") or 0
_ID = TypeAdapter(Id)


@dataclass
class Work:
    """What a request's messages ask for. Each is counted in `outcomes` once."""

    # An event with no item is a whole order's refund.
    tracks: list[list[EventRow]] = field(default_factory=list)
    merges: list[tuple[str, str]] = field(default_factory=list)
    traits: dict[str, dict[str, Any]] = field(default_factory=dict)  # by user
    erasures: list[str] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


@cache
def _mapper() -> Mapper:
    return Mapper(built_in("segment")["events"], _KEYS, "events")


def read_messages(messages: list[Message]) -> Work:
    work = Work()
    for place, message in enumerate(messages):
        kind = str(message.get("type", "track")).lower()
        try:
            if kind == "track" and (rows := _events(message)):
                work.tracks.append(rows)
                continue
            user = _user(message, "userId") if kind in ("identify", "alias", "delete") else None
            earlier = user and (
                (kind == "alias" and _user(message, "previousId")) or _user(message, "anonymousId")
            )
            whose = (user or _user(message, "anonymousId")) if kind == "identify" else None
            if traits := whose and _traits(message):
                work.traits.setdefault(str(whose), {}).update(traits)
            if user and kind == "delete":
                work.erasures.append(user)
            elif user and earlier and earlier != user:
                work.merges.append((earlier, user))
            else:
                work.outcomes["used" if traits else "ignored"] += 1
        except ValueError as error:
            work.outcomes["invalid"] += 1
            work.problems.append(f"message {place + 1}: {error}")
    return work


def _user(message: Message, key: str) -> str | None:
    if (given := message.get(key)) is None or given in ("", *MISSING):
        return None
    try:
        return _ID.validate_python(given)
    except ValidationError as error:
        raise ValueError(f"{key}: {reason_of(error.errors()[0])}") from None


def _traits(message: Message) -> dict[str, Any]:
    """RudderStack puts them into the context."""
    context = message.get("context")
    return {
        **usable(context.get("traits") if isinstance(context, dict) else None),
        **usable(message.get("traits")),
    }


def _events(message: Message) -> list[EventRow]:
    mapper, events = _mapper(), dict[tuple[str, str], EventRow]()
    record = [None, None, *(message.get(_KEYS[index]) for index in mapper.places)]
    for row in () if mapper.why_left_out(record) else mapper.rows(record):
        is_whole_refund = row["type"] == "refund" and row["order"]
        if not (row["user"] and row["type"] and (row["item"] or is_whole_refund)):
            continue
        row["order"] = None if row["order"] in ("0", "-") else row["order"]
        _check_ids(row)
        time, value = _time(row["timestamp"]), _value(row["value"], row["quantity"])
        earlier = events.get(key := (row["item"], row["type"]))
        if earlier and earlier.value is not None:  # an order may have one item twice
            value = earlier.value + (value or 0)
        value = None if value is None else round(value, 9)
        events[key] = EventRow(
            row["user"], row["item"] or "", row["type"], time, value, row["id"], None, row["order"]
        )
    return list(events.values())


def _check_ids(row: dict[str, Any]) -> None:
    for name in filter(row.get, ("user", "item", "id", "order")):
        is_no_text = re.fullmatch(OBJECT, row[name]) or row[name] in ("true", "false")
        if problem := "an id is text or a number" if is_no_text else id_problem(row[name]):
            raise ValueError(f"the {name}: {problem}")


def _time(text: str | None) -> int | None:
    if not text:
        return None
    if (time := read_time(text)) is None:
        raise ValueError("a timestamp is RFC 3339 text, such as 2025-01-31T09:30:00Z")
    if not 0 <= time < _END_OF_TIME:
        raise ValueError("a timestamp lies in the years 1970 to 9000")
    return time


def _value(price: str | None, quantity: str | None) -> float | None:
    if not price:
        return None
    each, count = read_number(price, "point"), read_number(quantity or "1", "point")
    if each is None or count is None or abs(each * count) > 1e300:
        raise ValueError("a price and a quantity are numbers")
    return each * count + 0.0  # never a negative zero


def usable_events(database: Database, work: Work) -> list[EventRow]:
    """Those of the e-commerce spec, and others whose type has been defined. New types get their meanings."""
    section = _mapper().section
    with database.read() as connection:
        known = set(read_meanings(connection))
    of_spec = set(getattr(section.fields["type"], "replace", {}).values())
    for name in sorted({rows[0].type for rows in work.tracks} & of_spec - known):
        try:
            with database.write() as connection:
                add_types(connection, [name], {name: section.meaning_of(name) or "interest"})
            known.add(name)
        except TooManyTypes as error:
            work.problems.append(error.reason)
    kept = [rows for rows in work.tracks if rows[0].type in known]
    work.outcomes.update(used=len(kept), ignored=len(work.tracks) - len(kept))
    return [row for rows in kept for row in rows]


def refunded(database: Database, refunds: list[EventRow], work: Work) -> list[Row]:
    """A refund that names only its order takes back each purchase in it. Without one, it is of no use."""
    rows: list[Row] = []
    with database.read() as connection:
        for refund in refunds:
            bought = bought_in(connection, refund.user, str(refund.order))
            work.outcomes.update({} if bought else {"used": -1, "ignored": 1})
            for item, value, time in bought:
                later = max(refund.timestamp or 0, time + 1)
                rows.append(refund._replace(item=item, value=value, timestamp=later))
    return rows
