"""The digest: what was reproduced, fixed, came back or regressed since a date, and what waits for whom."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from urllib.parse import quote

from bot import clock
from bot.comments.render import render
from bot.comments.verdict import with_caveats
from bot.errors import InputError
from bot.findings import Verdict
from bot.store.dashboard import digest as stored
from bot.store.dashboard.listings import Attention
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.database import Session

_USUAL_DAYS = 7
_MOST_NEWS = 30  # under one heading
_MOST_WAITING = 10  # on one line
_HEADINGS = {
    "came-back": "Came back",
    "regressed": "Regressed",
    "reproduced": "Reproduced",
    "fixed": "Fixed in a release",
    "fixed-in-nightly": "Fixed only in the nightly",
}
_TASKS = {
    Attention.APPROVAL: "to approve a run",
    Attention.RUN_FAILED: "to retry a run that failed",
    Attention.REPRODUCED: "to fix",
    Attention.FIXED: "to close",
    Attention.UNASSIGNED: "to find an owner",
}


@dataclass(frozen=True)
class News:
    kind: str
    heading: str
    count: int
    reports: list[tuple[Entry, str]]  # the newest, each with its verdict's headline


@dataclass(frozen=True)
class Waiting:
    who: str  # a login, "Maintainers" or "Reporters"
    task: str
    count: int
    reports: list[Entry]  # the oldest


@dataclass(frozen=True)
class Digest:
    since: date
    news: list[News]
    waiting: list[Waiting]

    def markdown(self) -> str:
        return render("digest.md", digest=self, link=_link)


def read_since(text: str | None) -> date:
    """A date such as 2026-03-01, or a number of days back such as 7d. By default a week ago."""
    text = (text or f"{_USUAL_DAYS}d").strip().lower()
    try:
        if text.endswith("d") and text[:-1].isdecimal():
            return clock.now().date() - timedelta(days=int(text[:-1]))
        since = date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise InputError(
            f"{text[:40]!r} is not a date such as 2026-03-01, or days back such as 7d."
        ) from None
    if since > clock.now().date():
        raise InputError(f"{since} is in the future.")
    return since


def make_digest(session: Session, scope: Scope, since: date) -> Digest:
    found = defaultdict(list)
    for outcome in stored.outcomes(session, scope, datetime.combine(since, time(), UTC)):
        kind = _kind(outcome.verdict)
        if not _is_repeat(outcome.verdict, outcome.before):
            found[kind].append((outcome.entry, with_caveats(outcome.verdict)))
    news = [
        News(kind, heading, len(found[kind]), found[kind][:_MOST_NEWS])
        for kind, heading in _HEADINGS.items()
        if found[kind]
    ]
    queues, awaiting_reporter = defaultdict(list), stored.awaiting_reporter(session, scope)
    for entry in stored.open_issues(session, scope):
        for who_and_task in _waits_for(entry, awaiting_reporter):
            queues[who_and_task].append(entry)
    waiting = [Waiting(*key, len(some), some[:_MOST_WAITING]) for key, some in sorted(queues.items())]
    return Digest(since, news, waiting)


def _kind(verdict: Verdict) -> str:
    if verdict.verdict == "fixed":
        return "fixed" if verdict.fixed_in == "release" else "fixed-in-nightly"
    return "came-back" if verdict.came_back else "regressed" if verdict.regression else "reproduced"


def _is_repeat(verdict: Verdict, before: Verdict | None) -> bool:
    """A rerun that finds what was known before the period is no news."""
    if before is None or (verdict.came_back and not before.came_back):
        return False
    return (verdict.verdict, verdict.fixed_in) == (before.verdict, before.fixed_in)


def _waits_for(entry: Entry, awaiting_reporter: set[int]) -> list[tuple[str, str]]:
    if entry.id in awaiting_reporter:
        return [("Reporters", "to answer")]
    owners = [login for login in entry.card.filters["owner"] if login not in entry.card.planned]
    # An owner who is only planned has not been told.
    task = _TASKS.get(
        Attention.UNASSIGNED if entry.attention == Attention.OWNED and not owners else entry.attention
    )
    return [(who, task) for who in owners or ["Maintainers"]] if task else []


def _link(entry: Entry) -> str:
    """The address of an export's issue, and its repository's name, are a stranger's text too."""
    name = f"{quote(entry.repository)}#{entry.number}".replace("_", r"\_")
    return f"[{name}]({quote(entry.url, safe=':/%')})" if entry.url else name
