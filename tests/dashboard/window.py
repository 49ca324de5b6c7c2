"""A site on a port of its own, in a browser's window. Its jobs run only when a test settles them."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from tests.dashboard.github_oauth import at_browser
from tests.dashboard.site import path_of


class Window:
    def __init__(self, site, page, url):
        self.site, self.bot, self.page, self.url = site, site.bot, page, url

    def sign_in(self, login):
        at_browser[self.bot.github.url] = login
        self.page.context.clear_cookies()
        # Not `open`: after redirects through another site, the browser may report no response.
        self.page.goto(f"{self.url}/auth/github")

    def open(self, where):
        """An issue, or a path. Returns the status."""
        return self.page.goto(self.url + (where if isinstance(where, str) else path_of(where))).status

    def press(self, name, **typed):
        """Fills the fields with these labels, presses the button, and waits for the page that it leads to."""
        for label, value in typed.items():
            self.page.get_by_label(label.replace("_", " ")).fill(value)
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).first.click()

    def settle(self):
        self.bot.settle()
        self.page.reload()

    def text(self, selector="main"):
        return " ".join(self.page.locator(selector).inner_text().split())

    def listed(self, path=None):
        """The issue numbers of the rows, in order."""
        if path:
            self.open(path)
        links = self.page.locator("[data-row]").evaluate_all("rows => rows.map(row => row.href)")
        return [int(link.rpartition("/")[2]) for link in links]


@contextmanager
def window_on(site, browser):
    server = uvicorn.Server(uvicorn.Config(site.app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        try:
            yield Window(site, page, f"http://127.0.0.1:{listener.getsockname()[1]}")
        finally:
            page.close()
            server.should_exit = True
            thread.join()
    assert errors == []
