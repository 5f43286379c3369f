import pytest

from tests.app.checks.support import Store


@pytest.fixture
def store(database, tmp_path):
    return Store(database, tmp_path)
