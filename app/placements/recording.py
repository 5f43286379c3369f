"""A bounded buffer of served lists and missed searches, which a thread stores. It fails no request."""

import logging
import time
from collections import Counter, deque
from contextlib import suppress
from threading import Event, Lock, Thread

import sqlalchemy as sa

from app.core.access.tokens import Visitor
from app.core.database import REQUEST_SECONDS, Database, clock, time_limit
from app.core.errors import RateLimited, Unavailable
from app.core.http.limits import TokenBuckets
from app.core.values import batches, now
from app.events.locks import hold_off_merges
from app.events.tables import NEWEST_ARRIVAL
from app.placements.batches import LONGEST_WAIT, Batch, Record, day_of, time_of
from app.placements.erasure import erased_meanwhile, without_erased
from app.placements.impressions import Impression, write_impressions
from app.placements.misses import Miss, write_misses
from app.placements.summing import Aggregator
from app.placements.tables import list_batches

MOST_ENTRIES = 1_000_000  # in the buffer, where a list counts as its items and ten more
DAILY_LISTS = 10_000  # of one visitor's token; any more are served, but not recorded
_BATCH_ENTRIES, _PER_LIST = 10_000, 10  # a batch is summed in one transaction
_MOST_MISSES = 20_000  # in the buffer; the oldest make room
_FLUSH_SECONDS = 0.5
_UNSUMMED_SECONDS = 15  # after so long no worker seems to run, and a server does the summing

logger = logging.getLogger(__name__)


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database, self._aggregator = database, Aggregator(database)
        self._waiting: deque[Record] = deque()
        self._tokens: dict[str, str] = {}  # the hash, by the id of each visitor's list that waits
        self._shown: dict[str, dict[str, Impression]] = {}  # by user and id, of those that wait and rotate
        self._misses = deque[tuple[Miss, str | None]](maxlen=_MOST_MISSES)  # each with its token's hash
        self._budgets = TokenBuckets(DAILY_LISTS, "lists", seconds=86_400)
        self._entries = 0
        self._dropped: Counter[tuple[int, int, str]] = Counter()
        self._changing, self._flushing, self._stopping = Lock(), Lock(), Event()
        self._thread = Thread(target=self._keep_up, name="recorder", daemon=True)
        self._look_at: float | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=1)

    def add(self, record: Record, visitor: Visitor | None = None, shown: Impression | None = None) -> None:
        with suppress(RateLimited), self._changing:
            if self._entries + _size(record) <= MOST_ENTRIES:
                if visitor:
                    self._budgets.spend(visitor.token_hash)
                    self._tokens[record[0]] = visitor.token_hash
                if shown:
                    self._shown.setdefault(shown.user_id, {})[shown.list_id] = shown
                self._waiting.append(record)
                self._entries += _size(record)
                return
        self.drop(*record[:3])

    def add_miss(self, miss: Miss | None, visitor: Visitor | None = None) -> None:
        if miss:
            with suppress(RateLimited), self._changing:
                if visitor and miss.found_part is not None:
                    self._budgets.spend(visitor.token_hash)
                self._misses.append((miss, visitor and visitor.token_hash))

    def shown_to(self, user: str) -> list[Impression]:
        """The user's impressions that the database may still lack."""
        with self._changing:
            return list(self._shown[user].values()) if user in self._shown else []

    def forget_shown(self, user: str) -> None:
        with self._changing:
            self._shown.pop(user, None)

    def drop(self, list_id: str, comparison: int, variant: str) -> None:
        with self._changing:
            self._dropped[comparison, day_of(list_id), variant] += 1

    def flush(self) -> None:
        """Store what waits now. If the database is away, it goes on waiting."""
        with self._flushing:
            left = len(self._waiting)
            while (batch := self._oldest()).lists or batch.dropped:
                self._store(batch)
                self._forget(batch)
                if (left := left - len(batch.lists)) <= 0:
                    break
            self._store_misses()

    def _store_misses(self) -> None:
        with self._changing:
            waiting = list(self._misses)
        recent = [each for each in waiting if time_of(each[0].list_id) >= now() - LONGEST_WAIT]
        for some in batches(recent):
            with self._database.write() as connection:
                hold_off_merges(connection)
                users = {miss.list_id: miss.user_id for miss, _ in some}
                erased = erased_meanwhile(connection, users, {miss.list_id: own for miss, own in some if own})
                if misses := [miss for miss, _ in some if miss.list_id not in erased]:
                    write_misses(connection, misses)
        with self._changing:
            done = set(waiting)
            while self._misses and self._misses[0] in done:
                self._misses.popleft()

    def _oldest(self) -> Batch:
        with self._changing:
            while self._waiting and time_of(self._waiting[0][0]) < now() - LONGEST_WAIT:
                list_id, comparison, variant, *_ = self._take_oldest()
                self._dropped[comparison, day_of(list_id), variant] += 1
            batch, size = Batch([], [(*key, count) for key, count in self._dropped.items()]), 0
            for record in self._waiting:
                batch.lists.append(record)
                if (size := size + _size(record)) >= _BATCH_ENTRIES:
                    break
        return batch

    def _store(self, batch: Batch) -> None:
        with self._database.write() as connection:
            hold_off_merges(connection)
            tokens = {each[0]: token for each in batch.lists if (token := self._tokens.get(each[0]))}
            kept = without_erased(connection, batch.lists, tokens)
            shown = (self._shown.get(user or "", {}).get(list_id) for list_id, _, _, user, _ in kept)
            write_impressions(connection, list(filter(None, shown)))
            content = batch._replace(lists=kept).as_text()
            row = {"created_at": clock(connection), "content": content, "arrival": NEWEST_ARRIVAL}
            connection.execute(list_batches.insert().values(row))
        self._look_at = self._look_at or time.monotonic() + _UNSUMMED_SECONDS + 1
        if batch.dropped:
            logger.warning("%d lists were served but not recorded.", sum(each[3] for each in batch.dropped))

    def _forget(self, batch: Batch) -> None:
        with self._changing:
            for _ in batch.lists:
                self._take_oldest()
            self._dropped -= Counter({each[:3]: each[3] for each in batch.dropped})

    def _take_oldest(self) -> Record:
        record = self._waiting.popleft()
        self._entries -= _size(record)
        self._tokens.pop(record[0], None)
        if (shown := self._shown.get(user := record[3] or "")) and shown.pop(record[0], None) and not shown:
            del self._shown[user]
        return record

    def _keep_up(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.wait(_FLUSH_SECONDS)
            try:
                with suppress(Unavailable), time_limit(REQUEST_SECONDS):  # the poller logs an outage
                    self.flush()
                    if not is_last and self._look_at and time.monotonic() > self._look_at:
                        self._stand_in_for_worker()
            except Exception:
                logger.exception("Could not record the served lists.")
                self._stopping.wait(_UNSUMMED_SECONDS)

    def _stand_in_for_worker(self) -> None:
        """Sum the stored batches if the oldest has waited too long, or else plan the next look."""
        with self._database.read() as connection:
            waited = connection.scalar(sa.select(clock(connection) - sa.func.min(list_batches.c.created_at)))
        if waited is not None and waited > _UNSUMMED_SECONDS * 1_000_000:
            self._aggregator.keep_up(_FLUSH_SECONDS)
        else:
            self._look_at = None if waited is None else time.monotonic() + _UNSUMMED_SECONDS


def _size(record: Record) -> int:
    return len(record[4] or ()) + _PER_LIST
