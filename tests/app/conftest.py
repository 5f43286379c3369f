"""Every test that asks for a database runs on SQLite and, when one is named, on PostgreSQL."""

import shutil
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.core.database import Database
from app.core.settings import Settings
from app.main import create_app
from app.training import store
from app.training.service import train_model
from models.data.options import TrainingOptions
from tests.app.support import (
    ADMIN_KEY,
    API_KEY,
    POSTGRES_URL,
    bearer,
    invented_ratings,
    own_schema,
    store_ratings,
)


@pytest.fixture(scope="session")
def postgres():
    with closing(Database(POSTGRES_URL)) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"] if POSTGRES_URL else ["sqlite"])
def database_url(request, tmp_path):
    """An empty database without tables. On PostgreSQL it is a schema of its own."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'test.db'}"
        return
    with own_schema(request.getfixturevalue("postgres")) as url:
        yield url


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "empty.db"
    with closing(Database(f"sqlite:///{path}")) as database:
        database.migrate()
    return path


@pytest.fixture(scope="session")
def migrated_script(postgres):
    """What the migrations change on PostgreSQL, as SQL."""
    statements = []
    with own_schema(postgres) as url, closing(Database(url)) as database:

        @sa.event.listens_for(database.engine, "before_cursor_execute")
        def note(connection, _cursor, statement, parameters, _context, is_many):
            if not statement.lstrip().startswith(("SELECT", "SHOW", "SET", "LOCK")):
                cursor = psycopg.ClientCursor(connection.connection.driver_connection)
                statements.extend(
                    cursor.mogrify(statement, own) for own in (parameters if is_many else [parameters])
                )

        database.migrate()
    return ";".join(statements)


@pytest.fixture
def database(request, database_url, migrated_file):
    """A copy of what the migrations make is quicker than they are."""
    if (url := sa.make_url(database_url)).drivername == "sqlite" and not Path(url.database).exists():
        shutil.copy(migrated_file, url.database)
    with closing(Database(database_url)) as database:
        if url.drivername != "sqlite":
            script = request.getfixturevalue("migrated_script")
            with database.engine.begin() as connection:
                if not sa.inspect(connection).has_table("alembic_version"):
                    connection.connection.driver_connection.execute(script)
        database.migrate()
        yield database


@pytest.fixture
def settings(database_url):
    return Settings(database_url=database_url, admin_key=ADMIN_KEY, api_key=API_KEY)


@pytest.fixture
def client(request, database, settings):
    """The started app, called with the API key. `client.app` is the app."""
    if "trained" in request.fixturenames:
        request.getfixturevalue("trained")  # first, so that the app starts with the model
    with TestClient(create_app(settings), base_url="http://127.0.0.1", headers=bearer(API_KEY)) as client:
        yield client


@pytest.fixture
def admin(client):
    """The same app, called with the admin key."""
    with closing(TestClient(client.app, base_url="http://127.0.0.1", headers=bearer(ADMIN_KEY))) as admin:
        yield admin


@pytest.fixture(scope="session")
def recommender(tmp_path_factory):
    """A model of `invented_ratings`, trained once."""
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('model') / 'ratings.db'}")) as database:
        database.migrate()
        store_ratings(database, invented_ratings())
        return train_model(database, TrainingOptions(), lambda progress: None).version


@pytest.fixture(scope="session")
def packed(recommender):
    return store.pack(recommender)


@pytest.fixture
def trained(database, recommender, packed):
    """Stores `invented_ratings` and activates their model as version 1. Gives the model."""
    store_ratings(database, invented_ratings())
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, packed))
    return recommender
