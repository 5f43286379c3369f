"""Whether events still come. A silence is judged by the site's own rhythm of nights and weekends."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import sqlalchemy as sa

from app.checks.samples import EVENTS, Event, Samples
from app.checks.schemas import Finding
from app.checks.wording import lasting, latest
from app.events.tables import events
from app.imports.tables import imports
from app.placements.wording import counted
from models.data.profile import DAY, HOUR

_WEEK = 7 * DAY
_SHORTEST, _SHORTEST_FOR_BATCHES = 6 * HOUR, 36 * HOUR  # a nightly batch is a day late when it comes
_LONG_WEEKEND = 4 * DAY
_GIVEN_UP = 30 * DAY  # after which files seem to have taken the API's place
_CLOSING = 3 * HOUR  # by which a day's last event may be earlier than usual
_MANY = 20  # visits or buyers
_STUDIED_EVENTS, _TIMES_THE_LONGEST_GAP = 50, 5
_REGULAR_DAYS, _MISSED_FILES = 7, 3
_PROBED = 2_000
_REMEDY = "Unless the shop is closed, see that it still sends events, and that its key is accepted."


def check_arrivals(samples: Samples) -> Finding:
    if not samples.events:
        return Finding("ok", "There are no events dated up to now, so none can have stopped.")
    looked_at = latest(len(samples.events), "event")
    if not samples.heeded:
        detail = f"All of {looked_at} are of types that are ignored."
        if len(samples.events) == EVENTS and samples.known_types.interests:
            return Finding("warning", detail, "See that your site still sends the other types.")
        return Finding("ok", detail)
    newest, sent = samples.heeded[0], samples.sent
    silence = samples.now - sent[0].time if sent else 0
    if not sent or (newest.import_id and silence > _GIVEN_UP) or _may_be_from_a_file(samples, sent[0]):
        return _of_files(samples)

    detail = f"The newest event sent through the API is {lasting(silence)} old."
    if silence < (_SHORTEST if _are_prompt(sent) else _SHORTEST_FOR_BATCHES):
        return _stopped_purchases(samples) or Finding("ok", detail)
    if why := _why_unusual(samples, silence):
        return Finding("problem" if silence >= _LONG_WEEKEND else "warning", f"{detail} {why}", _REMEDY)
    return Finding("ok", f"{detail} The earlier events do not show that such a pause is unusual.")


def _of_files(samples: Samples) -> Finding:
    """Nothing is expected of files, unless they used to come regularly."""
    row = imports.c
    query = sa.select(row.touched_at).where(row.kind == "events", row.status == "succeeded")
    times = samples.connection.scalars(query.order_by(row.id.desc()).limit(_PROBED)).all()
    days = sorted({time // DAY for time in times})[-_REGULAR_DAYS:]
    if len(days) == _REGULAR_DAYS:
        gap, silence = max(later - earlier for earlier, later in pairwise(days)), samples.now - max(times)
        if silence > max(_LONG_WEEKEND, _MISSED_FILES * gap * DAY):
            detail = (
                f"The last file of events was imported {lasting(silence)} ago. "
                f"The last {_REGULAR_DAYS} days with one were at most {counted(gap, 'day')} apart."
            )
            return Finding("warning", detail, "See that the job which imports them still runs.")
    age = lasting(samples.now - samples.heeded[0].time)
    return Finding("ok", f"Events seem to come only from files. The newest is {age} old.")


def _may_be_from_a_file(samples: Samples, event: Event) -> bool:
    """Imports of earlier releases did not mark their events."""
    row = imports.c
    unmarked = (row.kind == "events") & (row.status == "succeeded") & row.after_arrival.is_(None)
    return bool(
        samples.connection.scalar(sa.select(sa.exists().where(unmarked, row.touched_at >= event.time)))
    )


def _are_prompt(sent: Sequence[Event]) -> bool:
    """Whether they come as they happen. One that is sent without a time gets it to the microsecond."""
    return any(each.list_id or each.time % 1_000 for each in sent[:_STUDIED_EVENTS])


def _why_unusual(samples: Samples, silence: int) -> str | None:
    sent, since = samples.sent, samples.now - silence
    if silence < _WEEK:
        has_two_weeks = _visits_between(samples, 0, since - 2 * _WEEK) > 0
        weeks = (_WEEK, 2 * _WEEK) if has_two_weeks else (_WEEK,)
        if all(
            _visits_between(samples, since + _CLOSING - back, samples.now - back) >= _MANY for back in weeks
        ):
            when = "each of the two weeks" if has_two_weeks else "the week"
            return f"In {when} before, the same hours had {_MANY} visits or more."
    if silence < DAY or _visits((each.user, each.time) for each in sent) < _MANY:
        return None
    gap = max(later.time - earlier.time for later, earlier in pairwise(sent))
    has_seen_a_night = since - sent[-1].time >= DAY
    if silence > _TIMES_THE_LONGEST_GAP * gap and (has_seen_a_night or silence >= _LONG_WEEKEND):
        return f"The longest pause between {latest(len(sent), 'such event')} was {lasting(gap)}."
    if silence >= _WEEK and _visits_between(samples, since - silence, since) >= _MANY:
        return f"As long a time before it had {_MANY} visits or more."
    return None


def _visits_between(samples: Samples, start: int, end: int) -> int:
    """Among the last events of that time."""
    row, meanings = events.c, samples.known_types.meanings
    query = sa.select(*row["user_id", "timestamp", "type", "import_id"])
    query = query.where(row.timestamp > start, row.timestamp <= end).order_by(row.timestamp.desc())
    return _visits(
        (user, time)
        for user, time, name, source in samples.connection.execute(query.limit(_PROBED)).all()
        if source is None and meanings.get(name) != "ignored"
    )


def _visits(seen: Iterable[tuple[str, int]]) -> int:
    """A user counts once an hour, or one large basket would make a busy evening."""
    return len({(user, time // HOUR) for user, time in seen})


def _stopped_purchases(samples: Samples) -> Finding | None:
    """They often come from other code than views do, which can break alone."""
    kinds = samples.known_types.declared
    last = samples.newest_of(kinds, samples.now - _GIVEN_UP)
    if last is None or last.import_id or samples.now - last.time < _SHORTEST_FOR_BATCHES:
        return None
    meanings = samples.known_types.meanings
    before = [
        each
        for each in samples.events_until(last.time)
        if each.import_id is None and (each.type in kinds or meanings.get(each.type) != "ignored")
    ]
    buyers = len({each.user for each in before if each.type in kinds})
    since = sum(each.time > last.time for each in samples.sent)
    if min(buyers, buyers * since / len(before)) < _MANY:
        return None
    detail = (
        f"The newest purchase is {lasting(samples.now - last.time)} old, and at least {since:,} other events "
        f"came after it. Among the {len(before):,} events up to it, {buyers:,} users bought."
    )
    return Finding("warning", detail, "See that your checkout still sends its events.")
