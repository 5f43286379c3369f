"""Helpers that several files of import tests share."""

import sqlalchemy as sa

from app.core.state import read_state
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
