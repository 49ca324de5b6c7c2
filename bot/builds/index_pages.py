"""Fetches a distribution's page from a package index, in either form of the simple API."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from html.parser import HTMLParser
from netrc import NetrcParseError
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit

from bot.deadline import within
from bot.errors import Outage

if TYPE_CHECKING:
    import httpx

_ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_TIMEOUT_SECONDS = 30
_DEADLINE_SECONDS = 120  # for the whole of a page, which can have many MB
_ATTEMPTS = 2


@dataclass(frozen=True)
class ListedFile:
    name: str
    requires_python: str | None = None
    uploaded: datetime | None = None
    yanked: bool = False


def fetch_page(url: str) -> list[ListedFile] | None:
    """Lists a page's files, or gives None if there is no such page. Raises `Outage`."""
    import httpx  # slow to import, and most commands find the answer remembered

    address = urlsplit(url)
    index = f"The package index at {address.netloc.rpartition('@')[2] or address.path}"  # without a password
    try:
        if address.scheme == "file":
            page = Path(unquote(address.path), "index.html")
            return _from_html(page.read_text(encoding="utf-8")) if page.exists() else None
        response = _get(url)
        if response.status_code == httpx.codes.NOT_FOUND:
            return None
        # An index on S3, as PyTorch's is, forbids what it lacks.
        if response.status_code == httpx.codes.FORBIDDEN and _get(urljoin(url, ".."), "HEAD").is_success:
            return None
        if response.is_success:
            return (
                _from_json(response)
                if "json" in response.headers.get("content-type", "")
                else _from_html(response.text)
            )
        refused = response.status_code in {httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN}
        fault = "refused the credentials" if refused else "did not answer"
        message = f"{index} {fault}: HTTP {response.status_code}."
    except TimeoutError:
        message = f"{index} did not finish its answer in {_DEADLINE_SECONDS} s."
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        message = f"{index} did not answer: {str(error).rstrip('.') or type(error).__name__}."
    except (ValueError, KeyError, TypeError):
        message = f"{index} sent something other than a list of files."
    raise Outage(message)


def _get(url: str, method: str = "GET") -> "httpx.Response":
    import httpx

    from bot.connection import http_client

    login = None
    if "@" not in urlsplit(url).netloc:
        with suppress(OSError, NetrcParseError):
            login = httpx.NetRCAuth(os.environ.get("NETRC"))
    with http_client(_TIMEOUT_SECONDS, login) as client:
        send = partial(client.request, method, url, headers={"Accept": _ACCEPT}, follow_redirects=True)

        for _ in range(_ATTEMPTS - 1):
            with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
                if not (response := within(_DEADLINE_SECONDS, send)).is_server_error:
                    return response
        return within(_DEADLINE_SECONDS, send)


def _from_json(response: "httpx.Response") -> list[ListedFile]:
    return [
        ListedFile(
            file["filename"],
            file.get("requires-python"),
            _date(file.get("upload-time")),
            bool(file.get("yanked")),
        )
        for file in response.json()["files"]
    ]


def _from_html(text: str) -> list[ListedFile]:
    files = []

    class Links(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            link = dict(attrs)
            if tag == "a":
                name = unquote(urlsplit(link.get("href") or "").path).rpartition("/")[2]
                uploaded = _date(link.get("data-upload-time"))
                files.append(
                    ListedFile(name, link.get("data-requires-python"), uploaded, "data-yanked" in link)
                )

    Links().feed(text)
    return files


def _date(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
