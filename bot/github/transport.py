"""Sends one request to GitHub's API. It is never repeated here, since a write may have happened."""

import json
from typing import Any, NamedTuple

import httpx

from bot.connection import http_client
from bot.deadline import within
from bot.github.faults import Backoff, Unavailable


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]  # by lower-case name
    text: str


class Transport:
    """Shared by all threads."""

    def __init__(self, base_url: str, timeout: int) -> None:
        self._base_url, self._timeout = base_url.rstrip("/"), timeout
        self._http = http_client(timeout)
        self.backoff = Backoff()
        self.graphql_url = f"{self._base_url.removesuffix('/v3')}/graphql"

    def request(
        self, verb: str, path: str, query: dict[str, Any] | None, headers: dict[str, str], body: object
    ) -> Answer:
        """Raises `Unavailable` unless the whole answer has come within the timeout."""
        content = None if body is None else json.dumps(body)  # in ASCII, which can hold half a character

        def send() -> httpx.Response:
            return self._http.request(
                verb,
                path if path == self.graphql_url else self._base_url + path,
                params=query,
                headers=headers | {"Content-Type": "application/json"},
                content=content,
                follow_redirects=verb == "GET",  # a write must not land on an issue that has been moved
            )

        try:
            answer = within(self._timeout, send)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            raise Unavailable(f"No answer from GitHub to {verb} {path}: {_cause(error)}.") from None
        return Answer(answer.status_code, dict(answer.headers), answer.text)


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return "it timed out"
    if isinstance(error, httpx.LocalProtocolError | UnicodeError):  # whose text may quote the token
        return "the token holds a character that cannot be sent"
    return f"the connection failed ({error})"
