import logging
import os
import sys

import pytest

from app.core import runtime
from app.core.monitoring import logs


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(("tests/browser/", "tests/clients/")):
            item.add_marker("processes")
    # The drill mostly waits, so it starts first and others fill the cores meanwhile.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/benchmarks/"))


def pytest_collection_finish():
    """Or each collection of garbage would visit all that the libraries hold."""
    runtime.freeze_objects()
    runtime.collect_less_often()


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not processes":
        terminalreporter.write_line(
            "Left out: tests that start servers, browsers and other programs. `make test ALL=1` has them.",
            yellow=True,
        )
    if not os.environ.get("FORETASTE_TEST_POSTGRES_URL"):
        terminalreporter.write_line(
            "Left out: the service tests on PostgreSQL. To include them, run .ci/run or set "
            "FORETASTE_TEST_POSTGRES_URL=postgresql://USER@HOST/SCRATCH_DATABASE.",
            yellow=True,
        )


@pytest.fixture(scope="session", autouse=True)
def _logs_stay_captured():
    """pytest hands stderr back to the terminal around each test's call, while servers' threads go on logging.

    Tied to what stderr is during this setup, their lines always go into a test's report.
    """
    captured = os.dup(2)
    last_resort = logging.StreamHandler(sys.stderr)
    last_resort.setLevel(logging.WARNING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logs, "_STDERR", captured)
        patch.setattr(logging, "lastResort", last_resort)
        yield
    os.close(captured)


@pytest.fixture
def capfd(capfd, monkeypatch):
    """Reads the request log too."""
    monkeypatch.setattr(logs, "_STDERR", 2)
    return capfd


@pytest.fixture(scope="module")
def dask_client():
    """A scheduler on loopback, and two worker processes that are started again if they die."""
    from distributed import Client, LocalCluster

    sizes = {"n_workers": 2, "threads_per_worker": 2, "memory_limit": 0}
    with (
        LocalCluster(**sizes, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
