"""One version in full: its record, and what it learned."""

from dataclasses import asdict

import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database
from app.ratings.schemas import ScaleReply
from app.serving.snapshot import Snapshot
from app.training import store
from app.training.schemas import ModelDetails, ModelReply, NamedItem, StyleReply, TasteReply
from models.version.insights import describe


def read_details(database: Database, served: Snapshot, version: int) -> ModelDetails:
    model = served.model if served.version == version else store.load_version(database, version)
    with database.read() as connection:
        deleted = connection.scalars(sa.select(items.c.id).where(items.c.deleted)).all()
    learned = describe(model, without=deleted)
    named = {item for taste in learned.tastes for item in (*taste.likes, *taste.dislikes)}
    with database.read() as connection:
        stored = store.describe_version(connection, version)
        rows = connection.execute(sa.select(items.c.id, items.c.title).where(items.c.id.in_(named)))
        titles = {row.id: row.title for row in rows}

    def with_titles(ids: list[str]) -> list[NamedItem]:
        return [NamedItem(item=item, title=titles.get(item)) for item in ids]

    return ModelDetails(
        **dict(ModelReply.of(stored)),
        scale=ScaleReply.of(model.rating_model.scale) if model.predicts_ratings else None,
        history=stored.record["history"],
        styles=[StyleReply(**asdict(style)) for style in learned.styles],
        tastes=[
            TasteReply(
                share=taste.share, likes=with_titles(taste.likes), dislikes=with_titles(taste.dislikes)
            )
            for taste in learned.tastes
        ],
    )
