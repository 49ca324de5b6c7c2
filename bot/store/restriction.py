"""Whether a report is restricted: one stored fact, set at once, and lifted only by a person who may see it.

`security` hides the report. `restricted_at` says when its text was last seen to be a security report; it is None
for one that is hidden only because a run showed memory corruption.
"""

import re

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from bot import clock
from bot.store import inbox
from bot.store.dashboard import listings
from bot.store.database import insert_into
from bot.store.tables import GITHUB, IssueRow, RestrictionTraceRow
from bot.triage.plan import Plan
from bot.triage.results import digest


def restrict(session: Session, issue: IssueRow, *, by_its_text: bool) -> None:
    """Its next Plan may be hours away, while GitHub limits our rate."""
    was_shown = issue.plan is not None and not issue.security
    issue.security = True
    if by_its_text:
        issue.restricted_at = clock.now()
        leave_trace(session, issue)
    if was_shown:
        listings.refresh(session, issue)
        _take_back_mentions(session, issue)


def follow(session: Session, issue: IssueRow, plan: Plan) -> None:
    """For a new Plan. It may have been made before an edit restricted the issue, so it lifts only what it saw."""
    if plan.lifts_restriction and plan.restricted_at == issue.restricted_at:
        if issue.restricted_at:
            session.execute(delete(RestrictionTraceRow).filter_by(key=_trace_of(issue)))
        issue.security, issue.restricted_at = issue.security and plan.security, None
    if (plan.security and not issue.security) or (plan.security_report and not issue.restricted_at):
        restrict(session, issue, by_its_text=plan.security_report)


def leave_trace(session: Session, issue: IssueRow) -> None:
    """A transfer gives the issue a new number in another repository, which may hear of it before or after we do."""
    if issue.restricted_at and issue.repository.source == GITHUB:
        values = {"key": _trace_of(issue), "repository_id": issue.repository_id}
        session.execute(insert_into(session, RestrictionTraceRow).values(values).on_conflict_do_nothing())


def inherit(session: Session, issue: IssueRow) -> None:
    """For an issue that is new to the store."""
    trace = session.get(RestrictionTraceRow, _trace_of(issue)) if issue.repository.source == GITHUB else None
    if trace and trace.repository_id != issue.repository_id:
        trace.repository_id = issue.repository_id
        restrict(session, issue, by_its_text=True)


def restricted_among(session: Session, repository_id: int, numbers: list[int]) -> frozenset[int]:
    hidden = select(IssueRow.number).filter_by(repository_id=repository_id, security=True)
    return frozenset(session.scalars(hidden.where(IssueRow.number.in_(numbers))) if numbers else ())


def _trace_of(issue: IssueRow) -> str:
    """A transfer leaves these as they are. So does filing the same report again."""
    return digest(issue.author.lower(), issue.title)


def _take_back_mentions(session: Session, issue: IssueRow) -> None:
    """From the pages now, and from GitHub once each issue's job gets there."""
    mentioning = or_(
        IssueRow.plan["comment"].as_string().contains(f"#{issue.number}"),
        IssueRow.plan["likely_duplicate_of"].as_integer() == issue.number,
        *([IssueRow.signature == issue.signature] if issue.signature else []),
    )
    others = select(IssueRow).where(IssueRow.repository_id == issue.repository_id, IssueRow.id != issue.id)
    for other in session.scalars(others.where(mentioning)).all():
        plan = dict(other.plan or {})
        if re.search(rf"#{issue.number}\b", plan.get("comment") or ""):
            plan |= {"comment": None, "actions": [one for one in plan["actions"] if one["kind"] != "comment"]}
            if other.repository.caught_up_at:
                inbox.wake(session, other, "restricted")
        if plan.get("likely_duplicate_of") == issue.number:
            plan["likely_duplicate_of"] = None
        other.plan = plan or None
        listings.refresh(session, other)
