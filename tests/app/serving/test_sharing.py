import os
from pathlib import Path

import psutil
import pytest

from app.serving import sharing
from app.training import store
from tests.app.support import running_server, wait_until

pytestmark = pytest.mark.skipif(not sharing.IS_POSSIBLE, reason="Only Linux shares a version.")


def mapped_versions():
    """For each server process: the version and the file's number, of each version that it has mapped."""
    lines = (
        Path(f"/proc/{each.pid}/maps").read_text().splitlines() for each in psutil.Process().children(True)
    )
    fields = ([line.split() for line in own if "/memfd:foretaste-" in line] for own in lines)
    return [found for own in fields if (found := {(each[5].split("-")[2], each[4]) for each in own})]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.processes
def test_the_processes_of_one_server_hold_one_copy_of_the_active_version(
    database, database_url, trained, client
):
    def share(version):
        found = mapped_versions()
        return len(found) == 2 and found[0] == found[1] and [each for each, _ in found[0]] == [version]

    body = {"ratings": [{"item": "i0", "rating": 5}]}
    with running_server("--workers", 2, "--no-worker", database_url=database_url) as api:
        wait_until(lambda: share("1"))
        assert (
            api.post("/v1/recommendations", json=body).json()
            == client.post("/v1/recommendations", json=body).json()
        )
        with database.write() as connection:
            store.make_active(connection, store.add_version(connection, store.pack(trained)))
        wait_until(lambda: share("2"), 30)


def test_without_memory_to_share_a_process_keeps_its_own_copy(recommender, monkeypatch):
    def refuse(_name):
        raise OSError("no")

    with sharing.process_table() as table:
        monkeypatch.setattr(os, "memfd_create", refuse)
        assert sharing.SharedVersions(table.fileno(), 0).load("1", lambda: recommender) is recommender
