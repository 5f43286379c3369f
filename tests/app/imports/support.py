"""Helpers that several files of import tests share."""

import sqlalchemy as sa

from app.catalog.tables import items
from app.core.state import read_state
from app.events.tables import events
from app.imports.pipeline import Origin, import_file
from app.ratings.tables import ratings


def _importer(kind):
    return lambda database, path, options, progress, **origin: import_file(
        database, kind, path, options, progress, Origin(**origin)
    )


import_ratings, import_events, import_items = map(_importer, ("ratings", "events", "items"))


def quiet(step, done):
    pass


def interrupt_at(step):
    def progress(name, done):
        if name == step:
            raise KeyboardInterrupt

    return progress


def rows_of(database, table=ratings):
    with database.read() as connection:
        return sorted(map(tuple, connection.execute(sa.select(table))))


def state_of(database):
    with database.read() as connection:
        return read_state(connection)


def catalogue(database):
    with database.read() as connection:
        return {row.id: row for row in connection.execute(items.select())}


def visible(database):
    return {item for item, row in catalogue(database).items() if not row.hidden and not row.deleted}


def logged(database, *columns):
    query = sa.select(*events.c[columns or ("user_id", "item_id", "type", "value")])
    with database.read() as connection:
        return [tuple(row) for row in connection.execute(query.order_by(*events.c["timestamp", "item_id"]))]
