"""The two pages of `reprobot setup`, served on loopback until the App exists."""

import json
import secrets
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from jinja2 import Environment, FileSystemLoader

from bot import resources
from bot.errors import ReprobotError
from bot.github.manifest import NewApp

_PAGE = Environment(loader=FileSystemLoader(resources.TEMPLATES), autoescape=True)


class CreationServer(ThreadingHTTPServer):
    """Only a browser that has `state` gets an answer, so no other page or local user can slip in an App."""

    def __init__(
        self, port: int, target: str, describe: Callable[[str], object], redeem: Callable[[str], NewApp]
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.state = secrets.token_urlsafe(24)
        origin = f"http://127.0.0.1:{self.server_port}"
        self.link = f"{origin}/?state={self.state}"
        self.form = {
            "target": f"{target}?state={self.state}",
            "manifest": json.dumps(describe(f"{origin}/created")),
        }
        self.redeem = redeem
        self.app: NewApp | None = None


class _Handler(BaseHTTPRequestHandler):
    server: CreationServer

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        if not secrets.compare_digest(query.get("state", "").encode(), self.server.state.encode()):
            self._page(403, fault="Open the whole link that the terminal shows.")
        elif "code" not in query:
            self._page(200, **self.server.form)
        else:
            try:
                self.server.app = self.server.redeem(query["code"])
            except ReprobotError as error:
                self._page(502, fault=f"{error} Reload this page to try again.")
                return
            try:
                self._page(200, install=f"{self.server.app.html_url}/installations/new")
            finally:
                self.server.shutdown()

    def _page(self, status: int, **values: str) -> None:
        content = _PAGE.get_template("setup.html").render(values).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Referrer-Policy", "no-referrer")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Its lines would show the code."""
