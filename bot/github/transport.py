"""Sends one request through PyGithub's requester. Its object layer hides redirects and repeats writes."""

from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from github import Github

from bot.deadline import within
from bot.github.faults import Backoff, Unavailable


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]  # by lower-case name
    text: str


class Transport:
    """Shared by all threads. A PyGithub client is not thread-safe, so each request takes an idle one."""

    def __init__(self, base_url: str, timeout: int) -> None:
        self._base_url, self._timeout = base_url.rstrip("/"), timeout
        self._idle: SimpleQueue[Github] = SimpleQueue()
        self.backoff = Backoff()
        self.graphql_url = f"{self._base_url.removesuffix('/v3')}/graphql"

    def request(
        self, verb: str, path: str, query: dict[str, Any] | None, headers: dict[str, str], body: object
    ) -> Answer:
        """Raises `Unavailable` unless the whole answer has come within the timeout."""

        def send() -> Answer:
            github = self._take()
            try:
                return Answer(*github.requester.requestJson(verb, path, query, headers, body))
            finally:
                self._idle.put(github)

        try:
            return within(self._timeout, send)
        except OSError as error:
            raise Unavailable(f"No answer from GitHub to {verb} {path}: {_cause(error)}.") from None

    def _take(self) -> Github:
        try:
            return self._idle.get_nowait()
        except Empty:
            return Github(
                base_url=self._base_url,
                timeout=self._timeout,
                user_agent="reprobot",
                retry=None,  # the default sends a POST again after a 5xx
                seconds_between_requests=None,  # the write budget paces us, across processes
                seconds_between_writes=None,
            )


def _cause(error: OSError) -> str:
    """Names the cause by the error's class, since the text of one from `requests` is a dump of nested objects."""
    causes = {"Timeout": "it timed out", "SSL": "the TLS handshake failed", "Proxy": "the proxy failed"}
    name = type(error).__name__
    return next((words for part, words in causes.items() if part in name), "the connection failed")
