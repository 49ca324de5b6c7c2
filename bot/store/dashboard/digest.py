"""What the digest is made of. Security reports are left out here, whoever asks."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.findings import Verdict
from bot.store.dashboard import search
from bot.store.dashboard.batches import OPEN_ISSUES
from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.dashboard.terms import Match, matching, tag
from bot.store.tables import IssueRow, RunRow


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
    columns = (RunRow.issue_id, RunRow.key == IssueRow.verdict_key, RunRow.verdict_at, RunRow.request)
    rows = session.execute(
        select(*columns, RunRow.verdict)
        .join(IssueRow, IssueRow.id == RunRow.issue_id)
        .where(RunRow.issue_id.in_(judged_since), RunRow.published, RunRow.verdict.is_not(None))
        .order_by(RunRow.id)
        .execution_options(yield_per=100)
    )
    standing: dict[int, Verdict] = {}
    before: dict[int, Verdict | None] = defaultdict(lambda: None)
    hidden = set()
    for issue_id, stands, at, request, stored in rows:
        verdict = Verdict.model_validate(stored)
        is_aside = request.get("supplied") or (request["requested_by"] and request["versions"])
        if verdict.memory_corruption:  # which the Plan may not have taken in yet
            hidden.add(issue_id)
        if stands:
            standing[issue_id] = verdict
        elif at and at < since and not is_aside and verdict.verdict != "cannot-run":
            before[issue_id] = verdict
    entries = search.entries(session, ListingRow.issue_id.in_(judged_since) & ~ListingRow.security)
    shown = standing.keys() - hidden
    return [Outcome(one, standing[one.id], before[one.id]) for one in entries if one.id in shown]


def awaiting_reporter(session: Session, scope: Scope) -> set[int]:
    """The ids of the open issues whose reporter has a question to answer."""
    match = Match([tag("is", "reporter"), tag("is", "open")], any_tag=scope.audiences)
    places, _ = matching(session, match, "by_created")
    return set(session.scalars(select(ListingRow.issue_id).where(ListingRow.by_created.in_(places))))


def open_issues(session: Session, scope: Scope) -> list[Entry]:
    """Oldest first."""
    return search.entries(session, OPEN_ISSUES & scope.covers(ListingRow) & ~ListingRow.security)[::-1]
