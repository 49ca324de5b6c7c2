"""Finds what we missed while we were down. GitHub never sends a delivery again by itself."""

from datetime import datetime, timedelta

from sqlalchemy import select

from bot import clock
from bot.github.account import Account
from bot.github.faults import AccessLost, GitHubFault, Missing
from bot.github.shapes import IssueData
from bot.jobs.context import Context
from bot.jobs.issue.intake import remember_issue
from bot.jobs.issue.repository_state import reach
from bot.logs import log
from bot.store import budget, inbox, issues, workers
from bot.store.tables import GITHUB, RepositoryRow

_REDELIVERY_WINDOW = timedelta(days=3)
_MOST_REDELIVERIES = 100  # at one time; the rest follow at the next
_ASK_AGAIN_SECONDS = 6 * 3600
_OVERLAP = timedelta(minutes=5)  # for clocks that differ, and lists that lag


def catch_up(context: Context, account: Account) -> None:
    if account.is_app:
        try:
            _ask_for_failed_deliveries(context, account)
        except Missing:
            log.info("this GitHub does not list deliveries")
        except GitHubFault as fault:
            log.warning("cannot ask for failed deliveries", extra={"cause": str(fault)})
    with context.database.reading() as session:
        repositories = [
            repository
            for repository in session.scalars(select(RepositoryRow).filter_by(source=GITHUB, active=True))
            if repository.caught_up_at
            and not budget.paused_until(session, account.budget_name(repository.installation_id))
        ]
    for repository in repositories:
        try:
            _wake_updated_issues(context, account, repository)
        except GitHubFault as fault:
            log.warning("cannot catch up", extra={"repository": repository.full_name, "cause": str(fault)})
            if isinstance(fault, AccessLost):
                with context.database.writing() as session:
                    session.get_one(RepositoryRow, repository.id).active = False


def _ask_for_failed_deliveries(context: Context, account: Account) -> None:
    app = account.as_app()
    failed: dict[str, int] = {}
    for attempt in app.pages("/app/hook/deliveries", status="failure"):  # newest first
        if datetime.fromisoformat(attempt["delivered_at"]) < clock.now() - _REDELIVERY_WINDOW:
            break
        if not 200 <= (attempt["status_code"] or 0) < 300:
            failed.setdefault(attempt["guid"], attempt["id"])
    asked = 0
    for guid, attempt_id in reversed(failed.items()):
        with context.database.writing() as session:
            wanted = not inbox.has_guid(session, guid) and workers.take_chore(
                session, f"redeliver {guid}", _ASK_AGAIN_SECONDS
            )
        if wanted:
            app.send("POST", f"/app/hook/deliveries/{attempt_id}/attempts")
            log.info("asked for a delivery again", extra={"delivery": guid})
            asked += 1
            if asked == _MOST_REDELIVERIES:
                return


def _wake_updated_issues(context: Context, account: Account, repository: RepositoryRow) -> None:
    started = clock.now()
    since = max((repository.caught_up_at or started) - _OVERLAP, repository.first_seen_at)
    reader = reach(context, account, repository)
    updated = reader.client.pages(
        f"{reader.path}/issues",
        state="all",
        sort="updated",
        direction="desc",
        since=f"{since:%Y-%m-%dT%H:%M:%SZ}",
    )
    for data in map(IssueData.model_validate, updated):
        with context.database.writing(lock="intake") as session:
            known = issues.by_number(session, repository.id, data.number)
            if known is None or known.updated_at < data.updated_at:
                issue = remember_issue(session, session.get_one(RepositoryRow, repository.id), data, known)
                inbox.wake(session, issue, "catch-up")
    with context.database.writing() as session:
        session.get_one(RepositoryRow, repository.id).caught_up_at = started
