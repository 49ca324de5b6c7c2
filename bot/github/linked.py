"""Fetches the script behind a link: a gist, a file in a public repository, or an attachment.

The link itself is never requested. Each address is made from the configured GitHub and the link's checked parts.
"""

from pathlib import PurePosixPath

import httpx
from pydantic import BaseModel, ValidationError

from bot.connection import http_client
from bot.deadline import within
from bot.github.client import Client
from bot.github.faults import AccessLost, GitHubFault, Missing, Refused
from bot.github.repository import RepositoryReader
from bot.reports.links import SUFFIXES, Attachment, Gist, RepositoryFile, locate
from bot.reports.model import Linked
from bot.reports.script.choose import MAX_FILES
from bot.settings import Settings

MAX_BYTES = 1_000_000  # of one link's files together; GitHub's API cuts a gist's file there

_MAX_ANSWER_BYTES = 4 * MAX_BYTES  # a gist's JSON also holds its other files and its history
_ATTACHMENT_STORE = "https://objects.githubusercontent.com/"
_MOST_REDIRECTS = 3

_Files = list[tuple[str, str]]


class _TooLarge(Exception):
    pass


class _GistFile(BaseModel):
    content: str = ""
    truncated: bool = False


class _GistData(BaseModel):
    files: dict[str, _GistFile]


def fetch_linked(url: str, client: Client, settings: Settings) -> Linked:
    """Never raises: a link that fails must not keep the issue from being triaged."""
    try:
        files = [(name.removesuffix(".txt"), text) for name, text in _files(url, client, settings)]
        if sum(len(text.encode(errors="replace")) for _, text in files) > MAX_BYTES:
            raise _TooLarge
    except _TooLarge:
        return Linked(url, fault=f"it is larger than {MAX_BYTES // 1_000_000} MB")
    except (Missing, AccessLost):  # one answer for both, so that nobody learns what private things exist
        return Linked(url, fault="it is not public, or no longer there")
    except (GitHubFault, httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValidationError):
        return Linked(url, fault="GitHub did not hand it over", may_pass=True)
    return Linked(url, tuple(files))


def _files(url: str, client: Client, settings: Settings) -> _Files:
    match locate(url):
        case Gist(gist_id):
            return _of_gist(f"{settings.github_url.rstrip('/')}/gists/{gist_id}", client, settings)
        case RepositoryFile(repository, ref, path):
            reader = RepositoryReader.find(client, repository)
            if not reader.data.private and (text := reader.text(path, ref)) is not None:
                return [(PurePosixPath(path).name, text)]
        case Attachment(path):
            content = _download(settings.github_site + path, {}, settings, follow=True)
            return [(PurePosixPath(path).name, content.decode("utf-8-sig", errors="replace"))]
    raise Missing(url)


def _of_gist(address: str, client: Client, settings: Settings) -> _Files:
    try:
        answer = _download(address, client.headers(), settings)
    except Refused as refusal:
        if refusal.status not in {401, 403}:
            raise
        answer = _download(address, {}, settings)  # an App's or a workflow's token may read no gist
    files = _GistData.model_validate_json(answer).files
    scripts = [(name, file) for name, file in files.items() if name.lower().endswith(SUFFIXES)][:MAX_FILES]
    if any(file.truncated for _, file in scripts):
        raise _TooLarge
    return [(name, file.content) for name, file in scripts]


def _download(address: str, headers: dict[str, str], settings: Settings, follow: bool = False) -> bytes:
    """Reads no more than the limit, for no longer than the timeout. A redirect gets no headers."""
    return within(settings.github_timeout, lambda: _follow(address, headers, settings, follow))


def _follow(address: str, headers: dict[str, str], settings: Settings, follow: bool) -> bytes:
    plain = {"Accept-Encoding": "identity"}
    for _ in range(1 + _MOST_REDIRECTS):
        with (
            http_client(settings.github_timeout) as http,
            http.stream("GET", address, headers=plain | headers) as answer,
        ):
            if answer.next_request is None:
                return _content(answer)
            address, headers = str(answer.next_request.url), {}
        if not (follow and _holds_attachments(address, settings)):
            break
    raise Refused("GitHub redirected the request elsewhere.")


def _holds_attachments(address: str, settings: Settings) -> bool:
    return address.startswith((_ATTACHMENT_STORE, f"{settings.github_site}/user-attachments/files/"))


def _content(answer: httpx.Response) -> bytes:
    if answer.status_code != 200:
        kind = Missing if answer.status_code in {404, 410} else Refused
        raise kind(f"GitHub answered {answer.status_code}.", answer.status_code)
    content = bytearray()
    for chunk in answer.iter_raw():
        content += chunk
        if len(content) > _MAX_ANSWER_BYTES:
            raise _TooLarge
    return bytes(content)
