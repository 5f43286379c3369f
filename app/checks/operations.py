"""Whether a worker runs, and whether the feeds come in."""

import sqlalchemy as sa

from app.admin.advice import NO_WORKER
from app.checks.schemas import Finding, together
from app.checks.wording import lasting, listed, quoted
from app.core.values import SECOND, now
from app.imports.feeds import Feed, read_feeds
from app.imports.tables import feeds
from app.jobs.presence import count_workers
from app.jobs.tables import jobs
from app.placements.wording import counted
from models.data.profile import DAY, HOUR

_MISSED_RUNS = 3
_FAILURES = {
    "failed": ("failed", "See why on the console's Feeds screen, mend the feed, and run it again."),
    "held_back": (
        "was held back, since its file may be incomplete",
        "If the feed is right, confirm its run on the console's Feeds screen. If not, mend its source.",
    ),
}


def check_worker(connection: sa.Connection) -> Finding:
    if running := count_workers(connection):
        return Finding("ok", f"{counted(running, 'worker')} gave a sign of life in the last 30 seconds.")
    count = sa.select(sa.func.count())
    waiting = {
        "job": connection.scalar(count.where(jobs.c.status.in_(("queued", "running")))),
        "feed": connection.scalar(count.where(feeds.c.due_at <= now())),
    }
    remedy = f"{NO_WORKER.remedy} `foretaste serve` has its own, unless it is given --no-worker."
    if named := [counted(number, noun) for noun, number in waiting.items() if number]:
        return Finding("problem", f"{NO_WORKER.finding} Waiting now: {listed(named)}.", remedy)
    return Finding("warning", NO_WORKER.finding, remedy)


def check_feeds(connection: sa.Connection) -> Finding:
    if not (found := read_feeds(connection)):
        return Finding("ok", "There are no feeds.")
    if faults := [fault for feed in found if (fault := _fault_of(feed))]:
        return together(faults)
    return Finding(
        "ok", f"Of {counted(len(found), 'feed')}, none is overdue, and none failed in its last run."
    )


def _fault_of(feed: Feed) -> Finding | None:
    """A run's error may quote the file or the address, so it is left to the owner's own screen."""
    age = None if feed.succeeded_at is None else now() - feed.succeeded_at
    is_stale = age is None or age > max(DAY, _MISSED_RUNS * feed.every * SECOND)
    since = "It has never succeeded." if age is None else f"It last succeeded {lasting(age)} ago."
    if feed.status in _FAILURES:
        what, remedy = _FAILURES[feed.status]
        detail = f"The last run of the feed {quoted(feed.name)} {what}. {since}"
        return Finding("problem" if is_stale else "warning", detail, remedy, [feed.name])
    if (late := now() - feed.due_at) > HOUR:
        detail = f"The feed {quoted(feed.name)} was due {lasting(late)} ago. {since}"
        return Finding("warning", detail, "See that a worker is running, and is not stuck.", [feed.name])
    return None
