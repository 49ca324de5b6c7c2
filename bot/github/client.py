"""Requests through PyGithub's requester. Its object layer hides redirects and repeats writes, so we stay below it."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from github import Github
from github.Requester import Requester

from bot.github.faults import Unavailable, fault_of

_PAGE_SIZE = 100


class Quota(NamedTuple):
    remaining: int
    limit: int
    resets_at: datetime


class Transport:
    """A PyGithub client is not thread-safe, so each thread has its own."""

    def __init__(self, base_url: str, timeout: int) -> None:
        self._base_url, self._timeout = base_url.rstrip("/"), timeout
        self._local = threading.local()

    @property
    def requester(self) -> Requester:
        if not hasattr(self._local, "github"):
            self._local.github = Github(
                base_url=self._base_url,
                timeout=self._timeout,
                user_agent="reprobot",
                retry=None,  # the default sends a POST again after a 5xx
                seconds_between_requests=None,  # the write budget paces us, across processes
                seconds_between_writes=None,
            )
        requester: Requester = self._local.github.requester
        return requester


def _link(headers: dict[str, str], relation: str) -> dict[str, str] | None:
    found = re.search(rf'<([^>]+)>;\s*rel="{relation}"', headers.get("link", ""))
    return dict(parse_qsl(urlsplit(found[1]).query)) if found else None


class Client:
    """Speaks for one account. `token(True)` must give a new token, if there is a way to get one."""

    def __init__(self, transport: Transport, token: Callable[[bool], str | None]) -> None:
        self._transport, self._token = transport, token
        self.quota: Quota | None = None

    def get(self, path: str, **query: str | int) -> Any:
        return self.send("GET", path, query=query)

    def send(self, verb: str, path: str, body: object = None, query: dict[str, Any] | None = None) -> Any:
        return self._exchange(verb, path, body, query)[1]

    def graphql(self, query: str, **variables: object) -> Any:
        """GraphQL answers 200 to what it refuses."""
        url = self._transport.requester.graphql_url
        answer = self.send("POST", url, {"query": query, "variables": variables})
        if errors := answer.get("errors"):
            status = 429 if errors[0].get("type") == "RATE_LIMITED" else 403
            raise fault_of("POST /graphql", status, {}, str(errors[0].get("message"))[:300])
        return answer["data"]

    def pages(self, path: str, **query: str | int) -> Iterator[Any]:
        """Every item of a list, read a page at a time as it is needed."""
        page: dict[str, Any] | None = {}
        while page is not None:
            headers, items = self._exchange("GET", path, None, {"per_page": _PAGE_SIZE} | query | page)
            yield from items
            page = _link(headers, "next")

    def count(self, path: str, **query: str | int) -> int:
        """The length of a list, for one request: at one item a page, it is the last page's number."""
        headers, items = self._exchange("GET", path, None, query | {"per_page": 1})
        return int((_link(headers, "last") or {}).get("page", len(items)))

    def headers(self, renew: bool = False) -> dict[str, str]:
        """For a request to the API, and to no other host: they hold the token."""
        token = self._token(renew)
        return {"Accept": "application/vnd.github+json"} | (
            {"Authorization": f"Bearer {token}"} if token else {}
        )

    def _exchange(
        self, verb: str, path: str, body: object, query: dict[str, Any] | None, renew: bool = False
    ) -> tuple[dict[str, str], Any]:
        sent = self.headers(renew)
        try:
            status, headers, text = self._transport.requester.requestJson(verb, path, query, sent, body)
        except OSError as error:
            raise Unavailable(f"No answer from GitHub to {verb} {path}: {_cause(error)}.") from None
        if status == 401 and not renew:
            return self._exchange(verb, path, body, query, renew=True)
        self._note_quota(headers)
        try:
            data = json.loads(text) if text else None
        except ValueError:
            if status < 300:
                raise Unavailable(f"GitHub's answer to {verb} {path} is not JSON.", status) from None
            data = None
        if status >= 300:
            detail = str(data.get("message", "")) if isinstance(data, dict) else ""
            raise fault_of(f"{verb} {path}", status, headers, detail[:300] or "no reason given")
        return headers, data

    def _note_quota(self, headers: dict[str, str]) -> None:
        figures = [headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")]
        if all(figure.isdigit() for figure in figures):
            remaining, limit, reset = map(int, figures)
            self.quota = Quota(remaining, limit, datetime.fromtimestamp(reset, UTC))


def _cause(error: OSError) -> str:
    """By the name of its class, since the text of an error of `requests` is a dump of nested objects."""
    causes = {"Timeout": "it timed out", "SSL": "the TLS handshake failed", "Proxy": "the proxy failed"}
    name = type(error).__name__
    return next((words for part, words in causes.items() if part in name), "the connection failed")
