"""The listening socket, and the processes that answer on it."""

import os
import signal
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Event
from types import FrameType

import uvicorn
from sqlalchemy import Connection

from app.cli.processes import supervised
from app.cli.stopping import REQUESTS_SECONDS, stop_in_time
from app.cli.terminal import note, say
from app.core.access.keys import KeyRequest, add_key, list_keys, roles_ever_given
from app.core.access.roles import KeyRole
from app.core.database import Database
from app.core.errors import BadSettings, ForetasteError
from app.core.http.connections import WatchedConnection
from app.core.monitoring.counters import RequestCounters, shared_memory
from app.core.monitoring.logs import start_logging
from app.core.runtime import share_one_heap, tune_for_requests
from app.core.settings import Settings
from app.core.state import lock_state
from app.main import create_app
from app.serving import sharing
from models.compute.threads import one_blas_thread

_FIRST_KEYS: dict[KeyRole, str] = {"owner": "for the console and all routes", "server": "for your site"}


def listen(settings: Settings) -> socket.socket:
    """Claim the port, so that a taken one is reported before any long work."""
    settings.check_serving()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with_ipv4 = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
    try:
        return socket.create_server((settings.host, settings.port), family=family, dualstack_ipv6=with_ipv4)
    except (OSError, TypeError) as error:  # a malformed host name raises TypeError
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadSettings(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. "
            "Choose another with FORETASTE_HOST or FORETASTE_PORT."
        ) from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def give_first_keys(settings: Settings, database: Database) -> None:
    """Make them on a first start, or else say which kind is missing. Other starts wait for no writer."""
    in_settings = {"owner": settings.admin_key, "server": settings.api_key}
    with database.read() as connection:
        is_first = not any(in_settings.values()) and not _has_had_keys(connection)
        held = {each.role for each in list_keys(connection) if not each.expired}
    if is_first:
        _make_first_keys(database)
        return
    for role, use in _FIRST_KEYS.items():
        if role not in held and not in_settings[role]:
            note(f"There is no {role} key, {use}. Make one with: foretaste keys add NAME --role {role}")


def _has_had_keys(connection: Connection) -> bool:
    """Keys that were removed count too, so that a restart does not undo that."""
    return bool(roles_ever_given(connection) & _FIRST_KEYS.keys())


def _make_first_keys(database: Database) -> None:
    with database.write() as connection:
        lock_state(connection)  # of replicas that start together, one makes them
        if _has_had_keys(connection):
            return
        # Before the commit, so that keys which could not be shown are not kept.
        say("There were no keys, so these were made. Save them, since they are shown only now:")
        for role, use in _FIRST_KEYS.items():
            made = add_key(connection, KeyRequest(name=f"first {role}", role=role))
            say(f"  {role.title()} key, {use}: {made.key}")
        say("If they are lost, make more with: foretaste keys add NAME --role owner (or server)")


def serve(settings: Settings, listener: socket.socket, *, processes: int, with_worker: bool) -> None:
    """Answer requests until stopped. This process is one of the `processes`, and keeps the others running."""
    share_one_heap()
    start_logging()
    environment = os.environ | {
        f"FORETASTE_{name.upper()}": str(value)
        for name, value in settings.model_dump(include={"database_url", "host", "port", "admin_key"}).items()
        if value is not None
    }
    with shared_memory(processes) as memory, ExitStack() as children:
        descriptors, shared = [listener.fileno(), memory.fileno()], None
        if processes > 1 and sharing.IS_POSSIBLE:
            descriptors.append(children.enter_context(sharing.process_table()).fileno())
            shared = sharing.SharedVersions(descriptors[-1], slot=0)
        commands = [["server", *map(str, (slot, *descriptors))] for slot in range(1, processes)]
        stops = [children.enter_context(supervised(["worker"], environment))] if with_worker else []
        stops += [children.enter_context(supervised(each, environment, descriptors)) for each in commands]
        answer_requests(settings, listener, RequestCounters(memory.fileno()), shared, stops)


class _Server(uvicorn.Server):
    stops: Sequence[Event] = ()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        tune_for_requests()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # The children stop meanwhile. One after another, they would outlast a container's ten seconds.
        stop_in_time(self.stops)
        super().handle_exit(sig, frame)


def answer_requests(
    settings: Settings,
    listener: socket.socket,
    counters: RequestCounters,
    shared: sharing.SharedVersions | None,
    stops: Sequence[Event] = (),
) -> None:
    config = uvicorn.Config(
        create_app(settings, counters, shared),
        http=WatchedConnection,
        log_config=None,
        access_log=False,  # paths hold user ids
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=REQUESTS_SECONDS,
    )
    server = _Server(config)
    server.stops = stops
    # Uvicorn raises the signal again after stopping. Handled, an orderly stop ends with status 0.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with one_blas_thread():  # an answer's products are small, and would wait for a thread that has no core
        server.run(sockets=[listener])
    if not server.started:
        raise ForetasteError("The server could not start. The log above has the cause.")
