"""Cause faults under load, and check that nothing is lost. The status is 1 if a check fails. Linux only.

.venv/bin/python benchmarks/faults.py [--database postgresql|sqlite] [--quick]
"""

import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from drill import audit
from drill.causes import Drill
from drill.databases import Postgres, Sqlite
from drill.disk import small_disk, take_own_mounts
from drill.fleet import Fleet
from drill.load import Record, under_load
from drill.sizes import FULL, QUICK, Size
from drill.visitors import flood
from drill.waiting import Failed, wait_for
from harness import parser_for

DATABASES = ("postgresql", "sqlite")
_OUTCOMES = ("stateless", "read", "written", "refused", "cut")
_MOST_GROWTH = 0.1
_SOAK_SECONDS = 600
_VISITORS = "tokens at their limits"
_LONGEST_WRITE_SECONDS = 1.0


def cause_faults(fleet: Fleet, disk: Path, record: Record, size: Size) -> list[list[float]]:
    """Gives the servers' memory after warming up, and at the end."""
    drill, memory = Drill(fleet, disk, record, size), []

    def phase(name: str, action: Callable[[], object]) -> None:
        record.phase, began = name, time.monotonic()
        action()
        drill.recover()
        counts = "".join(f"{record.outcomes[name][each]:>10,}" for each in _OUTCOMES)
        resident = " ".join(f"{server.megabytes():.0f}" for server in fleet.servers)
        print(f"{name:<28}{time.monotonic() - began:>8.0f}{counts}  {resident}", flush=True)

    def serve_until(requests: int) -> None:
        wait_for(f"{requests} requests", lambda: record.answered() >= requests, seconds=_SOAK_SECONDS)
        memory.append(fleet.settled_megabytes())

    fleet.start_at_once()
    print("Simultaneous first starts: all came up")
    drill.load_data()
    print(f"{'':<28}{'seconds':>8}{''.join(f'{each:>10}' for each in _OUTCOMES)}  MB")
    with under_load(fleet.servers, record, size, is_light=True):
        drill.recover()
        phase(_VISITORS, lambda: flood(fleet, size))
    record.phase = "full load"
    with under_load(fleet.servers, record, size):
        drill.recover()
        phase("kill -9 of a server", drill.kill_server)
        phase("database restart", drill.restart_database)
        # From here on, the servers are the same processes.
        phase("kill -9 in training", drill.kill_worker_in_training)
        phase("database hangs", drill.hang_database)
        if not size.is_quick:
            serve_until(size.warm_up_requests)
        enough = record.answered() + size.requests
        if disk.is_mount():
            phase("full disk", drill.fill_disk)
        phase(f"{size.swaps} swaps and rollbacks", drill.swap_models)
        phase("damaged model", drill.damage_model)
        phase("kill -9 of an import", drill.kill_import_command)
        phase("kill -9 of an import job", drill.kill_import_job)
        if not size.is_quick:
            phase("no fault", lambda: serve_until(enough))
    for each in (*fleet.servers, *fleet.workers):
        each.check_running()
    return memory


def judge(fleet: Fleet, record: Record, memory: list[list[float]], *, is_timed: bool = False) -> bool:
    store = fleet.store
    logged = [event for each in fleet.servers for event in each.events('"status":500')]
    crashes = [event for each in (*fleet.servers, *fleet.workers) for event in each.events('"exception":')]
    # SQLAlchemy's pool logs a connection that it could not close, which an outage makes normal.
    crashes = [event for event in crashes if not event["logger"].startswith("sqlalchemy.pool")]
    unended = audit.unended_jobs(store)
    fleet.close()
    versions = audit.own_answers(store)
    findings = {
        **audit.write_findings(store, record),
        **audit.event_findings(store, record),
        f"Errors, of {record.answered():,} requests": record.errors.total(),
        "500s and exceptions in the logs": len(logged) + len(crashes),
        f"Mixed, of {record.replies.total():,} replies by {len(versions)} versions": audit.mixed_replies(
            record, versions
        ),
        f"Not ended, of {len(store.sql('SELECT id FROM jobs'))} jobs": unended,
    }
    findings["Refused beside visitors' tokens"] = record.outcomes[_VISITORS]["refused"]
    if is_timed:
        longest = record.longest_write[_VISITORS]
        name = f"Too slow beside visitors' tokens, where the longest write took {longest:.2f} s"
        findings[name] = int(longest >= _LONGEST_WRITE_SECONDS)
    for server, (before, after) in zip(fleet.servers, zip(*memory, strict=True), strict=False):
        name = f"Leaks in {server.log.stem}, {before:.1f} to {after:.1f} MB"
        findings[name] = int(after > before * (1 + _MOST_GROWTH))
    for name, found in findings.items():
        print(f"{name}: {found}")
    for error, times in record.errors.most_common(20):
        print(f"  {times} × {error}")
    return not any(findings.values())


def run(database: str, size: Size, *, can_mount: bool) -> bool:
    folder = Path(tempfile.mkdtemp(prefix="foretaste-faults-"))
    folder.chmod(0o711)  # PostgreSQL may run as another user
    disk, record, passed = folder / "disk", Record(), False
    disk.mkdir()
    print(f"\n{database}", flush=True)
    with ExitStack() as stack:
        if can_mount:
            stack.enter_context(small_disk(disk))
        else:
            print("Left out: the full disk, because this user cannot mount a tmpfs.")
        try:
            store = Sqlite(disk) if database == "sqlite" else Postgres(disk, folder / "postgres.log")
            stack.enter_context(closing(store))
            if isinstance(store, Postgres):
                store.ensure_running()
            fleet = stack.enter_context(closing(Fleet(store, folder)))
            passed = judge(fleet, record, cause_faults(fleet, disk, record, size), is_timed=not size.is_quick)
        except Failed as failure:
            print(f"{record.phase}: {failure}", *record.errors, sep="\n")
    if passed:
        shutil.rmtree(folder)
    print("Passed" if passed else f"FAILED. The logs are in {folder}")
    return passed


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--database", choices=DATABASES, help="by default, one after the other")
    parser.add_argument("--quick", action="store_true", help="short faults, and no check of memory or time")
    options = parser.parse_args()
    can_mount = take_own_mounts(tempfile.gettempdir())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that its processes are ended
    databases = [options.database] if options.database else DATABASES
    results = [run(each, QUICK if options.quick else FULL, can_mount=can_mount) for each in databases]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
