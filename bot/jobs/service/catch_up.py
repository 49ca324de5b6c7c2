"""Finds what we missed while we were down. GitHub never sends a delivery again by itself."""

from datetime import datetime, timedelta

from bot import clock
from bot.github.account import Account
from bot.github.faults import AccessLost, GitHubFault, Missing
from bot.github.shapes import IssueData
from bot.jobs.context import Context
from bot.jobs.issue.intake import remember_screened
from bot.jobs.issue.repository_state import reach
from bot.logs import log
from bot.store import budget, inbox, issues, repositories
from bot.store.tables import RepositoryRow

_REDELIVERY_WINDOW = timedelta(days=3)  # an older failed delivery is not asked for again
_MOST_REDELIVERIES = 100  # at one time; the rest follow at the next
_ASK_AGAIN_AFTER = timedelta(hours=6)
_BELIEVE_A_404_AFTER = timedelta(days=1)
_OVERLAP = timedelta(minutes=5)  # for lists that lag


def catch_up(context: Context, account: Account) -> None:
    if account.is_app:
        try:
            _ask_for_failed_deliveries(context, account)
        except Missing:
            log.info("this GitHub does not list deliveries")
        except GitHubFault as fault:
            log.warning("cannot ask for failed deliveries", extra={"cause": str(fault)})
    with context.database.reading() as session:
        followed = [
            repository
            for repository in repositories.followed(session)
            if not budget.paused_until(session, context.budget_name(repository))
        ]
    for repository in followed:
        try:
            _wake_updated_issues(context, account, repository)
        except GitHubFault as fault:
            log.warning("cannot catch up", extra={"repository": repository.full_name, "cause": str(fault)})
            has_lasted = (repository.caught_up_at or clock.now()) < clock.now() - _BELIEVE_A_404_AFTER
            is_ours = context.settings.allows(repository.full_name)
            if isinstance(fault, AccessLost) and (has_lasted or not is_ours):
                with context.database.writing() as session:
                    repositories.set_active(session, False, id=repository.id)


def _ask_for_failed_deliveries(context: Context, account: Account) -> None:
    app = account.as_app()
    failed: dict[str, int] = {}
    asked_lately = set()
    for attempt in app.pages("/app/hook/deliveries", status="failure"):  # newest first
        age = clock.now() - datetime.fromisoformat(attempt["delivered_at"])
        if age > _REDELIVERY_WINDOW:
            break
        if attempt.get("redelivery") and age < _ASK_AGAIN_AFTER:
            asked_lately.add(attempt["guid"])
        if not 200 <= (attempt["status_code"] or 0) < 300:
            failed.setdefault(attempt["guid"], attempt["id"])
    with context.database.reading() as session:
        missing = [
            guid for guid in reversed(failed) if not (guid in asked_lately or inbox.has_guid(session, guid))
        ]
    for guid in missing[:_MOST_REDELIVERIES]:
        app.send("POST", f"/app/hook/deliveries/{failed[guid]}/attempts")
        log.info("asked for a delivery again", extra={"delivery": guid})


def _wake_updated_issues(context: Context, account: Account, repository: RepositoryRow) -> None:
    """It goes by GitHub's clock, which dates the issues. Ours may be wrong, or have been."""
    reader = reach(context, account, repository)
    started = reader.client.answered_at or clock.now()
    last = repository.caught_up_at or started
    if last > started + _OVERLAP:  # there is no telling when that really was
        last = started - _REDELIVERY_WINDOW
    if repository.first_seen_at > started + _OVERLAP:
        with context.database.writing() as session:
            repositories.correct_arrival(session, repository.id, started)
    since = max(last - _OVERLAP, min(repository.first_seen_at, started))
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
                issue = remember_screened(
                    context, session, session.get_one(RepositoryRow, repository.id), data, known
                )
                inbox.wake(session, issue, "catch-up")
    with context.database.writing() as session:
        session.get_one(RepositoryRow, repository.id).caught_up_at = started
