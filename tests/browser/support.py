"""A real server, a customer's site on another origin, and ways to drive the widget."""

import json
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.database import Database
from app.main import create_app
from app.settings import Settings
from tests.app.support import (
    ADMIN_KEY,
    API_KEY,
    bearer,
    free_port,
    invented_ratings,
    store_ratings,
    wait_until,
)

CHROMIUM_ARGUMENTS = (
    "--no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
RECORD_EVENTS = """
window.seen = [];
for (const name of ["start", "answer", "done", "error"])
  addEventListener(`foretaste-${name}`, (event) => seen.push({ name, ...event.detail }));
window.violations = [];
addEventListener("securitypolicyviolation", (event) => violations.push(event.effectiveDirective));
"""


@contextmanager
def serving(folder, scale=(1, 5, 1), **settings):
    """Invented ratings at the two ends of `scale`, and no model. Gives a client with the admin key."""
    url = f"sqlite:///{folder / 'browser.db'}"
    with closing(Database(url)) as database:
        database.migrate()
        if scale:
            rows = [(user, item, scale[rating > 3]) for user, item, rating in invented_ratings()]
            store_ratings(database, rows, scale)
    app = create_app(Settings(database_url=url, admin_key=ADMIN_KEY, api_key=API_KEY, **settings))
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, timeout_graceful_shutdown=1))
    thread = Thread(target=server.run)
    thread.start()
    try:
        wait_until(lambda: server.started)
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=address, headers=bearer(ADMIN_KEY), timeout=60, trust_env=False) as api:
            yield api
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def hosting(folder):
    """Serves the folder's files. Gives their origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        Thread(target=site.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def address(api):
    return str(api.base_url).rstrip("/")


def events(page, name, count=1):
    """Waits for `count` of the widget's events of that name, and gives all of them."""
    return wait_until(
        lambda: (
            len(found := page.evaluate(f"seen.filter(e => e.name === {json.dumps(name)})")) >= count and found
        ),
        seconds=30,
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def question(page):
    return page.locator("#title").inner_text()


def answer(page, name):
    count = page.evaluate("seen.filter(e => e.name === 'answer').length")
    button(page, name).click()
    events(page, "answer", count + 1)


def stored(api, page):
    """The (item, rating) pairs that the server holds for the page's questionnaire."""
    key = events(page, "start")[-1]["questionnaire"]
    return [(each["item"], each["rating"]) for each in api.get(f"/v1/questionnaires/{key}").json()["answers"]]


def assert_accessible(page):
    expect(page.locator(".frame")).to_be_visible()
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
