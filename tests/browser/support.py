"""A real server, a customer's site on another origin, and ways to drive the widget."""

import json
import logging
from contextlib import closing, contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import httpx
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.cli.maintenance import running_maintenance
from app.cli.working import HANDLERS
from app.core.database import Database
from app.core.settings import Settings
from app.jobs.worker import run_worker
from app.main import create_app
from app.training import store
from app.training.service import train_model
from models.data.options import TrainingOptions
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
    "--disable-component-update --disable-sync "
    # Each test opens a window, whose address bar would cost more to draw than the page.
    "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton"
)
_FILE = "browser.db"
RECORD_EVENTS = """
window.seen = [];
for (const name of ["start", "answer", "done", "error", "list", "click"])
  addEventListener(`foretaste-${name}`, (event) => seen.push({ name, ...event.detail }));
window.violations = [];
addEventListener("securitypolicyviolation", (event) => violations.push(event.effectiveDirective));
"""
# A document becomes interactive before its deferred scripts run.
_DROP_ATTRIBUTES = """
document.addEventListener("readystatechange", () => {
  for (const name of ["steps", "max-questions"])
    document.querySelector("foretaste-questionnaire")?.removeAttribute(name);
}, { once: true });
"""


def database_url(folder):
    return f"sqlite:///{folder / _FILE}"


@cache
def _prepared(scale, trained):
    """The bytes of a database."""
    with TemporaryDirectory() as folder:
        with closing(Database(database_url(Path(folder)))) as database:
            database.migrate()
            if scale:
                rows = [(user, item, scale[rating > 3]) for user, item, rating in invented_ratings()]
                store_ratings(database, rows, scale)
            if trained:
                version = train_model(database, TrainingOptions(restarts=1), lambda progress: None).version
                with database.write() as connection:
                    store.make_active(connection, store.add_version(connection, store.pack(version)))
        return Path(folder, _FILE).read_bytes()


@contextmanager
def serving(folder, scale=(1, 5, 1), trained=False, **settings):
    """Invented ratings at the two ends of `scale`, and by default no model. Gives an admin's client."""
    url = database_url(folder)
    if not (folder / _FILE).exists():
        (folder / _FILE).write_bytes(_prepared(scale, trained))
    app = create_app(Settings(database_url=url, **{"admin_key": ADMIN_KEY, "api_key": API_KEY} | settings))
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
def working(folder, retrain_every=None):
    """A job worker for the folder's server."""
    stop = Event()
    with (
        closing(Database(database_url(folder))) as database,
        running_maintenance(database, retrain_every, stop),
    ):
        thread = Thread(target=run_worker, args=(database, HANDLERS, stop))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


class _Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        """A test may rewrite a page within the second to which its date is known."""
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *message):
        """On stderr, a request made between two phases of a test would reach the terminal."""
        logging.getLogger(__name__).warning(*message)


@contextmanager
def hosting(folder):
    """Serves the folder's files. Gives their origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as site:
        Thread(target=site.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def address(api):
    return str(api.base_url).rstrip("/")


def open_questions(page, url):
    """Opens the page at `/` with its widget at the defaults, where it only asks for ratings."""
    page.add_init_script(_DROP_ATTRIBUTES)
    page.goto(url)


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


def sign_in(page, api, screen="overview", key=ADMIN_KEY):
    page.goto(f"{address(api)}/admin#{screen}")
    page.get_by_label("Your key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation")).to_be_visible()


def visit(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(screen)
    expect(page.locator(".loading")).to_have_count(0)


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def figure(page, label):
    return page.locator(f'dt:text-is("{label}") + dd')


def choose_file(page, kind, content, name="file.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.get_by_label(f"Choose a file of {kind}").set_input_files(file)


def hold(page, pattern):
    """Gives the list into which matching requests go, unanswered."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def until(page, condition):
    """As `wait_until`, but Playwright's routes and listeners run meanwhile."""
    return wait_until(lambda: page.evaluate("true") and condition(), seconds=30)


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


def find(page, text):
    """Searches in the widget, and gives the first result."""
    page.get_by_role("searchbox").fill(text)
    return page.locator(".results button").first


def assert_accessible(page, ready=".frame", within=None):
    expect(page.locator(ready).first).to_be_visible()
    results = Axe().run(page, context=within)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
