"""The snapshot that this process serves from, kept up to date by polling the database."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection, func, select

from app.catalog.synonyms import read_synonyms
from app.core.background import Pace
from app.core.database import REQUEST_SECONDS, Database, limit_time, time_limit
from app.core.errors import DatabaseUnavailable, NotReady, Unavailable
from app.core.runtime import release_free_memory
from app.core.state import State, read_state
from app.events.known_types import read_known_types
from app.events.popularity import InterestCounts
from app.events.tables import events
from app.events.window import Windows
from app.ratings.service import count_ratings_by_item
from app.serving import attributes
from app.serving.following import LiveFollower
from app.serving.index import CatalogIndex
from app.serving.records import read_records
from app.serving.searching import warm_up_search
from app.serving.sharing import SharedVersions
from app.serving.snapshot import Snapshot
from app.training.store import load_version
from app.training.tables import model_versions
from models.data.options import Language
from models.scorers.text.index import WordIndex
from models.scorers.text.synonyms import Synonyms
from models.version.warm_up import warm_up

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
_RETRY_DAMAGED_SECONDS = 30
_LOCK_SECONDS = 5
_RELEASE_SECONDS = 5
_LOAD_SECONDS = 600
# Counting ratings scans them all. Once that is slow, it gets only a small share of the time.
_QUICK_COUNT_SECONDS = 0.1
_REST_PER_COUNT = 10
_NEWEST_EVENT = select(func.max(events.c.timestamp))


class Live:
    """Holds the current snapshot, and swaps in a new one when the database has changed."""

    def __init__(
        self,
        database: Database,
        new_item_share: float = 0.0,
        shared: SharedVersions | None = None,
        language: Language | None = None,
    ) -> None:
        """Without a `language`, it cannot search."""
        self._database, self._shared, self._language = database, shared, language
        self._pinned: int | None = None
        self._snapshot = Snapshot(
            catalog=CatalogIndex(text=self._empty_word_index()), new_item_share=new_item_share
        )
        self._ready = False
        # Two locks, so that a write never waits for a model to load.
        self._loading = threading.Lock()
        self._swapping = threading.Lock()
        self._stopping = threading.Event()
        self._poller = threading.Thread(target=self._poll, name="live-state", daemon=True)
        self.database_away = False
        self._damaged_activation: int | None = None
        self._retry_damaged_at = 0.0
        self._recounting = Pace(_REST_PER_COUNT, _QUICK_COUNT_SECONDS)
        self._interest_counts = InterestCounts()
        self.windows = Windows(database)
        self._follower: LiveFollower | None = None
        self._following = threading.Lock()
        self._live_data_poller = threading.Thread(target=self._poll_live_data, name="live-data", daemon=True)

    @property
    def snapshot(self) -> Snapshot:
        if not self._ready:
            raise NotReady("The server has not loaded its model and catalogue yet. Its log says why.")
        return self._snapshot

    @property
    def loaded(self) -> Snapshot:
        """Return the current snapshot, even if it is not ready to serve."""
        return self._snapshot

    def pinned_to(self, version: int) -> "Live":
        """A second `Live`, with a catalogue of its own, that takes this version for the active one."""
        other = Live(self._database, shared=self._shared, language=self._language)
        other._pinned, other.windows = version, self.windows
        return other

    def start(self) -> None:
        attributes.warm_up()
        warm_up_search()
        self.refresh()
        if self._snapshot.version is None:  # or the first list would compile its kernels while others wait
            warm_up(self._snapshot.model)
        with suppress(Unavailable):
            self._follow_live_data()
        self._poller.start()
        self._live_data_poller.start()

    def stop(self) -> None:
        self._stopping.set()
        self._poller.join(timeout=0.5)
        self._live_data_poller.join(timeout=0.5)

    def follow_write(self) -> None:
        """Load what this process has just committed. The write stands even if the database now goes away."""
        with suppress(Unavailable):
            self._follow_data()
            if follower := self._follower:
                follower.place_few()
                self._publish(follower, in_background=False)

    def refresh(self) -> None:
        """Catch up with the database. Whatever cannot be loaded stays as it was."""
        with self._loading, time_limit(REQUEST_SECONDS):
            try:
                state = self._follow_data(in_background=True)
                if state.active_version not in (None, self._snapshot.version):
                    self._follow_model(state)
            except Unavailable as error:
                if not self.database_away:
                    logger.warning("Answering from memory. %s", error.detail)
                self.database_away = True
                return
            if self.database_away:
                logger.info("The database is back.")
            self.database_away = False
            self._ready = self._ready or state.active_version == self._snapshot.version

    def refresh_live_data(self) -> None:
        """Place all waiting items, and count the newest events and ratings."""
        while self._follow_live_data() and not self._stopping.is_set():
            pass

    def _follow_live_data(self) -> bool:
        if (follower := self._follower) is None:
            return False
        with self._following, time_limit(_LOAD_SECONDS):
            is_behind = follower.catch_up()
        self._publish(follower, in_background=True)
        return is_behind

    def _publish(self, follower: LiveFollower, *, in_background: bool) -> None:
        if follower.live is not self._snapshot.catalog.live:
            with self._swap_lock(in_background=in_background):
                if follower is self._follower:
                    catalog = replace(self._snapshot.catalog, live=follower.live)
                    self._snapshot = replace(self._snapshot, catalog=catalog)

    def _poll_live_data(self) -> None:
        """Apart from the other poller, so that placing many items holds up no change of stock."""
        while not self._stopping.wait(POLL_SECONDS):
            try:
                self.refresh_live_data()
            except Unavailable:
                pass  # the other poller logs an outage
            except Exception:
                logger.exception("Could not follow the new items and events.")
                self._stopping.wait(_RETRY_DAMAGED_SECONDS)

    def _poll(self) -> None:
        release_at = 0.0
        while not self._stopping.wait(POLL_SECONDS):
            # Not just once after a swap, since a request may hold the old model for a while yet.
            if time.monotonic() > release_at:
                release_at = time.monotonic() + _RELEASE_SECONDS
                release_free_memory()
            try:
                self.refresh()
            except Exception:
                logger.exception("Could not catch up with the database.")

    @contextmanager
    def _swap_lock(self, *, in_background: bool) -> Iterator[None]:
        """Times out unless `in_background`, as the lock's holder may be waiting on a hung database."""
        if not self._swapping.acquire(timeout=-1 if in_background else _LOCK_SECONDS):
            raise DatabaseUnavailable("The database is busy.")
        try:
            yield
        finally:
            self._swapping.release()

    def _follow_data(self, *, in_background: bool = False) -> State:
        """Load changes to the data. A request leaves a slow catalogue load or count to the poller."""
        with self._swap_lock(in_background=in_background), self._database.read() as connection:
            state = read_state(connection)
            if self._pinned is not None:
                state = replace(state, active_version=self._pinned)
            if state.active_version != self._snapshot.active_version:
                self._snapshot = replace(self._snapshot, active_version=state.active_version)
            self._follow_log(connection, state)
            if self._language and state.synonyms_revision != self._snapshot.synonyms_revision:
                own = Synonyms(read_synonyms(connection).synonyms, self._language)
                self._snapshot = replace(
                    self._snapshot, synonyms=own, synonyms_revision=state.synonyms_revision
                )
            is_untrained = state.active_version is None and self._snapshot.version is None
            if is_untrained and self._interest_counts.refresh(connection, state.history_revision):
                self._snapshot = replace(self._snapshot, counted_revision=-1)
            seen = self._snapshot
            new_catalog = state.catalog_revision != seen.catalog_revision or state.scale != seen.scale
            was_restored = state.catalog_revision < seen.catalog_revision
            is_counted = state.ratings_revision == seen.counted_revision and not was_restored
            new_counts = is_untrained and not is_counted
            if in_background and (new_catalog or new_counts):
                limit_time(connection, _LOAD_SECONDS)
            if new_catalog:
                catalog = self._follow_catalog(connection, seen, state)
                seen = replace(
                    seen, scale=state.scale, catalog=catalog, catalog_revision=state.catalog_revision
                )
                if seen.model.scale != state.scale:
                    seen = replace(seen, model=seen.model.with_scale(state.scale))
                self._snapshot = seen
            if new_counts:
                self._recount(connection, state)
        return state

    def _follow_log(self, connection: Connection, state: State) -> None:
        seen, revision = self._snapshot, state.history_revision
        known_types, newest = (
            read_known_types(connection),
            connection.scalar(_NEWEST_EVENT),
        )  # neither has a revision
        if (revision, known_types, newest) != (seen.history_revision, seen.known_types, seen.newest_event):
            self._snapshot = replace(
                seen, known_types=known_types, newest_event=newest, history_revision=revision
            )

    def _follow_catalog(self, connection: Connection, seen: Snapshot, state: State) -> CatalogIndex:
        read = partial(read_records, connection, described=self._language is not None)
        if state.catalog_revision < seen.catalog_revision:  # a backup was restored
            model = seen.model
            catalog = CatalogIndex.of(
                model.items, read(-1), model.people, model.pools, self._empty_word_index()
            )
            self._follower = LiveFollower(self._database, self.windows, seen.model, catalog)
            return catalog
        catalog = seen.catalog.updated(changed := read(seen.catalog_revision))
        if self._follower:
            self._follower.note(changed, catalog)
        return catalog

    def _empty_word_index(self) -> WordIndex | None:
        return None if self._language is None else WordIndex(self._language)

    def _recount(self, connection: Connection, state: State) -> None:
        if not self._recounting.is_due:
            return
        with self._recounting.working():
            counts = self._interest_counts.added_to(count_ratings_by_item(connection))
            catalog = self._snapshot.catalog.with_rating_counts(counts)
            self._snapshot = replace(self._snapshot, catalog=catalog, counted_revision=state.ratings_revision)

    def _follow_model(self, state: State) -> None:
        version = state.active_version
        backing_off = (
            state.activations == self._damaged_activation and time.monotonic() < self._retry_damaged_at
        )
        if version is None or backing_off:
            return
        try:
            with self._database.read() as connection:
                stored = model_versions.c
                created_at = connection.scalar(select(stored.created_at).where(stored.version == version))
            with time_limit(_LOAD_SECONDS):
                load = partial(load_version, self._database, version)
                model = self._shared.load(f"{version}-{created_at}", load) if self._shared else load()
            warm_up(model)
        except Unavailable:
            raise
        except Exception as error:
            logger.error("Cannot load model version %d; activate another or retrain. %s", version, error)
            self._damaged_activation = state.activations
            self._retry_damaged_at = time.monotonic() + _RETRY_DAMAGED_SECONDS
            with self._swapping:
                self._snapshot = replace(self._snapshot, damaged_version=version)
            return
        with self._swapping:
            model = model.with_scale(self._snapshot.scale)
            catalog = self._snapshot.catalog.indexed_for(model.items, model.people, model.pools)
            follower = LiveFollower(self._database, self.windows, model, catalog)
            follower.place_first()
            catalog, self._follower = replace(catalog, live=follower.live), follower
            self._snapshot = replace(
                self._snapshot, version=version, model=model, created_at=created_at, catalog=catalog
            )
        logger.info("Serving model version %d.", version)
