import platform
from dataclasses import replace

import psutil
import pytest

from app.training import store
from models.version.storage import to_bytes
from tests.app.support import running_server, wait_until

PADDING_BYTES = 12_000_000


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators have their own ways")
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.processes
def test_a_server_hands_back_the_memory_of_a_replaced_model(database, database_url, trained):
    large = replace(trained, record={**trained.record, "padding": "x" * PADDING_BYTES})
    with database.write() as connection:
        store.add_version(connection, replace(store.pack(trained), data=to_bytes(large)))
    with running_server("--no-worker", database_url=database_url) as admin:
        [server] = [
            each for each in psutil.Process().children() if str(admin.base_url.port) in each.cmdline()
        ]

        def swap_to(version):
            admin.post(f"/v1/admin/models/{version}/activate").raise_for_status()
            wait_until(lambda: admin.post("/v1/questions", json={}).json()["model_version"] == version)

        swap_to(1)
        before = server.memory_info().rss
        swap_to(2)
        swap_to(1)
        wait_until(lambda: server.memory_info().rss < before + PADDING_BYTES, seconds=20)


def test_the_connection_that_carried_a_model_is_not_kept(database, trained):
    if database.engine.name == "sqlite":
        pytest.skip("SQLite keeps no buffer for replies")
    with database.read() as connection:
        carrier = connection.connection.driver_connection
    store.load_version(database, 1)
    assert carrier.closed
