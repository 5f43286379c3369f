"""Work that a thread repeats until its process stops."""

import logging
from collections.abc import Callable
from threading import Event

from app.core.errors import DatabaseUnavailable, ForetasteError

logger = logging.getLogger(__name__)


def repeat(what: str, task: Callable[[], object], seconds: float, stop: Event) -> None:
    """A failure is logged as "Could not `what`", and the next turn comes all the same."""
    while not stop.is_set():
        try:
            task()
        except DatabaseUnavailable as error:
            logger.warning("Could not %s: %s", what, error.detail)
        except ForetasteError as error:  # its detail may quote a row
            logger.warning("Could not %s: %s", what, error.code)
        except Exception:
            logger.exception("Could not %s", what)
        stop.wait(seconds)
