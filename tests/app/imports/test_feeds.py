"""Feeds, fetched from a server of the test's own."""

import base64
import gzip
import logging
import socket
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from app.core import fetching
from app.imports.feeds import HANDLERS, queue_due_feeds
from app.imports.tables import feeds
from app.jobs.worker import run_next_job
from tests.app.imports.support import visible
from tests.app.imports.test_mirroring import listing
from tests.app.imports.test_uploads import URL, finished
from tests.app.support import COMMAND, running, wait_until

FEED = "/v1/admin/feeds/shop"
SECRETS = ("hunter2", "k3y-value", "sEcReT-tok_9f3K-a8Zq")


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        with suppress(OSError):
            self.server.answer(self)

    def reply(self, body=b"", status=200, **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
        server.lists = lambda ids: setattr(server, "answer", lambda to: to.reply(listing(ids).encode()))
        server.lists("abcd")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def shop():
    with serving() as server:
        yield server


@pytest.fixture
def run(admin, database, shop):
    """Defines the feed and runs it once. Gives what runs it again."""
    url = f"http://ann:{SECRETS[0]}@{shop.host}/{SECRETS[2]}/all.csv?key={SECRETS[1]}"
    admin.put(FEED, json={"url": url, "every": "6h"}).raise_for_status()

    def again():
        return finished(admin, database, admin.post(f"{FEED}/run"))

    assert again()["summary"]["counts"]["added"] == 4
    return again


def test_a_feed_keeps_the_catalogue_in_step_when_it_is_due(admin, database, shop, run):
    shop.answer = lambda to: to.reply(gzip.compress(listing("bcde").encode()))
    for is_due in (False, True):
        queue_due_feeds(database)
        queue_due_feeds(database)
        assert [run_next_job(database, HANDLERS, Event()) for _ in range(2)] == [is_due, False]
        with database.write() as connection:
            connection.execute(feeds.update().values(due_at=0))
    feed = admin.get(FEED).json()
    assert (feed["status"], feed["every"], feed["last_job"]["summary"]["hidden"]) == ("succeeded", "6h", 1)
    assert (visible(database), admin.get(URL).json()["imports"][0]["name"]) == ({*"bcde"}, "shop")
    assert admin.delete(FEED).status_code == 204
    assert (admin.get("/v1/admin/feeds").json(), visible(database)) == ({"feeds": []}, {*"bcde"})
    assert admin.post(f"{FEED}/run").status_code == 404


def test_credentials_are_sent_to_their_server_alone_and_never_shown(admin, database, shop, run, caplog):
    caplog.set_level(logging.DEBUG)
    shown = admin.get(FEED).json()["url"]
    assert admin.put(FEED, json={"url": shown, "attributes": "all"}).json()["options"] == {
        "attributes": "all"
    }
    with serving() as other:
        shop.answer = lambda to: to.reply(status=302, Location=f"http://{other.host}/moved")
        assert run()["status"] == "succeeded"
    login = "Basic " + base64.b64encode(b"ann:hunter2").decode()
    assert (shop.seen[-1], other.seen) == (
        (f"/{SECRETS[2]}/all.csv?key={SECRETS[1]}", login),
        [("/moved", None)],
    )
    assert run()["error"]["code"] == "fetch_failed"
    refused = admin.put(FEED, json={"url": f"ftp://ann:{SECRETS[0]}@a.test/"})
    said = [admin.get(path).text for path in (FEED, "/v1/admin/feeds", "/v1/admin/jobs", URL, "/metrics")]
    assert not [secret for secret in SECRETS if secret in "".join([*said, refused.text, caplog.text])]
    assert admin.put(FEED, json={"url": shown + "x"}).status_code == 422


def drip(to):
    to.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    for _ in range(200):
        to.wfile.write(b"x")
        time.sleep(0.02)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda to: to.reply(status=500), "status 500"),
        (lambda to: to.reply(b"item,title\na,A\nb,B\nc,C\n", **{"Content-Length": 99}), "cut off"),
        (lambda to: to.reply(b"5\r\nitem,", **{"Transfer-Encoding": "chunked"}), "cut off"),
        (lambda to: to.reply(status=302, Location="/again"), "more than 5 times"),
        (lambda to: to.reply(status=302, Location="file:///no-such-file"), "not HTTP"),
        (lambda to: to.reply(b"x" * 2_000), "larger than"),
        (lambda to: to.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 2_000), "larger than"),
        (lambda to: to.reply(b"<!doctype html><p>Sign in"), "web page"),
        (drip, "took more than"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_failure_keeps_the_catalogue_and_shows(admin, database, shop, run, monkeypatch, answer, cause):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1_000)
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.3 if answer is drip else 60)
    shop.answer = answer
    assert cause in run()["error"]["detail"]
    assert (admin.get(FEED).json()["status"], visible(database)) == ("failed", {*"abcd"})
    assert 'foretaste_feed_failing{feed="shop"} 1.0' in admin.get("/metrics").text


def test_a_run_that_was_held_back_is_confirmed_as_an_upload_unless_a_newer_one_came(
    admin, database, shop, run
):
    shop.lists("a")
    first, second = run(), run()
    assert (admin.get(FEED).json()["status"], visible(database)) == ("held_back", {*"abcd"})
    assert admin.post(f"{URL}/{first['id']}/confirm").status_code == 409
    shop.lists("abcd")
    assert finished(admin, database, admin.post(f"{URL}/{second['id']}/confirm"))["summary"]["hidden"] == 3
    assert (admin.get(FEED).json()["status"], visible(database)) == ("succeeded", {"a"})
    assert run()["summary"]["shown_again"] == 3


@pytest.mark.parametrize("address", ["169.254.7.7", "fe80::7", "::ffff:169.254.7.7"])
def test_no_connection_is_opened_to_a_link_local_address(tmp_path, monkeypatch, address):
    """The name server and the connection are stand-ins, so nothing is sent even if the guard fails."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (address, 80))])
    monkeypatch.setattr(socket, "create_connection", lambda *_: pytest.fail("It connected"))
    with pytest.raises(fetching.FetchFailed, match="link-local"):
        fetching.download("http://feed.test/", tmp_path / "feed", lambda: None)
    with pytest.raises(ValueError, match="link-local"):
        fetching.check_url(f"http://{f'[{address}]' if ':' in address else address}/")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_bad_definition_is_refused(admin, client):
    good = {"url": "https://a.test/feed"}
    urls = (
        {"url": url} for url in ("a.test", "file:///feed", "http://", "http://a.test:x/", "http://a\n.test")
    )
    for bad in (*urls, {"every": "24"}, {"every": 0}, {"every": "99d"}, {"force": True}, {"scale": "1:5:1"}):
        assert admin.put(FEED, json=good | bad).status_code == 422, bad
    assert (client.put(FEED, json=good).status_code, admin.get(FEED).status_code) == (403, 404)


@pytest.mark.processes
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_real_worker_fetches_a_new_feed_by_itself(admin, database, database_url, shop):
    admin.put(FEED, json={"url": f"http://{shop.host}/"}).raise_for_status()
    with running(COMMAND, "worker", database_url=database_url):
        wait_until(lambda: visible(database) == {*"abcd"})
