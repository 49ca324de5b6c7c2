"""Times, counts, names and addresses as the pages show them."""

import re
import zlib
from datetime import datetime
from urllib.parse import quote, urlencode

from markupsafe import Markup

from bot import clock
from bot.findings import TestResult
from bot.store.dashboard.search import COUNT_LIMIT

_UNITS = (("y", 365 * 86_400), ("mo", 30 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))
_HUES = 6


def when(at: datetime, *, short: bool = False) -> Markup:
    seconds = (clock.now() - at).total_seconds()
    span = next((f"{abs(seconds) // size:.0f}{unit}" for unit, size in _UNITS if abs(seconds) >= size), None)
    pattern = "{}" if short else "{} ago" if seconds > 0 else "in {}"
    words = pattern.format(span) if span else "now"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        at.isoformat(timespec="seconds"), f"{at:%Y-%m-%d %H:%M} UTC", words
    )


def size(count: float) -> str:
    units = (("GB", 1e9), ("MB", 1e6), ("kB", 1e3))
    return next((f"{count / one:.3g} {unit}" for unit, one in units if abs(count) >= one), f"{count:.0f} B")


def capped(count: int) -> str:
    return f"{COUNT_LIMIT - 1}+" if count >= COUNT_LIMIT else str(count)


def test_outcome(test: TestResult) -> str:
    """The suite's runner counts a known bug's failure as skipped, so that it fails no run."""
    return "known bug" if test.known_bug else test.outcome


def hue(name: str) -> int:
    return zlib.adler32(name.lower().encode(errors="replace")) % _HUES


def natural(text: str) -> list[tuple[int, str]]:
    """A key that puts 2.9 before 2.10, and words after numbers."""
    return [
        (int(part), "") if part.isdecimal() else (10**20, part)
        for part in re.findall(r"\d{1,18}|\D+", text.lower())
    ]


def address(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def issue_path(repository: str, number: int) -> str:
    return f"/issues/{quote(repository)}/{number}"
