"""A child process of `serve`: `worker`, or `server` and the descriptor of the listening socket."""

import os
import signal
import socket
import sys
import time
from threading import Thread

from app.cli.terminal import note, start_logging
from app.errors import ForetasteError

_GRACE_SECONDS = 9


def _end_with_parent() -> None:
    """The parent holds the other end of stdin, so this read returns when it is gone, even by kill -9."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _run(role: str, *descriptors: str) -> None:
    from app.cli.startup import load_settings

    if role == "worker":
        from app.cli.working import work

        work(load_settings())
    else:
        from app.cli.serving import answer_requests

        start_logging()
        answer_requests(load_settings(), socket.socket(fileno=int(descriptors[0])))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent acts on it
    Thread(target=_end_with_parent, daemon=True).start()
    try:
        _run(*sys.argv[1:])
    except ForetasteError as error:
        note(f"Error: {error}")
        sys.exit(1)
