"""The time that a process has for stopping. Container engines kill after ten seconds."""

import atexit
import os
import time
from collections.abc import Iterable
from threading import Event, Thread

# From the signal. A child hears of it 0.2 s later at most.
REQUESTS_SECONDS = 8
CHILD_EXIT_SECONDS = 8.8
CHILD_KILL_SECONDS = 9.0
_EXIT_SECONDS = 9.4


def stop_in_time(stops: Iterable[Event]) -> None:
    """For a signal handler: set these, and end the process soon, whatever its threads are waiting for."""

    def count_down() -> None:
        for stop in stops:  # not in the handler, which may have interrupted a holder of the event's lock
            stop.set()
        time.sleep(REQUESTS_SECONDS)
        atexit.register(os._exit, 0)  # no time is left for Python's own tidying, which would halt this thread
        time.sleep(_EXIT_SECONDS - REQUESTS_SECONDS)
        os._exit(0)

    Thread(target=count_down, name="stopping", daemon=True).start()
