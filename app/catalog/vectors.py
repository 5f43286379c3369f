"""The items' sentence vectors, which are computed once for each text and stored."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import sqlalchemy as sa

from app.catalog.sentence_model import SentenceModel
from app.catalog.tables import item_vectors, items
from app.catalog.texts import HAS_TEXT, TEXT_FIELDS, text_of
from app.core.database import Database, upsert
from app.core.state import read_state
from app.core.values import batches
from models.compute.arrays import Floats, Progress, no_progress

_AT_ONCE = 256

load_model: Callable[[str], SentenceModel] = cache(SentenceModel)


def read_vectors(connection: sa.Connection, key: str, ids: Sequence[str]) -> dict[str, Floats]:
    """The vectors of those items whose present text the model with this `key` has embedded."""
    query = sa.select(items.c.id, item_vectors.c.vector).join(item_vectors, _is_current(key))
    return {
        item: np.frombuffer(vector, "<f2")
        for some in batches(ids)
        for item, vector in connection.execute(query.where(items.c.id.in_(some)))
        if vector
    }


class Embedder:
    """Embeds the texts that lack a vector. Raises NoSentenceModel."""

    def __init__(self, database: Database, model: str) -> None:
        self._database, self._model = database, model
        self._done_revision = -1

    @property
    def key(self) -> str:
        """What its vectors are stored under."""
        return load_model(self._model).key

    def catch_up(self, progress: Progress = no_progress, *, newest_first: bool = False) -> None:
        """A worker starts with the newest and a command with the oldest, so that they share the work."""
        lacking = self._lacking(items.c.id)  # it loads the model, so no transaction may be open yet
        with self._database.read() as connection:
            revision = read_state(connection).catalog_revision
            since = self._done_revision if self._done_revision <= revision else -1  # a backup was restored
            query = lacking.where(items.c.revision > since)
            ids = connection.scalars(query.order_by(items.c.text_revision, items.c.id)).all()
        self.embed(ids[::-1] if newest_first else ids, progress)
        self._done_revision = revision

    def embed(self, ids: Sequence[str], progress: Progress = no_progress) -> None:
        model, query = load_model(self._model), self._lacking(*items.c["id", "text_revision", *TEXT_FIELDS])
        for number, some in enumerate(batches(ids, _AT_ONCE)):
            progress(number * _AT_ONCE / len(ids))
            with self._database.read() as connection:
                found = connection.execute(query.where(items.c.id.in_(some)).order_by(items.c.id))
                rows = found.mappings().all()
            if not rows:
                continue
            texts = [text_of(row).as_prose() for row in rows]
            stored = [
                {"item_id": row["id"], "model": model.key, "text_revision": row["text_revision"]}
                | {"vector": vector.astype("<f2").tobytes() if text else b""}
                for row, text, vector in zip(rows, texts, model.embed(texts), strict=True)
            ]
            with self._database.write() as connection:
                insert = upsert(connection, item_vectors)
                newer = {name: insert.excluded[name] for name in ("model", "text_revision", "vector")}
                connection.execute(
                    insert.on_conflict_do_update(index_elements=["item_id"], set_=newer), stored
                )

    def _lacking(self, *columns: sa.ColumnElement[str]) -> sa.Select[*tuple[str, ...]]:
        return sa.select(*columns).where(HAS_TEXT, ~sa.exists().where(_is_current(self.key)))


def _is_current(key: str) -> sa.ColumnElement[bool]:
    own = item_vectors.c
    return sa.and_(own.item_id == items.c.id, own.model == key, own.text_revision == items.c.text_revision)
