"""What the database says of jobs, feeds, questionnaires and events, counted so that no scrape hangs."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

from sqlalchemy import func, select

from app.core.background import Pace
from app.core.database import ADMIN_SECONDS, Database, clock, time_limit
from app.core.errors import DatabaseUnavailable
from app.core.state import read_state
from app.events.totals import added_by_type
from app.imports.feeds import Feed, read_feeds
from app.jobs.presence import count_workers
from app.jobs.tables import jobs
from app.questionnaires.tables import questionnaires

_WAIT_SECONDS = 1
# Counting scans the questionnaires. Once that is slow, it gets only a small share of the time.
_QUICK_SECONDS = 0.25
_REST_PER_COUNT = 10


@dataclass(frozen=True)
class Counts:
    active_version: int | None
    jobs: dict[tuple[str, str], int]  # by kind and status
    workers: int
    longest_wait: float
    last_ended: dict[tuple[str, str], float]
    questionnaires: dict[str, int]
    events_added: dict[str, int]  # by type
    feeds: list[Feed]


class Statistics:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counts: Counts | None = None
        self._counting = Thread()
        self._pace = Pace(_REST_PER_COUNT, _QUICK_SECONDS)

    async def latest(self) -> Counts | None:
        """Fresh counts if they come quickly, or else the last ones. None if the last try failed."""
        if not self._counting.is_alive() and self._pace.is_due:
            self._counting = Thread(target=self._refresh, name="statistics", daemon=True)
            self._counting.start()
        deadline = time.monotonic() + _WAIT_SECONDS
        while self._counting.is_alive() and time.monotonic() < deadline:
            await asyncio.sleep(0.005)
        return self._counts

    def _refresh(self) -> None:
        counts = None
        with suppress(DatabaseUnavailable), time_limit(ADMIN_SECONDS), self._pace.working():
            counts = self._count()
        self._counts = counts

    def _count(self) -> Counts:
        job, each = jobs.c, questionnaires.c
        stages = {
            "started": each.created_at,
            "answered": each.answered_at,
            "finished": each.done_at,
            "linked": each.linked_at,
        }
        groups = select(job.kind, job.status, func.count(), func.max(job.finished_at))
        with self._database.read() as connection:
            found = connection.execute(groups.group_by(job.kind, job.status)).all()
            waited = select(clock(connection) - func.min(job.created_at)).where(job.status == "queued")
            reached = connection.execute(select(*map(func.count, stages.values()))).one()
            return Counts(
                active_version=read_state(connection).active_version,
                jobs={(kind, status): count for kind, status, count, _ in found},
                workers=count_workers(connection),
                longest_wait=(connection.scalar(waited) or 0) / 1e6,
                last_ended={(kind, status): ended / 1e6 for kind, status, _, ended in found if ended},
                questionnaires=dict(zip(stages, reached, strict=True)),
                events_added=added_by_type(connection),
                feeds=read_feeds(connection),
            )
