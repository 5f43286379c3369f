import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.support import CHROMIUM_ARGUMENTS, RECORD_EVENTS, address, hosting, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Per module, since Playwright keeps an event loop running that other tests must not meet."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The browser tests need `chromium` on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS.split())


@pytest.fixture
def page(browser):
    """Fails its test if a script throws."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.add_init_script(RECORD_EVENTS)
        page = context.new_page()
        thrown = []
        page.on("pageerror", lambda error: thrown.append(error))
        yield page
    assert thrown == []


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(serving(tmp_path, **options))


@pytest.fixture
def api(serve):
    return serve(public_questionnaires=True)


@pytest.fixture
def site(tmp_path):
    """The origin of a site that serves the test's folder."""
    with hosting(tmp_path) as origin:
        yield origin


@pytest.fixture
def embed(page, site, tmp_path):
    """Opens a page with the strictest policy that the manual allows."""

    def embed(api, attributes="", script=""):
        server = address(api)
        policy = f"default-src 'none'; script-src {server}; connect-src {server}"
        (tmp_path / "index.html").write_text(
            f'<!doctype html><meta http-equiv="Content-Security-Policy" content="{policy}">'
            f'<script {script} src="{server}/embed/v1.js"></script>'
            f"<foretaste-questionnaire {attributes}></foretaste-questionnaire>"
        )
        page.goto(site)

    return embed


@pytest.fixture
def open_api(serve, site):
    """A server on which the site's visitors may start questionnaires."""
    return serve(cors_origins=site, public_questionnaires=True)
