import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.support import CHROMIUM_ARGUMENTS, RECORD_EVENTS, hosting, serving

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
