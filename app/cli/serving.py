"""The listening socket, and the processes that answer on it."""

import os
import signal
import socket
from contextlib import ExitStack

import uvicorn

from app.cli.processes import supervised
from app.cli.terminal import start_logging
from app.errors import BadSettings, ForetasteError
from app.main import create_app
from app.settings import Settings

_GRACE_SECONDS = 8  # for requests under way; container engines kill after ten


def listen(settings: Settings) -> socket.socket:
    """Claim the port, so that a taken one is reported before any long work."""
    settings.check_serving()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:  # a malformed host name raises TypeError
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadSettings(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. "
            "Choose another with FORETASTE_HOST or FORETASTE_PORT."
        ) from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(settings: Settings, listener: socket.socket, *, processes: int, with_worker: bool) -> None:
    """Answer requests until stopped. This process is one of the `processes`, and keeps the others running."""
    start_logging()
    environment = os.environ | {
        f"FORETASTE_{name.upper()}": str(value)
        for name, value in settings.model_dump(include={"database_url", "host", "admin_key"}).items()
        if value is not None
    }
    with ExitStack() as children:
        if with_worker:
            children.enter_context(supervised("worker", environment))
        for _ in range(processes - 1):
            children.enter_context(supervised("server", environment, listener.fileno()))
        answer_requests(settings, listener)


def answer_requests(settings: Settings, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(settings),
        log_config=None,
        access_log=False,  # paths hold user ids
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again after stopping. Handled, an orderly stop ends with status 0.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    server.run(sockets=[listener])
    if not server.started:
        raise ForetasteError("The server could not start. The log above has the cause.")
