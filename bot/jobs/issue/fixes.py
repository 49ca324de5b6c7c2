"""Joins a pull request with the issues that it says it fixes."""

from bot.findings import Verdict
from bot.jobs.context import Context
from bot.reports.closing import closed_by
from bot.store import inbox, issues
from bot.store.database import Session
from bot.store.run_records import standing_verdict
from bot.store.tables import IssueRow
from bot.triage.facts import Issue

_MOST_ISSUES = 10


def verdicts_of_fixed_issues(context: Context, row: IssueRow, pull: Issue) -> tuple[tuple[int, Verdict], ...]:
    """Security reports are left out, since this is said in public."""
    numbers = closed_by(row.repository.full_name, pull.title, pull.body)[:_MOST_ISSUES]
    with context.database.reading() as session:
        return tuple(
            (issue.number, verdict)
            for issue in issues.by_numbers(session, row.repository_id, list(numbers))
            if not issue.security and (verdict := standing_verdict(session, issue))
        )


def wake_fixing_pulls(session: Session, issue: IssueRow) -> None:
    """For an issue whose verdict or secrecy has changed."""
    for pull in issues.open_pulls_naming(session, issue):
        if issue.number in closed_by(issue.repository.full_name, pull.title, pull.body):
            inbox.wake(session, pull, "linked-issue")
