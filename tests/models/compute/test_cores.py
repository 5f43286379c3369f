import os
import subprocess
import sys

import pytest

from models.compute import cores

V1 = "5:memory:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n"
V2 = "0::/pods/one\n"

UNDER_A_QUOTA = """
import contextlib, pathlib, sys, threading
from models.compute import cores
cores._MEMBERSHIPS, cores._CGROUPS = map(pathlib.Path, sys.argv[1:])

from app.cli.main import main
sys.argv[1:] = ["--version"]
with contextlib.suppress(SystemExit):
    main()

import threadpoolctl
from models.compute.threads import in_parallel
print(max((pool["num_threads"] for pool in threadpoolctl.threadpool_info()), default=1))
print(*set(in_parallel(lambda _: threading.current_thread().name, range(8))))
"""


def machine(folder, memberships, files):
    for name, text in ({"memberships": memberships} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "memberships", folder


def version_1(group, quota):
    return {f"cpu/{group}/cpu.cfs_quota_us": f"{quota}\n", f"cpu/{group}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "max 100000\n"}, None),
        (V2, {"pods/one/cpu.max": "25000 100000\n"}, 1),
        (V2, {"pods/one/cpu.max": "250000 100000\n"}, 3),
        (V2, {"pods/one/cpu.max": "800000 100000\n", "pods/cpu.max": "200000 50000\n"}, 4),
        (V2, {"pods/two/cpu.max": "100000 100000\n"}, None),
        (V1, version_1("docker/abc", 300000) | version_1(".", -1), 3),
        (V1, version_1(".", 150000), 2),
        (V1, version_1(".", -1) | version_1("other", 100000), None),
        (V1, {}, None),
    ],
)
def test_the_quota_is_the_smallest_above_the_process(tmp_path, memberships, files, expected):
    assert cores.quota_cores(*machine(tmp_path, memberships, files)) == expected


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert cores.quota_cores(tmp_path / "absent", tmp_path) is None


def test_a_command_keeps_blas_and_its_own_threads_within_the_quota(tmp_path):
    paths = machine(tmp_path, "0::/\n", {"cpu.max": "100000 100000\n"})
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    output = subprocess.check_output(
        [sys.executable, "-c", UNDER_A_QUOTA, *paths], env=environment, text=True
    )
    assert output.splitlines()[1:] == ["1", "MainThread"]
