"""One try at an issue's unfinished deliveries, and what becomes of them when it fails."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot import clock, metrics
from bot.errors import Outage, ReprobotError
from bot.github.faults import AccessLost, Missing, RateLimited, Refused, Unavailable
from bot.jobs.context import Context
from bot.jobs.issue import orders
from bot.jobs.issue.apply import NotYet, person_served, wait_for_budget
from bot.jobs.issue.converge import converge
from bot.logs import log, logging_about
from bot.store import budget, inbox, repositories
from bot.store.database import DatabaseUnavailable
from bot.store.tables import DeliveryRow, IssueRow

_TRIES = 4  # of a triage, before it is set aside
_TRIES_IN_AN_OUTAGE = 16  # about two hours
_TRIES_TO_BELIEVE_A_404 = 9  # for a whole repository; about a quarter of an hour


def run_issue_job(context: Context, issue_id: int) -> None:
    """Triages the issue once for all its deliveries. If that fails, they are delayed."""
    with context.database.reading() as session:
        issue = session.get(IssueRow, issue_id)
        deliveries = inbox.unfinished(session, issue_id)
    due = [delivery for delivery in deliveries if delivery.state in {"waiting", "queued"}]
    if issue is None or not due:
        return
    ids = [delivery.id for delivery in deliveries]

    def delay(error: Exception, until: datetime | None = None, tries: int | None = None) -> None:
        until = until or clock.after(context.limits.pause_after(due[0].failures))
        cause = (
            str(error) if isinstance(error, ReprobotError | NotYet) else f"{type(error).__name__}: {error}"
        )
        with context.database.writing() as session:
            if isinstance(error, RateLimited):
                budget.note_quota(session, context.budget_name(issue.repository), paused_until=error.until)
            if inbox.delay(session, ids, cause[:2000], tries, until):
                orders.lapse(session, issue_id, min(delivery.received_at for delivery in deliveries))
        metrics.ISSUE_JOBS.labels("failed" if tries else "postponed").inc()
        log.info("job will be tried again", extra={"cause": cause, "at": until.isoformat()})

    with logging_about(delivery=due[0].guid, repository=issue.repository.full_name, issue=issue.number):
        try:
            if all(_is_echo(context, issue, delivery) for delivery in due):
                ids = [delivery.id for delivery in due]
            else:
                _wait_for_limits(context, issue, due)
                _triage(context, issue, due[0].failures)
        except (NotYet, RateLimited) as wait:
            spread = timedelta(seconds=random.uniform(0, context.limits.retry_seconds))
            delay(wait, max(wait.until, clock.now()) + spread)
        except (Unavailable, Missing, AccessLost, DatabaseUnavailable, Outage) as error:
            delay(error, tries=_TRIES_IN_AN_OUTAGE)
        except Exception as error:
            log.error("job failed", exc_info=not isinstance(error, ReprobotError))
            is_locked_out = isinstance(error, Refused) and error.status == 401  # as with a wrong clock
            delay(error, tries=_TRIES_IN_AN_OUTAGE if is_locked_out else _TRIES)
        else:
            with context.database.writing() as session:
                inbox.finish(session, issue_id, ids)
            metrics.ISSUE_JOBS.labels("done").inc()
            metrics.DELIVERY_SECONDS.observe((clock.now() - due[0].received_at).total_seconds())


def _wait_for_limits(context: Context, issue: IssueRow, deliveries: Sequence[DeliveryRow]) -> None:
    with context.database.reading() as session:
        if until := budget.paused_until(session, context.budget_name(issue.repository)):
            raise NotYet("Waiting for GitHub's rate limit to end.", until)
        # Reading GitHub again for a Plan that still cannot be written would only use up the read quota.
        if issue.plan_pending and all(delivery.error for delivery in deliveries):
            wait_for_budget(context, session, issue, person_served(context, session, issue))


def _is_echo(context: Context, issue: IssueRow, delivery: DeliveryRow) -> bool:
    """An App's writes come back to it as webhooks. That of one which got no answer is news."""
    if issue.lost_write:
        return False
    return context.account is not None and context.account.is_app and delivery.sender == context.account.login


def _triage(context: Context, issue: IssueRow, failures: int) -> None:
    try:
        triaged = converge(context, issue.id)
    except AccessLost as error:
        if issue.repository.active and failures < _TRIES_TO_BELIEVE_A_404:
            raise
        log.warning("repository is out of reach", extra={"cause": str(error)})
        with context.database.writing() as session:
            repositories.set_active(session, False, id=issue.repository_id)
    else:
        actions = len(triaged.plan.actions) if triaged else 0
        log.info("issue triaged" if triaged else "issue is gone", extra={"actions": actions})
