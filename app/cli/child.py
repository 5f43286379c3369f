"""A child process of `serve`: `worker`, or `server` with its slot, socket and shared files."""

import os
import signal
import socket
import sys
import time
from threading import Thread

from app.cli.stopping import CHILD_EXIT_SECONDS
from app.cli.terminal import note
from app.core.errors import ForetasteError
from app.core.monitoring.logs import start_logging
from app.core.runtime import share_one_heap

_WORKER_NICENESS = 10


def _end_with_parent() -> None:
    """The parent holds the other end of stdin, so this read returns when it is gone, even by kill -9."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(CHILD_EXIT_SECONDS)
    os._exit(1)


def _run(role: str, *numbers: str) -> None:
    from app.cli.startup import load_settings

    start_logging()
    if role == "worker":
        from app.cli.working import work

        os.nice(_WORKER_NICENESS)  # training takes every core, and requests come first
        work(load_settings())
    else:
        from app.cli.serving import answer_requests
        from app.core.monitoring.counters import RequestCounters
        from app.serving.sharing import SharedVersions

        slot, listener, memory, *table = map(int, numbers)
        shared = SharedVersions(table[0], slot) if table else None
        answer_requests(
            load_settings(), socket.socket(fileno=listener), RequestCounters(memory, slot), shared
        )


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent acts on it
    if sys.argv[1] == "server":
        share_one_heap()
    Thread(target=_end_with_parent, daemon=True).start()
    try:
        _run(*sys.argv[1:])
    except ForetasteError as error:
        note(f"Error: {error}")
        sys.exit(1)
