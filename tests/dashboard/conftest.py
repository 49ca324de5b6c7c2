import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.dashboard.site import Site, settings


@pytest.fixture
def site(github, make_bot):
    return Site(make_bot(**settings(github)))


@pytest.fixture(scope="module")
def browser():
    """For a module, and no longer: Playwright keeps an event loop running in this thread."""
    chromium = shutil.which("chromium-headless-shell")
    assert chromium, "Chromium's headless shell is not installed; script/test installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A test closes it before its service stops, since a request cut short is a console error."""
    page, complaints = browser.new_page(), []
    page.on(
        "console", lambda message: message.type in {"error", "warning"} and complaints.append(message.text)
    )
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: complaints.append(dialog.message))
    yield page
    page.close()
    assert complaints == []
