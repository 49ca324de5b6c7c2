"""Retries or dismisses an issue's job that has failed."""

from bot.jobs.context import Context
from bot.jobs.issue import orders, payload_facts
from bot.jobs.issue.repository_state import config_in_force
from bot.jobs.issue.screening import screen
from bot.store import inbox, issues
from bot.store.database import Session
from bot.store.tables import DeliveryRow, IssueRow
from bot.triage.plan import Plan
from bot.triage.reading import report_of


def retry(session: Session, delivery_id: int) -> bool:
    """Returns whether there was such a job."""
    if (found := inbox.retry(session, delivery_id)) and (issue := _issue_of(session, delivery_id)):
        orders.settle_lapsed(session, issue.id, retried=True)
    return found


def dismiss(context: Context, session: Session, delivery_id: int) -> bool:
    """An issue that was never triaged gets a Plan with nothing to do, so that it can be found."""
    if (found := inbox.dismiss(session, delivery_id)) and (issue := _issue_of(session, delivery_id)):
        orders.settle_lapsed(session, issue.id, retried=False)
        if issue.plan is None:
            config = config_in_force(context, issue.repository)
            screen(context, session, issue, config)
            report = report_of(payload_facts.facts_of(issue), context.profile(config))
            plan = Plan(
                report.fields, report.environment, script=report.script.source if report.script else None
            )
            issues.save_plan(session, issue, plan, None, pending=False)
    return found


def _issue_of(session: Session, delivery_id: int) -> IssueRow | None:
    issue_id = session.get_one(DeliveryRow, delivery_id).issue_id
    return session.get(IssueRow, issue_id) if issue_id else None
