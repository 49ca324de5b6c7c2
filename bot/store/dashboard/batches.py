"""Batches: many reports that one account opened in a repository on one day, as a fuzzer does."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.store.dashboard import search
from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.listings import IS_OPEN
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.tables import IssueRow

SMALLEST = 5  # reports
_UNKNOWN = "ghost"  # stands for every deleted account, and for an export that names no authors
_MOST_READ = 200  # of one batch, the oldest
OPEN_ISSUES = IS_OPEN & ~ListingRow.is_pull_request


@dataclass(frozen=True)
class Batch:
    author: str
    day: date
    count: int
    reports: list[Entry]

    @property
    def by_signature(self) -> dict[str | None, list[Entry]]:
        """The largest group first, and last the reports that have no signature."""
        groups: dict[str | None, list[Entry]] = {}
        for report in self.reports:
            groups.setdefault(report.signature, []).append(report)
        return dict(sorted(groups.items(), key=lambda group: (group[0] is None, -len(group[1]))))


def among(entries: Sequence[Entry]) -> list[Batch]:
    """The batches that a page of the inbox shows enough of."""
    groups: dict[tuple[str, date, str], list[Entry]] = {}
    for entry in entries:
        if entry.open and not entry.is_pull_request and entry.author != _UNKNOWN:
            groups.setdefault((entry.author, entry.created_at.date(), entry.repository), []).append(entry)
    return [
        Batch(author, day, len(some), some)
        for (author, day, _), some in groups.items()
        if len(some) >= SMALLEST
    ]


def newest(session: Session, scope: Scope, author: str, skip: int, limit: int) -> list[Batch]:
    """Counts only the open reports that are in scope. An empty `author` means anyone."""
    whose = (ListingRow.day, ListingRow.repository_id, IssueRow.author)
    reports = select(ListingRow.issue_id).join(IssueRow).where(OPEN_ISSUES, scope.covers(ListingRow))
    reports = reports.where(IssueRow.author != _UNKNOWN)
    if author:
        reports = reports.where(IssueRow.author == author)
    groups = reports.with_only_columns(*whose, func.count()).group_by(*whose).having(func.count() >= SMALLEST)
    batches = []
    for day, repository_id, login, count in session.execute(
        groups.order_by(ListingRow.day.desc(), *whose[1:]).offset(skip).limit(limit)
    ).all():
        own = reports.where(
            ListingRow.day == day, ListingRow.repository_id == repository_id, IssueRow.author == login
        )
        ids = session.scalars(own.order_by(ListingRow.by_created).limit(_MOST_READ)).all()
        if found := search.entries_among(session, scope, list(ids)):
            batches.append(Batch(login, date.fromordinal(day), count, found[::-1]))
    return batches
