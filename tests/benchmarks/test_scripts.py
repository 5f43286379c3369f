"""The benchmarks call into the service, so a change there can break one that nobody has run since."""

from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from app.core.database import Database

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
NEED_OTHER_PACKAGES = {"events_peer", "new_items", "peer_models", "speed_peers"}


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


@pytest.mark.parametrize(
    "name", sorted({each.stem for each in BENCHMARKS.glob("*.py")} - NEED_OTHER_PACKAGES)
)
def test_a_script_finds_all_that_it_imports(name):
    assert Path(import_module(name).__file__).parent == BENCHMARKS


def test_a_list_from_events_can_be_timed(tmp_path):
    log, url = tmp_path / "events.csv", f"sqlite:///{tmp_path}/events.db"
    log.write_text("user,item,type,timestamp\n" + "".join(f"ann,{n},view,{10**9 + n}\n" for n in range(20)))
    with closing(Database(url)) as database:
        database.migrate()
    assert import_module("events").list_seconds(url, log) > 0
