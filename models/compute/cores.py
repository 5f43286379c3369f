"""How many cores this process may use. It does not import NumPy, so it can run before NumPy loads."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """Count the usable cores. A container sees all of its host's, but is throttled to its CPU quota."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(visible, quota_cores(_MEMBERSHIPS, _CGROUPS) or visible)


def limit_library_threads() -> None:
    """Call this before NumPy is imported, as its BLAS then starts a thread for every core that it sees."""
    os.environ.setdefault("OMP_NUM_THREADS", str(core_count()))


@cache
def quota_cores(memberships: Path, cgroups: Path) -> int | None:
    """The smallest CPU quota of the process's control groups, rounded up to whole cores."""
    quotas = []
    for group in _groups(memberships, cgroups):
        # Version 2, then version 1. No limit is written as "max" in the one, and as -1 in the other.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                if quota > 0 and period > 0:
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=None)


def _groups(memberships: Path, cgroups: Path) -> Iterator[Path]:
    """Yield the process's CPU control groups and their ancestors, whose quotas apply too.

    A container may have its own group mounted as the root.
    """
    with suppress(OSError):
        for line in os.fsdecode(memberships.read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                root, own = cgroups / "cpu" if controllers else cgroups, Path(path.lstrip("/"))
                yield from (root / group for group in (own, *own.parents))
