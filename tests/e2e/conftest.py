import asyncio

import pytest
from django.db import connections
from playwright.sync_api import expect

from tests.e2e.browser import DESKTOP, watch
from tests.e2e.chromium import Chromium

PATIENCE_MS = 45_000
# Playwright clicks as soon as a button shows, which may be before the scripts that give it its meaning have run.
NO_CLICKS_UNTIL_LOADED = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("html { pointer-events: none }");
  document.adoptedStyleSheets = [sheet];
  addEventListener("load", () => { document.adoptedStyleSheets = [] });
}"""


@pytest.fixture(scope="session")
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    chromium = Chromium()
    yield chromium
    chromium.stop()


@pytest.fixture
def browser(chromium, patchbay, monkeypatch):
    def any_other_loop():
        if asyncio.get_running_loop() is chromium.loop:
            raise RuntimeError("Playwright's loop stands still while the test's own code runs.")

    # Lets the test use the ORM, while Django still refuses a query on the server's loop.
    monkeypatch.setattr("django.utils.asyncio.get_running_loop", any_other_loop)
    with chromium.in_use() as browser:
        yield browser
        connections.close_all()


@pytest.fixture
def open_as(browser):
    """`open_as(tenant, person, path)` gives a page in a browser of its own. With no person it is signed out.

    Call it again for a second person. The test fails if `page.faults` holds anything at its end.
    """
    pages = []

    def open_page(tenant, person=None, path=None, *, recent=True):
        context = browser.new_context(
            base_url=tenant.url,
            viewport=DESKTOP,
            permissions=["clipboard-read", "clipboard-write"],
            reduced_motion="reduce",
        )
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(NO_CLICKS_UNTIL_LOADED)
        if person:
            cookies = tenant.session(person, recent=recent).cookies
            context.add_cookies([{"name": name, "value": value, "url": tenant.url} for name, value in cookies.items()])
        page = context.new_page()
        page.origins = {tenant.url}
        page.faults = watch(context, page.origins)
        pages.append(page)
        if path:
            page.goto(path)
        return page

    yield open_page
    assert [fault for page in pages for fault in page.faults] == []
