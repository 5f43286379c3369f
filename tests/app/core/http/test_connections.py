"""One real `foretaste serve`, on both kinds of address, met by raw connections."""

import json
import socket
import time
from http.client import HTTPResponse

import httpx
import pytest

from tests.app.support import API_KEY, KEYS, running_server

H2C = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {
        "FORETASTE_HOST": "::" if socket.has_dualstack_ipv6() else "127.0.0.1",
        "FORETASTE_TRUSTED_PROXIES": "127.0.0.1",
        "FORETASTE_ADDRESS_RATE_LIMIT": "1",
        "FORETASTE_KEEP_ALIVE_SECONDS": "600",
    }
    url = f"sqlite:///{tmp_path_factory.mktemp('server') / 'test.db'}"
    with running_server("--no-worker", database_url=url, env=KEYS | settings) as server:
        yield server


@pytest.fixture
def line(server):
    with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=30) as line:
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield line


def put(title, offer=H2C, chunked=False):
    """The head and the body of a request whose reply repeats the title."""
    body = json.dumps({"title": title})
    size = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = (
        f"PUT /v1/items/a%20b HTTP/1.1\r\nHost: a\r\n{offer}Authorization: Bearer {API_KEY}\r\n"
        f"Content-Type: application/json\r\n{size}\r\n\r\n"
    )
    return head.encode(), (f"{len(body):x}\r\n{body}\r\n0\r\n\r\n" if chunked else body).encode()


def reply(line):
    response = HTTPResponse(line)
    response.begin()
    return json.loads(response.read())


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("offer", [H2C, "Connection: upgrade\r\nUPGRADE: websocket\r\n"], ids=["h2c", "ws"])
@pytest.mark.processes
def test_an_offer_to_upgrade_keeps_its_body_however_it_arrives(line, offer, chunked):
    head, _ = put("0", offer, chunked)
    for number, cut in enumerate((0, head.index(b"Connection") + 5, len(head) - 1, len(head), len(head) + 5)):
        request = b"".join(put(str(number), offer, chunked))
        line.sendall(request[:cut])
        time.sleep(0.02)
        line.sendall(request[cut:])
        assert reply(line).get("title") == str(number)


def test_offers_in_one_packet_are_answered_in_order(line):
    last = "Connection: close, Upgrade\r\nUpgrade: h2c\r\n"
    probe = f"GET /healthz HTTP/1.1\r\n{H2C}\r\n".encode()
    line.sendall(b"".join((*put("one"), probe, *put("two", ""), *put("three", last, chunked=True))))
    with line.makefile("rb") as file:
        replies = file.read().split(b"HTTP/1.1 ")[1:]
    titles = [json.loads(each.partition(b"\r\n\r\n")[2]).get("title") for each in replies]
    assert titles == ["one", None, "two", "three"]


def test_an_offer_may_wait_for_leave_to_send_its_body(line):
    head, body = put("x", f"{H2C}Expect: 100-continue\r\n")
    line.sendall(head)
    assert line.recv(1000) == b"HTTP/1.1 100 Continue\r\n\r\n"
    line.sendall(body)
    assert reply(line)["title"] == "x"


@pytest.mark.parametrize(
    "request_", [b"CONNECT / HTTP/1.1\r\n\r\n", put("x", chunked=True)[0] + b"not a chunk\r\n"]
)
def test_a_bad_offer_is_refused(line, request_):
    line.sendall(request_)
    assert line.recv(1000).startswith(b"HTTP/1.1 4")


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="This machine has no IPv6.")
def test_on_all_addresses_an_ipv4_proxy_is_known_by_its_own(server):
    def statuses(host, *visitors):
        with httpx.Client(base_url=f"http://{host}:{server.base_url.port}", trust_env=False) as proxy:
            return [proxy.get("/docs", headers={"X-Forwarded-For": each}).status_code for each in visitors]

    assert statuses("127.0.0.1", "192.0.2.1", "192.0.2.2", "192.0.2.1") == [200, 200, 429]
    assert statuses("[::1]", "192.0.2.3", "192.0.2.4") == [200, 429]  # which is not trusted


def test_the_keep_alive_can_outlast_the_default(line):
    for pause in (0, 5.5):
        time.sleep(pause)
        line.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert reply(line) == {"status": "ok"}


@pytest.mark.parametrize(
    "path", ["/healthz", "/readyz", "/metrics", "/", "/admin", "/docs", "/openapi.json", "/embed/v1.js"]
)
def test_probes_and_pages_answer_head(server, path):
    head, get = server.head(path), server.get(path)
    assert (head.status_code, head.content) == (200, b"")
    assert head.headers["content-type"] == get.headers["content-type"]
