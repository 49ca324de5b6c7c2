"""What the digest is made of. Security reports are left out here, whoever asks."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from bot.findings import Verdict
from bot.store.dashboard import search
from bot.store.dashboard.batches import OPEN_ISSUES
from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.dashboard.terms import Match, matching, tag
from bot.store.run_records import record_of
from bot.store.tables import IssueRow, RunRow
from bot.triage.results import results_of


@dataclass(frozen=True)
class Outcome:
    """An issue whose verdict was reached in the period, and the last one that it had before the period."""

    entry: Entry
    verdict: Verdict
    before: Verdict | None


def outcomes(session: Session, scope: Scope, since: datetime) -> list[Outcome]:
    """Newest report first."""
    judged_since = (
        select(IssueRow.id)
        .join(RunRow, (RunRow.issue_id == IssueRow.id) & (RunRow.key == IssueRow.verdict_key))
        .where(RunRow.verdict_at >= since, IssueRow.verdict.in_(("reproduced", "fixed")))
        .where(scope.covers(IssueRow), ~IssueRow.security)
        .correlate(None)
    )
    rows = session.execute(
        select(RunRow, IssueRow.verdict_key)
        .join(IssueRow, IssueRow.id == RunRow.issue_id)
        .where(RunRow.issue_id.in_(judged_since), RunRow.published, RunRow.verdict.is_not(None))
        .options(defer(RunRow.work))
        .order_by(RunRow.issue_id, RunRow.id)
        .execution_options(yield_per=100)
    )
    found: dict[int, tuple[Verdict, Verdict | None]] = {}
    for issue_id, group in groupby(rows, lambda row: row[0].issue_id):
        records = [(record_of(run), run.key == key, run.verdict_at) for run, key in group]
        standing = next((record for record, stands, _ in records if stands), None)
        # The Plan may not have taken memory corruption in yet.
        is_hidden = any(one.verdict and one.verdict.memory_corruption for one, _, _ in records)
        if standing and standing.verdict and not is_hidden:
            earlier = [record for record, _, at in records if at and at < since]
            found[issue_id] = standing.verdict, results_of(earlier, standing.request.script).verdict
    entries = search.entries(session, ListingRow.issue_id.in_(judged_since) & ~ListingRow.security)
    return [Outcome(one, *found[one.id]) for one in entries if one.id in found]


def awaiting_reporter(session: Session, scope: Scope) -> set[int]:
    """The ids of the open issues whose reporter has a question to answer."""
    match = Match([tag("is", "reporter"), tag("is", "open")], any_tag=scope.audiences)
    places, _ = matching(session, match, "by_created")
    return set(session.scalars(select(ListingRow.issue_id).where(ListingRow.by_created.in_(places))))


def open_issues(session: Session, scope: Scope) -> list[Entry]:
    """Oldest first."""
    return search.entries(session, OPEN_ISSUES & scope.covers(ListingRow) & ~ListingRow.security)[::-1]
