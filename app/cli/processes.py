"""Child processes that are restarted when they die, and that never outlive their parent."""

import logging
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread

from app.cli.stopping import CHILD_KILL_SECONDS

_CHECK_SECONDS = 0.2
_RESTART_PAUSE_SECONDS = 1

logger = logging.getLogger(__name__)


@contextmanager
def supervised(
    arguments: Sequence[str], environment: Mapping[str, str], descriptors: Sequence[int] = ()
) -> Iterator[Event]:
    """Keep `app.cli.child` running, with these descriptors. Setting the event stops it ahead of leaving."""
    role = arguments[0]
    # Without -P, a folder named `app` in the working folder would be imported instead of this one.
    command = [sys.executable, "-P", "-m", "app.cli.child", *arguments]
    stop = Event()

    def keep_running() -> None:
        while not stop.is_set():
            try:
                with subprocess.Popen(
                    command, stdin=subprocess.PIPE, env=environment, pass_fds=descriptors
                ) as child:
                    logger.info("Started a %s, process %d", role, child.pid)
                    while child.poll() is None and not stop.wait(_CHECK_SECONDS):
                        pass
                    _end(child)
                fate = f"ended with status {child.returncode}"
            except OSError as error:
                fate = f"could not start ({error})"
            if not stop.wait(_RESTART_PAUSE_SECONDS):
                logger.warning("A %s %s", role, fate)

    thread = Thread(target=keep_running, name=role, daemon=True)
    thread.start()
    try:
        yield stop
    finally:
        stop.set()
        thread.join()


def _end(child: subprocess.Popen[bytes]) -> None:
    try:
        child.communicate(timeout=CHILD_KILL_SECONDS)  # closes its stdin, which tells it to stop
    except subprocess.TimeoutExpired:
        child.kill()
