"""Makes requests for one account: conditional reads, paging, and faults as exceptions."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from bot.github.cache import Cache
from bot.github.faults import Backoff, Unavailable, fault_of
from bot.github.transport import Answer, Transport

PAGE_SIZE = 100


class Quota(NamedTuple):
    remaining: int
    limit: int
    resets_at: datetime


class Client:
    """Speaks for one account. `token(True)` must give a new token, if there is a way to get one."""

    def __init__(
        self,
        transport: Transport,
        token: Callable[[bool], str | None],
        answers: Cache | None = None,
        threads: Cache | None = None,
    ) -> None:
        self._transport, self._token = transport, token
        self._answers = answers or Cache()
        self.threads = threads or Cache()  # apart, so that reading a long list does not push them out
        self.quota: Quota | None = None
        self.answered_at: datetime | None = None  # by GitHub's clock

    def get(self, path: str, /, **query: str | int) -> Any:
        return self._read(path, query)[0]

    def send(self, verb: str, path: str, body: object = None) -> Any:
        return _content(f"{verb} {path}", self._request(verb, path, None, {}, body), self._transport.backoff)

    def graphql(self, query: str, **variables: object) -> Any:
        """Returns the answer's data. GraphQL answers 200 to what it refuses, too."""
        answer = self.send("POST", self._transport.graphql_url, {"query": query, "variables": variables})
        if errors := answer.get("errors"):
            status = 429 if errors[0].get("type") == "RATE_LIMITED" else 403
            detail = str(errors[0].get("message"))[:300]
            raise fault_of("POST /graphql", status, {}, detail, self._transport.backoff)
        return answer["data"]

    def pages(self, path: str, /, **query: str | int) -> Iterator[Any]:
        """Yields every item of a list, and reads a page at a time as it is needed."""
        page: dict[str, str] | None = {}
        while page is not None:
            items, page = self._read(path, {"per_page": PAGE_SIZE} | query | page)
            yield from items

    def headers(self, renew: bool = False) -> dict[str, str]:
        """For a request to the API, and to no other host: they hold the token."""
        token = self._token(renew)
        return {"Accept": "application/vnd.github+json"} | (
            {"Authorization": f"Bearer {token}"} if token else {}
        )

    def _read(self, path: str, query: dict[str, Any]) -> tuple[Any, dict[str, str] | None]:
        """Returns the content, and the next page's query. GitHub is always asked, but a 304 costs no quota."""
        key = (path, *sorted((name, str(value)) for name, value in query.items()))
        known: Answer | None = self._answers.get(key)
        condition = {"If-None-Match": known.headers["etag"]} if known else {}
        answer = self._request("GET", path, query, condition)
        if known and answer.status == 404:  # GitHub now and then says so of what is there
            self._answers.put(key, None)
            answer = self._request("GET", path, query, condition)
        if known and answer.status == 304:
            answer = known
        content, following = _content(f"GET {path}", answer, self._transport.backoff), _next_page(answer)
        # An ETag does not cover the links, so a 304 would hide a page that has come after a full last one.
        is_full = isinstance(content, list) and len(content) == int(query.get("per_page", -1))
        if answer is not known and "etag" in answer.headers:
            self._answers.put(key, None if is_full and following is None else answer)
        return content, following

    def _request(
        self, verb: str, path: str, query: dict[str, Any] | None, headers: dict[str, str], body: object = None
    ) -> Answer:
        answer = self._transport.request(verb, path, query, self.headers() | headers, body)
        if answer.status == 401:
            answer = self._transport.request(verb, path, query, self.headers(renew=True) | headers, body)
        with suppress(KeyError, ValueError):
            self.answered_at = parsedate_to_datetime(answer.headers["date"]).astimezone(UTC)
        figures = [answer.headers.get(f"x-ratelimit-{name}", "") for name in ("remaining", "limit", "reset")]
        # GraphQL has a quota of its own.
        if path != self._transport.graphql_url and all(figure.isdigit() for figure in figures):
            remaining, limit, reset = map(int, figures)
            self.quota = Quota(remaining, limit, datetime.fromtimestamp(reset, UTC))
        return answer


def _content(request: str, answer: Answer, backoff: Backoff) -> Any:
    status, headers, text = answer
    try:
        content = json.loads(text) if text else None
    except ValueError:
        if status < 300:
            raise Unavailable(f"GitHub's answer to {request} is not JSON.", status) from None
        content = None
    if status >= 300:
        said = content if isinstance(content, dict) else {}
        # "Validation Failed" has its cause in a list.
        causes = (one.get("message") if isinstance(one, dict) else one for one in said.get("errors") or ())
        detail = ": ".join(map(str, filter(None, [said.get("message"), *causes])))
        raise fault_of(request, status, headers, detail[:300] or "no reason given", backoff)
    return content


def _next_page(answer: Answer) -> dict[str, str] | None:
    found = re.search(r'<([^>]+)>;\s*rel="next"', answer.headers.get("link", ""))
    return dict(parse_qsl(urlsplit(found[1]).query)) if found else None
