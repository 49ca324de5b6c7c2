"""Reads new deliveries, in order, and finds the issue that each is about."""

from pydantic import ValidationError

from bot.github.records import comment_of, issue_of
from bot.github.shapes import IssueData, Payload, RepositoryData, login_of
from bot.jobs.context import Context
from bot.jobs.issue import payload_facts
from bot.jobs.issue.repository_state import config_in_force, note_change
from bot.jobs.issue.screening import screen
from bot.logs import log
from bot.store import inbox, issues, repositories, restriction
from bot.store.database import DatabaseUnavailable, Session
from bot.store.tables import GITHUB, DeliveryRow, IssueRow, RepositoryRow
from bot.triage.commands.parsing import find_commands

_BATCH = 50  # on SQLite the webhook waits while a batch is written
_ISSUE_EVENTS = {"issues", "issue_comment", "pull_request"}
_READ_EVENTS = _ISSUE_EVENTS | {"label", "push", "repository", "installation", "installation_repositories"}
ADOPTING_ACTIONS = {"opened", "reopened", "edited", "ready_for_review"}


def sort_new_deliveries(context: Context) -> int:
    """Returns how many were read. One that cannot be is set aside, and holds up no other."""
    with context.database.reading() as session:
        if not inbox.has_new(session):
            return 0
    with context.database.writing(lock="intake") as session:
        deliveries = inbox.oldest_new(session, _BATCH)
        for delivery in deliveries:
            try:
                with session.begin_nested():
                    if delivery.event in _READ_EVENTS:
                        _sort(
                            context, session, delivery, Payload.model_validate_json(delivery.payload or b"")
                        )
                    delivery.state, delivery.payload = "waiting" if delivery.issue_id else "done", None
            except DatabaseUnavailable:
                raise
            except Exception as error:
                _set_aside(delivery, error)
    return len(deliveries)


def _set_aside(delivery: DeliveryRow, error: Exception) -> None:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        cause = f"The payload's {'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    else:
        cause = f"{type(error).__name__}: {error}"[:2000]
    delivery.state, delivery.error = "failed", cause
    log.warning("delivery set aside", extra={"delivery": delivery.guid, "cause": cause})


def _sort(context: Context, session: Session, delivery: DeliveryRow, payload: Payload) -> None:
    if delivery.event.startswith("installation"):
        _note_installation(context, session, payload)
    elif payload.repository and not context.settings.allows(payload.repository.full_name):
        log.warning("not in REPROBOT_ALLOWED_OWNERS", extra={"repository": payload.repository.full_name})
    elif payload.repository is not None:
        installation_id = payload.installation.id if payload.installation else None
        repository = remember_repository(session, payload.repository, installation_id)
        if repository.caught_up_at is None:
            # GitHub's times have whole seconds.
            repository.first_seen_at = repository.caught_up_at = delivery.received_at.replace(microsecond=0)
        data = payload.issue or payload.pull_request
        if delivery.event not in _ISSUE_EVENTS or data is None:
            note_change(session, repository, delivery.event, payload)
            return
        issue = issues.by_number(session, repository.id, data.number)
        issue = remember_screened(context, session, repository, data, issue)
        comment = payload.comment and comment_of(payload.comment, None)
        if comment and payload.action != "deleted" and comment.author == issue.author:
            screen(context, session, issue, config_in_force(context, repository), reply=comment)
        _note_interest(issue, delivery.event, payload)
        issue.said_gone |= delivery.event == "issues" and payload.action in {"deleted", "transferred"}
        if context.account is None:
            if issue.said_gone:
                issues.forget(session, issue)
                return
            payload_facts.note(issue, delivery.event, payload)
        delivery.repository_id, delivery.issue_id = repository.id, issue.id
        delivery.sender = login_of(payload.sender)


def remember_screened(
    context: Context, session: Session, repository: RepositoryRow, data: IssueData, issue: IssueRow | None
) -> IssueRow:
    """Every text that the issue has had is screened, since its job may see only the last."""
    if issue is None:
        return remember_issue(session, repository, data, None)
    before, now = (issue.title, issue.body), (data.title, data.body or "")
    if data.updated_at >= issue.updated_at:
        remember_issue(session, repository, data, issue)
    for text in () if before == now else (now,) if issue.plan else (before, now):
        screen(context, session, issue, config_in_force(context, repository), text)
    return issue


def _note_installation(context: Context, session: Session, payload: Payload) -> None:
    if payload.installation is None:
        return
    installation_id = payload.installation.id
    if payload.action in {"deleted", "suspend", "unsuspend"}:
        repositories.set_active(session, payload.action == "unsuspend", installation_id=installation_id)
    for added in payload.repositories if payload.action == "created" else payload.repositories_added:
        if context.settings.allows(added.full_name):  # so that it is learned before its first issue
            remember_repository(session, added, installation_id)
    for removed in payload.repositories_removed:
        repositories.set_active(session, False, installation_id=installation_id, github_id=removed.id)


def _note_interest(issue: IssueRow, event: str, payload: Payload) -> None:
    """A label or a remark on an issue from before our time is no reason to start talking on it.

    A command may be, if triage finds that its author may give it.
    """
    comment = payload.comment
    if event != "issue_comment":
        issue.adopted |= payload.action in ADOPTING_ACTIONS
    elif comment and payload.action == "created" and find_commands(comment.body or ""):
        issue.commands_since = min(issue.commands_since, comment.created_at)


def remember_repository(
    session: Session, data: RepositoryData, installation_id: int | None, source: str = GITHUB
) -> RepositoryRow:
    repository = issues.repository_by_id(session, data.id, source) or RepositoryRow(
        source=source, github_id=data.id
    )
    repository.full_name, repository.url, repository.private = data.full_name, data.html_url, data.private
    repository.installation_id = installation_id or repository.installation_id
    repository.active = True
    session.add(repository)
    session.flush()
    return repository


def remember_issue(
    session: Session, repository: RepositoryRow, data: IssueData, row: IssueRow | None
) -> IssueRow:
    """Stores the issue's present state in `row`, or in a new one."""
    issue, is_new = issue_of(data), row is None
    row = row or IssueRow(
        repository=repository,
        number=data.number,
        adopted=data.created_at >= repository.first_seen_at,
        commands_since=repository.first_seen_at,
    )
    row.title, row.body, row.author, row.url = issue.title, issue.body, issue.author, data.html_url
    row.is_pull_request, row.draft, row.open, row.locked = (
        issue.is_pull_request,
        issue.draft,
        issue.open,
        issue.locked,
    )
    row.labels, row.assignees = list(issue.labels), list(issue.assignees)
    row.created_at, row.updated_at = data.created_at, data.updated_at
    session.add(row)
    session.flush()
    (restriction.inherit if is_new else restriction.leave_trace)(session, row)
    return row
