"""Helpers that the tests of backups share."""

import lzma
from contextlib import closing

import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.backups.service import back_up
from app.core.database import Database
from app.core.settings import Settings
from app.main import create_app
from tests.app.releases.make_fixture import FOLDER
from tests.app.support import ADMIN_KEY, API_KEY, bearer


def contents(database):
    """Every row of every table that is really there. As text, so that the order of JSON's keys counts."""
    with database.read() as connection:
        found = sa.MetaData()
        found.reflect(connection)
        return {
            name: sorted(
                repr(tuple(row)) for row in connection.execute(sa.select(*map(_cell, _columns(table))))
            )
            for name, table in found.tables.items()
        }


def _columns(table):
    return sorted(table.c, key=lambda column: column.name)


def _cell(column):
    return sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON) else column


def serving(database):
    settings = Settings(database_url=database.portable_url, admin_key=ADMIN_KEY, api_key=API_KEY)
    return TestClient(create_app(settings), base_url="http://127.0.0.1", headers=bearer(ADMIN_KEY))


def back_up_release(name, file):
    """Back up what an earlier release stored, and give that database, which is closed."""
    copy = file.parent.with_name(f"{name}.db")
    copy.write_bytes(lzma.decompress((FOLDER / f"{name}.db.xz").read_bytes()))
    with closing(Database(f"sqlite:///{copy}")) as source:
        back_up(source, file)
    return source
