"""Whether events and ratings name the catalogue's items.

A mismatch often touches one way in, such as the checkout's events or a new tracker, so each is judged alone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.checks.id_causes import find_cause
from app.checks.privacy import is_short_number, showable
from app.checks.samples import EVENTS, ITEMS, Event, Samples, in_catalogue
from app.checks.schemas import STATUSES, Finding, Status
from app.checks.wording import latest, listed, part, quoted
from app.events.tables import events
from app.imports.tables import imports
from app.placements.wording import counted
from app.ratings.tables import ratings
from models.data.profile import DAY

_RATINGS, _IMPORTED, _NEWEST = 10_000, 5_000, 500
_RECENT = 30 * DAY
# Shares of a part. Items leave a catalogue, so old events may miss it more often than recent ones.
_WITH_A_CAUSE, _OF_RECENT, _HALF, _NEARLY_ALL = 0.05, 0.2, 0.5, 0.9
_FEWEST_IDS, _FEWEST_OF_A_TYPE, _FEWEST_IN_A_FLOOD = 3, 20, 100
_MOST_PARTS, _MOST_IDS = 4, 1_000  # in which a cause is looked for
_CLEAN_UP = (
    "Then remove what has the wrong ids (`foretaste undo` takes back a file of events), load it again, "
    "and retrain."
)


class _Part(NamedTuple):
    name: str
    items: Sequence[str]
    users: Sequence[str]
    recent: Sequence[str] = ()  # of `items`
    may_be_old: bool = False  # then only a cause, or nearly all of it, says anything


def check_item_ids(samples: Samples) -> Finding:
    if not samples.catalogue:
        return Finding("ok", "There is no catalogue yet to compare ids with.")
    whole = [each for each in (_of_events(samples), _of_ratings(samples.connection)) if each.items]
    if not whole:
        return Finding("ok", "There are no events or ratings yet to compare with the catalogue.")
    judge = _Judge(samples, [*whole, *_ways_in(samples)])
    if faults := [fault for each in judge.suspects() if (fault := judge.fault_of(each))]:
        return max(faults, key=lambda each: STATUSES.index(each.status))
    return Finding("ok", " ".join(map(judge.summary, whole)))


class _Judge:
    def __init__(self, samples: Samples, parts: Sequence[_Part]) -> None:
        self._connection, self._records, self._parts = samples.connection, samples.catalogue, parts
        self._known = in_catalogue(samples.connection, {item for each in parts for item in each.items})

    def suspects(self) -> list[_Part]:
        """The worst few, in their order."""
        shares = {
            place: self._share(each, each.items) for place, each in enumerate(self._parts) if each.items
        }
        suspect = [place for place, share in shares.items() if share >= _WITH_A_CAUSE]
        worst = sorted(suspect, key=lambda place: -round(shares[place], 1))[:_MOST_PARTS]
        return [self._parts[place] for place in sorted(worst)]

    def _missing(self, own: _Part) -> list[str]:
        """The commonest first."""
        return [item for item, _ in Counter(own.items).most_common() if item not in self._known]

    def summary(self, own: _Part) -> str:
        count = sum(item not in self._known for item in own.items)
        if not count:
            return f"Of {own.name}, all name an item of the catalogue."
        verb = "name" if count > 1 or count == len(own.items) else "names"
        return f"Of {own.name}, {part(count, len(own.items))} {verb} an item that is not in the catalogue."

    def fault_of(self, own: _Part) -> Finding | None:
        missing, share = self._missing(own)[:_MOST_IDS], self._share(own, own.items)
        # A broken tracker may send one id, such as "undefined", for everything.
        is_flood = share >= _HALF and len(own.items) >= _FEWEST_IN_A_FLOOD
        if len(missing) < _FEWEST_IDS and not is_flood and (share < 1 or own is not self._parts[0]):
            return None
        cause = find_cause(self._connection, missing, self._records, is_whole=len(self._records) < ITEMS)
        is_explained = cause is not None and not cause.may_be_chance
        status: Status = "warning"
        if share >= _NEARLY_ALL or (share >= _HALF and is_explained):
            status = "problem"
        elif not is_explained and (
            own.may_be_old or (share < _HALF and self._share(own, own.recent) < _OF_RECENT)
        ):
            return None

        summary, theirs = self.summary(own), [each.item for each in self._records[:3]]
        if not is_explained and self._are_swapped(own):
            detail = f"{summary} Their users have the ids of items, so user and item seem to be swapped."
            return Finding(status, detail, f"Swap them back; for a file, use --columns. {_CLEAN_UP}")
        if cause and (share >= _HALF or is_explained):
            shown = showable(self._connection, [each for each in missing if each in cause.pairs])
            pairs = [
                f"{quoted(each)} where the catalogue has {quoted(cause.pairs[each])}" for each in shown[:2]
            ]
            detail = (
                f"{summary} The likely cause is {cause.text}."
                + f" They have {', and '.join(pairs)}." * bool(pairs)
            )
            return Finding(status, detail, f"Use the same ids on both sides. {_CLEAN_UP}", shown)
        shown = showable(self._connection, missing)
        sides = f"They have ids such as {listed(list(map(quoted, shown[:3])))}. " if shown else ""
        sides += f"The catalogue has ids such as {listed(list(map(quoted, theirs)))}."
        remedy = (
            "If these items are on offer, add them to the catalogue. If they are gone, add them as `hidden`. "
            "If they are there under other ids, such as product ids against SKUs, use the same on both sides."
        )
        return Finding(status, f"{summary} {sides}", remedy, shown)

    def _share(self, own: _Part, among: Sequence[str]) -> float:
        return sum(item not in self._known for item in among) / len(own.items)

    def _are_swapped(self, own: _Part) -> bool:
        pairs = zip(own.users, own.items, strict=True)
        users = list(dict.fromkeys(user for user, item in pairs if item not in self._known))[:_MOST_IDS]
        found = in_catalogue(self._connection, users)
        return len(found) >= _HALF * len(users) and not all(map(is_short_number, found))


def _of_events(samples: Samples) -> _Part:
    is_all = len(samples.heeded) == len(samples.events)
    return _part(
        samples,
        f"{latest(len(samples.heeded), 'event')}{' that are not ignored' * (not is_all)}",
        samples.heeded,
    )


def _of_ratings(connection: sa.Connection) -> _Part:
    """They have no index by time."""
    key = ratings.c["user_id", "item_id"]
    rows = connection.execute(sa.select(*key).order_by(*key).limit(_RATINGS)).all()
    name = f"{'the' if len(rows) < _RATINGS else 'a sample of'} {counted(len(rows), 'rating')}"
    return _Part(name, [item for _, item in rows], [user for user, _ in rows])


def _ways_in(samples: Samples) -> Iterator[_Part]:
    if len(newest := samples.sent[:_NEWEST]) < len(samples.heeded):
        yield _part(samples, f"{latest(len(newest), 'event')} sent through the API", newest)
    by_type = defaultdict(list)
    for each in samples.heeded:
        by_type[each.type].append(each)
    for name, own in by_type.items():
        if _FEWEST_OF_A_TYPE <= len(own) < len(samples.heeded):
            yield _part(samples, f"{latest(len(own), 'event')} of the type {quoted(name)}", own)
    if len(samples.events) == EVENTS:
        yield from _latest_import(samples)


def _latest_import(samples: Samples) -> Iterator[_Part]:
    """A file of history lies behind the events that have been sent since."""
    row, event = imports.c, events.c
    query = sa.select(row.id, row.number, row.after_arrival).order_by(row.id.desc()).limit(1)
    query = query.where(row.kind == "events", row.after_arrival.is_not(None), row.undone_at.is_(None))
    for import_id, number, after in samples.connection.execute(query).all():
        first = sa.select(*event["user_id", "item_id", "type", "import_id"]).where(event.arrival > after)
        rows = [
            each
            for each in samples.connection.execute(first.order_by(event.arrival).limit(_IMPORTED)).all()
            if each.import_id == import_id and samples.known_types.meanings.get(each.type) != "ignored"
        ]
        name = f"the first {counted(len(rows), 'event')} of import {number}"
        yield _Part(name, [each.item_id for each in rows], [each.user_id for each in rows], may_be_old=True)


def _part(samples: Samples, name: str, own: Sequence[Event]) -> _Part:
    recent = [each.item for each in own if each.time > samples.now - _RECENT]
    return _Part(name, [each.item for each in own], [each.user for each in own], recent)
