"""Child processes that are restarted when they die, and that never outlive their parent."""

import logging
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Thread

_CHECK_SECONDS = 0.2
_RESTART_PAUSE_SECONDS = 1

logger = logging.getLogger(__name__)


@contextmanager
def supervised(role: str, environment: Mapping[str, str], *descriptors: int) -> Iterator[None]:
    """Keep `app.cli.child` running in this role. It inherits the descriptors, and is told their numbers."""
    # Without -P, a folder named `app` in the working folder would be imported instead of this one.
    command = [sys.executable, "-P", "-m", "app.cli.child", role, *map(str, descriptors)]
    stop = Event()

    def keep_running() -> None:
        while not stop.is_set():
            try:
                # Leaving the block closes the child's stdin, which tells it to stop, and waits for it.
                with subprocess.Popen(
                    command, stdin=subprocess.PIPE, env=environment, pass_fds=descriptors
                ) as child:
                    logger.info("Started a %s, process %d", role, child.pid)
                    while child.poll() is None and not stop.wait(_CHECK_SECONDS):
                        pass
                fate = f"ended with status {child.returncode}"
            except OSError as error:
                fate = f"could not start ({error})"
            if not stop.wait(_RESTART_PAUSE_SECONDS):
                logger.warning("A %s %s", role, fate)

    thread = Thread(target=keep_running, name=role, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
