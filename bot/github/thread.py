"""Reads an issue or pull request as it stands now."""

from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from bot.config.schema import CONFIG_PATH
from bot.github.faults import Missing
from bot.github.records import comment_of, issue_of
from bot.github.repository import RepositoryReader
from bot.github.shapes import EventData, IssueData, login_of
from bot.github.thread_lists import list_comments, list_events
from bot.triage.facts import Change, ChangeKind, Comment, Issue

CHANGE_KINDS = frozenset(get_args(ChangeKind))
# An event may leave its reason out.
_USUAL_STATE_REASONS = {"closed": "completed", "reopened": "reopened", "unmarked_as_duplicate": ""}


@dataclass(frozen=True)
class Thread:
    data: IssueData
    issue: Issue
    history: tuple[Change, ...]
    comments: tuple[Comment, ...]


def read_thread(repository: RepositoryReader, number: int, our_login: str) -> Thread | None:
    """None if GitHub says that it was deleted or transferred. A mere 404 proves neither, and raises `Missing`."""
    client, full_name = repository.client, repository.data.full_name
    path = f"{repository.path}/issues/{number}"
    try:
        data = IssueData.model_validate(client.get(path))
    except Missing as missing:
        if missing.status == 410 and "disabled" not in str(missing):  # issues can be switched on again
            return None
        raise
    # A transferred issue redirects to its new place.
    if data.number != number or not data.is_in(full_name):
        renamed = RepositoryReader.find(client, full_name, repository.data.id)
        return read_thread(renamed, number, our_login) if renamed.path != repository.path else None
    issue = issue_of(data)
    if data.is_pull_request:
        data, issue = _with_changes(repository, data, issue)
    changes = (_change_of(event, full_name, our_login) for event in list_events(client, path, data))
    return Thread(
        data,
        issue,
        tuple(sorted(filter(None, changes), key=lambda change: change.at)),
        tuple(comment_of(comment, our_login) for comment in list_comments(client, path, data)),
    )


def _change_of(raw: dict[str, Any], full_name: str, our_login: str) -> Change | None:
    if raw.get("event") not in CHANGE_KINDS:
        return None
    event = EventData.model_validate(raw)
    subject = event.subject(full_name.partition("/")[0])
    if event.event in _USUAL_STATE_REASONS:
        subject = raw.get("state_reason") or _USUAL_STATE_REASONS[event.event]
    # In this list, an assignment's `actor` can be the assignee.
    actor = login_of(event.assigner or event.actor)
    if subject is None:
        return None
    return Change(cast(ChangeKind, event.event), subject, actor, actor == our_login, event.created_at)


def _with_changes(repository: RepositoryReader, data: IssueData, issue: Issue) -> tuple[IssueData, Issue]:
    path = f"{repository.path}/pulls/{data.number}"
    pull = IssueData.model_validate(repository.client.get(path))
    files = list(repository.client.pages(f"{path}/files"))
    names = (name for file in files for name in (file["filename"], file.get("previous_filename")))
    paths = tuple(dict.fromkeys(filter(None, names)))
    organisation = repository.data.full_name.partition("/")[0]
    changes_config = pull.head is not None and CONFIG_PATH in paths
    return data.model_copy(update={"base": pull.base, "draft": pull.draft}), replace(
        issue,
        draft=bool(pull.draft),
        reviewers=(
            *(user.login for user in pull.requested_reviewers),
            *(f"{organisation}/{team.slug}" for team in pull.requested_teams),
        ),
        changed_paths=paths,
        changed_paths_complete=len(files) >= pull.changed_files,
        changed_lines=pull.additions + pull.deletions,
        proposed_config=repository.text(CONFIG_PATH, pull.head.sha) if changes_config and pull.head else None,
    )
