"""The items' texts, read for training."""

import logging
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from app.catalog.sentence_model import NoSentenceModel
from app.catalog.tables import items
from app.catalog.texts import HAS_TEXT, read_texts
from app.catalog.vectors import Embedder, read_vectors
from app.core.database import Database
from app.core.settings import Settings
from models.data.texts import Texts

logger = logging.getLogger(__name__)


def load_texts(database: Database, after_page: Callable[[], None], ids: Sequence[str], most: int) -> Texts:
    """The texts, and any sentence vectors, of the first `most` of these items that have a text."""
    with database.read() as connection:
        described = set(connection.scalars(sa.select(items.c.id).where(HAS_TEXT)))
        by_item = dict(read_texts(connection, [item for item in ids if item in described][:most]))
    if not (model := Settings().text_model):
        return Texts(by_item)
    embedder = Embedder(database, model)
    try:
        embedder.embed(list(by_item), lambda _done: after_page())
    except NoSentenceModel as error:
        logger.warning("%s", error.detail)
        return Texts(by_item)
    with database.read() as connection:
        return Texts(by_item, read_vectors(connection, embedder.key, list(by_item)), embedder.key)
