"""The web application over an inline bot, and people who visit it."""

import re
from html.parser import HTMLParser

import httpx
from fastapi.testclient import TestClient

from bot.store import inbox
from bot.store.tables import RunRow
from bot.web.app import create_app
from tests.dashboard.github_oauth import CLIENT, at_browser
from tests.support.processes import API_TOKEN, SECRET


def settings(github):
    return github.app_settings() | CLIENT | {"api_token": API_TOKEN}


class Visitor(TestClient):
    def __init__(self, app, **options):
        super().__init__(app, follow_redirects=False, **options)

    def through_github(self, github, login, wanted="/"):
        """The address that GitHub sends the browser back to."""
        at_browser[github.url] = login
        there = self.get("/auth/github", params={"next": wanted}).headers["location"]
        assert there.startswith(github.url)
        return httpx.get(there, trust_env=False).headers["location"]

    @property
    def token(self):
        found = re.search(r'name="token" value="(\w+)"', self.get("/").text)
        return found[1] if found else ""

    def submit(self, path, **fields):
        return self.post(path, data={"token": self.token} | fields)

    def order(self, issue, action, **fields):
        return self.submit(f"{path_of(issue)}/orders", action=action, **fields)

    def listed(self, **query):
        """The inbox's issue numbers, in order."""
        page = self.get("/", params=query)
        assert page.status_code == 200, page.text
        return [int(number) for number in re.findall(r'data-row href="/issues/[^"]*/(\d+)"', page.text)]


class Site:
    def __init__(self, bot):
        self.bot, self.app = bot, create_app(bot.context, SECRET)

    def stranger(self, **options):
        return Visitor(self.app, **options)

    def operator(self):
        return Visitor(self.app, headers={"Authorization": f"Bearer {API_TOKEN}"})

    def visitor(self, login):
        """Signed in, if the dashboard lets them."""
        visitor = self.stranger()
        visitor.get(visitor.through_github(self.bot.github, login))
        return visitor

    def change_run(self, issue, kind="repro", **values):
        """Stores what a worker would."""
        run = [run for run in self.bot.runs(issue) if run.kind == kind][-1]
        with self.bot.database.writing() as session:
            stored = session.get_one(RunRow, run.id)
            for name, value in values.items():
                setattr(stored, name, value)
            inbox.wake(session, self.bot.row(issue), "run")
        return run.id


def path_of(issue):
    return f"/issues/{issue.repo.full_name}/{issue.number}"


class Parsed(HTMLParser):
    """A page's elements, and its text with runs of blanks as one."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(html)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._text.append(data)
