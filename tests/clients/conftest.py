import os
import shutil

import pytest

from tests.app.support import running_server
from tests.clients.installing import copy_typescript, install_python, install_typescript
from tests.clients.proxy import proxy_to


@pytest.fixture(scope="session")
def typescript_source(tmp_path_factory):
    if not (shutil.which("node") and shutil.which("npm")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("This test needs `node` and `npm`.")
    return copy_typescript(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="session", params=["python", "typescript"])
def client(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "python":
        return install_python(folder)
    return install_typescript(request.getfixturevalue("typescript_source"), folder)


@pytest.fixture(scope="session")
def server(client, tmp_path_factory):
    """One for each client, with no model."""
    with running_server(database_url=f"sqlite:///{tmp_path_factory.mktemp('server')}/foretaste.db") as http:
        yield http


@pytest.fixture
def proxy(server):
    with proxy_to(server.base_url) as proxy:
        yield proxy
