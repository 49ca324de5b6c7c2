"""Finds a report's links to scripts, and says which of them GitHub can serve."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from bot.config.profile import Profile
from bot.reports.model import Line, Linked
from bot.reports.outcomes import says_it_works

MAX_LINKS = 10
MAX_FETCHED = 3  # links to scripts, in one report
SUFFIXES = (".py", ".ipynb", ".py.txt", ".ipynb.txt")  # GitHub once took neither as an attachment

LINK = re.compile(r"https?://[^\s<>()\[\]\"'`]{1,500}+")

_ELSEWHERE = re.compile(
    r"https?://(?:colab\.[\w.]{1,30}google\.com/|(?:www\.)?kaggle\.com/code/|pastebin\.com/)|\.ipynb\b"
)
_COLAB = r"colab\.(?:research|sandbox)\.google\.com"
_REPOSITORY = r"(?P<repository>[\w-]++/(?!\.++/)[\w.-]++)"
_GIST = re.compile(
    rf"https?://(?:gist\.github(?:usercontent)?\.com|{_COLAB}/gist)/(?:[\w-]++/)?(?P<id>[0-9a-f]{{20,32}})(?:[/#?]|$)",
    re.ASCII,
)
_FILE = re.compile(
    rf"https?://(?:(?:www\.)?github\.com|{_COLAB}/github|(?P<raw>raw\.githubusercontent\.com))/{_REPOSITORY}"
    r"(?(raw)|/(?:blob|raw))(?:/refs/(?:heads|tags))?/(?P<ref>[\w.-]++)/(?P<path>[^?#]++)",
    re.ASCII,
)
_ATTACHMENT = re.compile(
    r"https://github\.com(?P<path>/(?:user-attachments|\w[\w-]*+/\w[\w.-]*+)/files/\d++/\w[\w.+-]*+)$",
    re.ASCII,
)
_OFFERS = re.compile(r"(?i)repro|\b(?:my|this|the|full|complete|minimal) (?:script|notebook|gist|colab)\b")
_LINE_ANCHOR = re.compile(r"#L\d")


@dataclass(frozen=True)
class Gist:
    id: str


@dataclass(frozen=True)
class RepositoryFile:
    repository: str
    ref: str
    path: str


@dataclass(frozen=True)
class Attachment:
    path: str  # on github.com


def locate(url: str) -> Gist | RepositoryFile | Attachment | None:
    """Where on GitHub the script is. Only these parts of a link ever reach a request."""
    if match := _GIST.match(url):
        return Gist(match["id"])
    if (match := _ATTACHMENT.match(url)) and url.lower().endswith(SUFFIXES):
        return Attachment(match["path"])
    if match := _FILE.match(url):
        path = unquote(match["path"])
        if path.lower().endswith(SUFFIXES) and {"", ".", ".."}.isdisjoint(path.split("/")):
            return RepositoryFile(match["repository"], match["ref"], path)
    return None


def script_links(lines: Iterable[Line], in_script_field: bool, profile: Profile) -> Iterator[str]:
    """Most links to a repository's file cite it, so one counts only where it is offered as the script."""
    for line in lines:
        if line.part == "script" or "://" not in line.text:
            continue
        words = LINK.sub("", line.text)
        for found in LINK.findall(line.text):
            url = found.rstrip(".,;:*")
            place = locate(url)
            if isinstance(place, RepositoryFile):
                is_source = place.path.startswith(
                    (f"{profile.module}/", *profile.reading.source_folders.values())
                )
                is_offered = in_script_field or _OFFERS.search(words)
                is_script = is_offered and not is_source and not _LINE_ANCHOR.search(url)
            else:
                is_script = bool(place or _ELSEWHERE.search(url))
            if is_script and not says_it_works(words) and "workaround" not in words.lower():
                yield url


def fault_of(fetchable: Sequence[str], fetched: Sequence[Linked]) -> str | None:
    """Why no link gave a script, or None while one is yet to be fetched."""
    if len(fetched) < len(fetchable):
        return None
    if not fetched:
        return "it only fetches gists, attachments and files in public repositories on GitHub"
    return fetched[0].fault or "it found no Python there that calls the library"
