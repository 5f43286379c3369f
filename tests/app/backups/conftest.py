"""`database` is what gets backed up, and `target` what it is restored into, in all four directions."""

import shutil
from contextlib import ExitStack, closing

import pytest

import migrations
from app.backups import service
from app.core.database import Database
from tests.app.support import POSTGRES_URL, own_schema


@pytest.fixture(params=["to-sqlite", "to-postgresql"] if POSTGRES_URL else ["to-sqlite"])
def target(request, tmp_path):
    """A database without tables."""
    with ExitStack() as stack:
        url = f"sqlite:///{tmp_path / 'target.db'}"
        if request.param == "to-postgresql":
            url = stack.enter_context(own_schema(request.getfixturevalue("postgres")))
        yield stack.enter_context(closing(Database(url)))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "foretaste.backup"


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    """Makes this a later release, whose migration is the given statement."""

    def add(statement):
        head, folder = migrations.revisions()[-1], tmp_path / "migrations"
        shutil.copytree(migrations.FOLDER, folder)
        (folder / "versions" / "9000_later.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f"revision, down_revision = '9000', '{head}'\ndef upgrade():\n    {statement}\n"
        )
        monkeypatch.setattr(migrations, "FOLDER", folder)

    yield add
    service._layout.cache_clear()
