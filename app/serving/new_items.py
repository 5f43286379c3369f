"""Cold start for items: each new one is placed among the trained items that are nearest to it by text."""

from collections.abc import Iterable
from itertools import islice
from operator import attrgetter

import numpy as np
from sqlalchemy import Connection

from app.catalog.texts import read_texts
from app.catalog.vectors import read_vectors
from app.serving.index import CatalogIndex
from app.serving.records import ItemRecord
from models.data.catalog import NewItems
from models.ranking.products import source_ids
from models.scorers.content.scorer import ContentScorer
from models.version.recommender import Recommender

MOST_NEW_ITEMS = 20_000  # the most recently written; each adds to the time of every list

_YOUNG_SHARE, _FEW = 0.05, 10


class NewItemIndex:
    """The new items' nearest trained items, kept up as texts arrive or change. Not thread-safe."""

    def __init__(self, model: Recommender, content: ContentScorer, catalog: CatalogIndex) -> None:
        self.placed: NewItems | None = None
        self.young = _young(model, catalog)
        self._model, self._content = model, content
        self._revisions: dict[str, int] = {}  # of the texts that are placed or waiting, the oldest first
        self._waiting: dict[str, None] = {}
        self._without_vector: set[str] = set()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def note(self, changed: Iterable[ItemRecord], catalog: CatalogIndex) -> None:
        """Queue the new items whose text has changed, and drop those that have none or are too old."""
        known, trained, gone = self._revisions, self._model.items, []
        new = [each for each in changed if each.item not in trained or each.item in self.young]
        sources = source_ids(catalog, [each.item for each in new])
        for record in sorted(new, key=attrgetter("text_revision")):
            if not record.may_have_text or sources.get(record.item, "") in trained:
                gone += [record.item] * (record.item in known)
            elif known.get(record.item) != record.text_revision:
                known.pop(record.item, None)
                known[record.item], self._waiting[record.item] = record.text_revision, None
        for item in gone:
            del known[item]
        gone += (oldest := list(islice(known, max(len(known) - MOST_NEW_ITEMS, 0))))
        for item in oldest:
            del known[item]
        for item in gone:
            self._waiting.pop(item, None)
        self._without_vector.difference_update(gone)
        self._remove(gone, catalog)

    def look_for_vectors(self, connection: Connection) -> None:
        """An item that was placed by its words is placed again once its sentence vector is stored."""
        found = read_vectors(connection, self._content.sentence_model, list(self._without_vector))
        self._waiting |= dict.fromkeys(found)
        self._without_vector.difference_update(found)

    def place(self, connection: Connection, catalog: CatalogIndex, most: int) -> None:
        """Find the nearest trained items of the `most` newest that are waiting."""
        ids, model = list(islice(reversed(self._waiting), most)), self._content.sentence_model
        texts = dict(read_texts(connection, ids))
        vectors = read_vectors(connection, model, ids) if model else {}
        size = self._content.index.sentences.shape[1]
        embedded = [item for item in texts if len(vectors.get(item, ())) == size > 0]
        plain = sorted(texts.keys() - embedded)
        self._remove(ids, catalog)
        for own, sentences in (
            (plain, None),
            (embedded, np.array([vectors[i] for i in embedded], np.float32)),
        ):
            if own:
                more = self._content.place(catalog.positions(own), [texts[item] for item in own], sentences)
                if len(more.rows):
                    self.placed = more if self.placed is None else self.placed.followed_by(more)
        self._without_vector.update(item for item in plain if model and item not in vectors)
        for item in ids:
            del self._waiting[item]

    def _remove(self, ids: list[str], catalog: CatalogIndex) -> None:
        if self.placed is not None and (is_gone := np.isin(self.placed.rows, catalog.rows_of(ids))).any():
            self.placed = None if is_gone.all() else self.placed.part(np.flatnonzero(~is_gone))


def _young(model: Recommender, catalog: CatalogIndex) -> frozenset[str]:
    """Trained items that few have had, but whose texts are among the newest. They are still placed.

    Otherwise a new item's first rating would sink it at the next training.
    """
    new = set(catalog.ids_at(np.arange(len(model.items), catalog.row_count)))
    # In the records' own order, which takes half as long as looking each one up.
    trained = [each for each in catalog.records.values() if each.item not in new]
    revisions = np.zeros(len(model.items), np.int64)
    revisions[: len(trained)] = [each.text_revision for each in trained]
    newest = np.flatnonzero(revisions > np.quantile(revisions, 1 - _YOUNG_SHARE, method="lower"))
    rows = model.items.positions(trained[place].item for place in newest.tolist())
    return frozenset(model.items.at(rows[model.people[rows] < _FEW]))
