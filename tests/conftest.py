import os

import pytest


def pytest_terminal_summary(terminalreporter):
    if not os.environ.get("FORETASTE_TEST_POSTGRES_URL"):
        terminalreporter.write_line(
            "Left out: the service tests on PostgreSQL. To include them, run .ci/run or set "
            "FORETASTE_TEST_POSTGRES_URL=postgresql://USER@HOST/SCRATCH_DATABASE.",
            yellow=True,
        )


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
