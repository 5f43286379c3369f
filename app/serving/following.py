"""Following what one version does not know: new items, their first ratings, and the newest events."""

from collections import deque
from collections.abc import Sequence
from threading import Lock

import numpy as np

from app.core.background import Pace
from app.core.database import Database
from app.core.state import read_state
from app.events.recent import EventColumns
from app.events.totals import events_revision
from app.events.window import Windows
from app.ratings.service import count_ratings, sum_ratings_of
from app.serving.index import CatalogIndex
from app.serving.new_items import MOST_NEW_ITEMS, NewItemIndex
from app.serving.records import ItemRecord
from models.data.catalog import NOTHING_LIVE, FirstRatings, LiveCounts, LiveData
from models.data.vocabulary import UNKNOWN
from models.ranking.products import sources_at
from models.scorers.content.scorer import ContentScorer
from models.scorers.live import LiveScorer
from models.version.recommender import Recommender

_WITH_A_WRITE, _IN_BACKGROUND = 20, 500  # how many items are placed at once
_COUNTED_EVENTS = 50_000
_QUICK_SECONDS, _REST = 0.05, 10


class LiveFollower:
    """Keeps the `LiveData` of one version up to date, for one numbering of the catalogue's rows."""

    def __init__(
        self, database: Database, windows: Windows, model: Recommender, catalog: CatalogIndex
    ) -> None:
        self._database, self._windows, self._model, self._catalog = database, windows, model, catalog
        live = model.ranker.scorers.get(LiveScorer.name)
        content = model.ranker.scorers.get(ContentScorer.name)
        self._live = live if isinstance(live, LiveScorer) else None
        self._new_items = (
            NewItemIndex(model, content, catalog) if isinstance(content, ContentScorer) else None
        )
        self._changes: deque[tuple[Sequence[ItemRecord], CatalogIndex]] = deque()
        self._placing = Lock()
        self._counts: LiveCounts | None = None
        self._ratings, self._data = NOTHING_LIVE.ratings, NOTHING_LIVE
        self._counts_of: tuple[int, int] | None = None
        self._ratings_of: tuple[int, int] | None = None
        self._counts_pace, self._ratings_pace, self._vectors_pace = (
            Pace(_REST, _QUICK_SECONDS),
            Pace(_REST, _QUICK_SECONDS),
            Pace(_REST, _QUICK_SECONDS),
        )
        if self._new_items:
            ids = (*catalog.ids_at(catalog.new_rows), *self._new_items.young)
            self.note([catalog.records[item] for item in ids], catalog)

    @property
    def live(self) -> LiveData:
        """The same object for as long as nothing has changed."""
        old = self._data
        new = LiveData(self._new_items.placed if self._new_items else None, self._counts, self._ratings)
        if (
            new.new_items is not old.new_items
            or new.counts is not old.counts
            or new.ratings is not old.ratings
        ):
            self._data = new
        return self._data

    def note(self, changed: Sequence[ItemRecord], catalog: CatalogIndex) -> None:
        self._catalog = catalog
        if self._new_items:
            self._changes.append((changed, catalog))

    def place_first(self) -> None:
        """Place new items before a version serves, so that the newest never drop out of lists."""
        if self._new_items:
            self._place(self._new_items, _IN_BACKGROUND)

    def place_few(self) -> None:
        """Place a small write's items at once, so that its sender finds them. A large one's wait."""
        if self._new_items and self._changes and self._placing.acquire(blocking=False):
            try:
                if sum(len(changed) for changed, _ in list(self._changes)) <= _WITH_A_WRITE:
                    self._place(self._new_items, _WITH_A_WRITE)
            finally:
                self._placing.release()

    def catch_up(self) -> bool:
        """One round of the work. Returns whether more items wait."""
        if self._live:
            self._follow_activity(self._live)
        if self._new_items is None:
            return False
        with self._placing:
            if self._vectors_pace.is_due:
                with self._vectors_pace.working(), self._database.read() as connection:
                    self._new_items.look_for_vectors(connection)
            self._place(self._new_items, _IN_BACKGROUND)
            return self._new_items.waiting > 0

    def _place(self, new_items: NewItemIndex, most: int) -> None:
        while self._changes:
            new_items.note(*self._changes.popleft())
        if new_items.waiting:
            with self._database.read() as connection:
                new_items.place(connection, self._catalog, most)

    def _follow_activity(self, live: LiveScorer) -> None:
        with self._database.read() as connection:
            state, changes = read_state(connection), events_revision(connection)
        if changes and (changes, state.history_revision) != self._counts_of and self._counts_pace.is_due:
            with self._counts_pace.working():
                recent = self._windows.interest.caught_up(state.history_revision)
                events = None if recent is None else recent.of_people.part(slice(_COUNTED_EVENTS))
                if events is not None and self._take_counts(live, events):
                    self._counts_of = changes, state.history_revision
        source = state.ratings_revision, self._catalog.row_count  # a rating may come before its item
        if source != self._ratings_of and self._ratings_pace.is_due:
            with self._ratings_pace.working():
                self._count_first_ratings()
            self._ratings_of = source

    def _take_counts(self, live: LiveScorer, events: EventColumns) -> bool:
        """Returns false if the catalogue has yet to load some item."""
        codes, places = np.unique(events.items, return_inverse=True)
        names = self._windows.items.names
        rows = self._catalog.positions([names[code] for code in codes.tolist()])[places]
        known = rows != UNKNOWN
        self._counts = live.count(
            events.users[known], sources_at(self._catalog, rows[known]), events.times[known]
        )
        return bool(known.all())

    def _count_first_ratings(self) -> None:
        catalog, scale = self._catalog, self._model.scale
        newest = np.sort(catalog.new_rows)[-MOST_NEW_ITEMS:]
        if scale is None or not len(newest):
            return
        with self._database.read() as connection:
            found = sum_ratings_of(connection, catalog.ids_at(newest), scale.least_liked)
            total = count_ratings(connection) if found else 0
        if not found:
            self._ratings = NOTHING_LIVE.ratings
            return
        rows, places = np.unique(sources_at(catalog, catalog.positions(found)), return_inverse=True)
        counts, sums, likes = (np.bincount(places, each) * 1.0 for each in np.array(list(found.values())).T)
        since = max(total - self._model.record.get("ratings", 0), int(counts.sum()))
        self._ratings = FirstRatings(rows, counts.astype(int), sums, likes.astype(int), since)
