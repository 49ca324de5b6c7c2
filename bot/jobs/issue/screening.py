"""Hides an issue that an edit has made a security report, without waiting for its job or for GitHub."""

from bot.jobs.context import Context
from bot.jobs.issue import payload_facts
from bot.jobs.issue.repository_state import config_in_force
from bot.store.dashboard import listings
from bot.store.database import Session
from bot.store.tables import IssueRow
from bot.triage.case import open_case
from bot.triage.draft import Draft
from bot.triage.rules import security


def hide_if_security(context: Context, session: Session, issue: IssueRow) -> None:
    """For the transaction that stores the new text. An issue with no Plan yet is shown to nobody."""
    if issue.plan is None or issue.security:
        return
    config, draft = config_in_force(context, issue.repository), Draft()
    security.apply(open_case(payload_facts.facts_of(issue), config, context.profile(config.runtime)), draft)
    if security.ROUTE in draft.routes:
        listings.hide(session, issue)
