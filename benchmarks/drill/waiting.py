"""No wait in the drill is endless."""

import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE_SECONDS = 240

T = TypeVar("T")


class Failed(Exception):
    """The drill cannot go on."""


def wait_for(
    what: str, look: Callable[[], T | None], *, seconds: float = PATIENCE_SECONDS, pause: float = 0.1
) -> T:
    """The first true value of `look()`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise Failed(f"Waited {seconds:.0f} s in vain for {what}.")
        time.sleep(pause)
    return found
