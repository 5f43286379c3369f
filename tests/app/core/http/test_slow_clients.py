"""A real server on loopback, whose checks on clients come fifty times as often."""

import socket
import time
from contextlib import suppress
from threading import Thread

import pytest
import uvicorn
from fastapi import Response

from app.core.http import connections
from app.main import create_app
from tests.app.support import ADMIN_KEY, wait_until

HEADERS = f"Authorization: Bearer {ADMIN_KEY}\r\nContent-Type: application/json\r\n"
LARGE = 32 * 2**20


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture
def server(database, settings, monkeypatch):
    monkeypatch.setattr(connections, "CHECK_SECONDS", 0.02)
    app = create_app(settings)
    app.add_route("/large", lambda _request: Response(bytes(LARGE)))
    config = uvicorn.Config(
        app, http=connections.WatchedConnection, port=0, log_config=None, timeout_graceful_shutdown=0
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run)
    thread.start()
    wait_until(lambda: server.started)
    yield server
    server.should_exit = True
    thread.join()


@pytest.fixture
def line(server):
    with socket.create_connection(server.servers[0].sockets[0].getsockname(), timeout=60) as line:
        yield line


def post(path, size):
    return f"POST {path} HTTP/1.1\r\n{HEADERS}Content-Length: {size}\r\n\r\n".encode()


def trickle(line, piece):
    """Send the piece again and again until the server answers."""
    line.settimeout(0.02)
    for _ in range(3000):
        with suppress(ConnectionError):
            line.sendall(piece)
        with suppress(TimeoutError):
            return line.recv(1000)
    return None


def test_a_silent_connection_is_closed(line):
    assert line.recv(1000) == b""


@pytest.mark.parametrize(
    "start",
    [
        b"GET / HTTP/1.1\r\nA: ",
        post("/v1/questions", 9999),
        post("/v1/admin/imports?kind=items&name=a.csv", 9999),
    ],
    ids=["headers", "body", "upload"],
)
def test_a_trickle_is_refused(line, start):
    line.sendall(start)
    reply = trickle(line, b" ")
    assert reply.startswith(b"HTTP/1.1 408")
    assert b'"too_slow"' in reply


def test_endless_headers_are_refused(line, monkeypatch):
    monkeypatch.setattr(connections, "_HEADER_CHECKS", 3000)
    line.sendall(b"GET / HTTP/1.1\r\nA: ")
    assert trickle(line, b"a" * 30_000).startswith(b"HTTP/1.1 431")


def test_a_steady_upload_may_outlast_every_limit(line):
    line.sendall(post("/v1/admin/imports?kind=items&name=a.csv", 100 * 20_000))
    for _ in range(100):
        line.sendall(b"a\n" * 10_000)
        time.sleep(0.01)
    assert line.recv(1000).startswith(b"HTTP/1.1 202")


def test_an_idle_connection_lasts_as_long_as_the_keep_alive_and_a_refused_body_no_longer(server):
    def connect(keep_alive):
        server.config.timeout_keep_alive = keep_alive
        return socket.create_connection(server.servers[0].sockets[0].getsockname(), timeout=60)

    with connect(600) as line:
        for pause in (0, 0.5):  # more checks than headers may take
            time.sleep(pause)
            line.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
            assert line.recv(1000).startswith(b"HTTP/1.1 ")
        line.sendall(b"GET / HTTP/1.1\r\nA: ")
        assert trickle(line, b" ").startswith(b"HTTP/1.1 408")
    with connect(0.3) as line:
        line.sendall(b"HEAD /v1/items HTTP/1.1\r\nContent-Length: 9999\r\n\r\n")
        assert line.recv(1000).startswith(b"HTTP/1.1 401")
        with suppress(ConnectionResetError):
            assert trickle(line, b" ") == b""


def test_a_client_that_does_not_read_is_dropped(server, line):
    line.sendall(f"GET /large HTTP/1.1\r\n{HEADERS}\r\n".encode())
    assert line.recv(12) == b"HTTP/1.1 200"
    wait_until(lambda: not server.server_state.connections)


def test_a_request_that_outlasts_a_stop_gets_503(server, line, monkeypatch):
    monkeypatch.setattr(connections, "_BODY_CHECKS", 3000)
    line.sendall(post("/v1/questions", 2))
    wait_until(lambda: server.server_state.tasks)
    server.should_exit = True
    assert line.recv(1000).startswith(b"HTTP/1.1 503")
