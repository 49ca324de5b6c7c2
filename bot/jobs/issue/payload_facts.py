"""An issue as the payloads told of it, for when GitHub cannot be asked."""

from typing import cast

from pydantic import BaseModel

from bot.github.records import comment_of
from bot.github.repository import RepositoryFiles
from bot.github.shapes import Payload, login_of
from bot.github.thread import CHANGE_KINDS
from bot.store.tables import IssueRow
from bot.triage.facts import Change, ChangeKind, Comment, Facts, Issue, Repository


class _Heard(BaseModel):
    history: list[Change] = []
    comments: dict[int, Comment] = {}


def note(issue: IssueRow, event: str, payload: Payload) -> None:
    heard = _Heard.model_validate(issue.thread)
    subject = payload.subject(issue.repository.full_name.partition("/")[0])
    data = payload.issue or payload.pull_request
    if event == "issue_comment" and payload.comment:
        heard.comments[payload.comment.id] = comment_of(payload.comment, None)
        if payload.action == "deleted":
            del heard.comments[payload.comment.id]
    elif payload.action in CHANGE_KINDS and subject and data:
        kind = cast(ChangeKind, payload.action)
        heard.history.append(Change(kind, subject, login_of(payload.sender), False, data.updated_at))
    else:
        return
    issue.thread = heard.model_dump(mode="json")


def facts_of(row: IssueRow) -> Facts:
    heard = _Heard.model_validate(row.thread)
    files = RepositoryFiles.model_validate(row.repository.files)
    owner = row.repository.full_name.partition("/")[0].lower()
    return Facts(
        issue=Issue(
            title=row.title,
            body=row.body,
            number=row.number,
            author=row.author,
            open=row.open,
            locked=row.locked,
            labels=tuple(row.labels),
            assignees=tuple(row.assignees),
            created_at=row.created_at,
            is_pull_request=row.is_pull_request,
            draft=row.draft,
        ),
        repository=Repository(
            full_name=row.repository.full_name,
            url=row.repository.url,
            private=row.repository.private,
            labels=files.labels,
            codeowners=files.codeowners,
            forms=files.forms,
            # A payload's `author_association` proves no role. Owning the repository does.
            role_of=lambda login: "admin" if login.lower() == owner else "none",
        ),
        history=tuple(sorted(heard.history, key=lambda change: change.at)),
        comments=tuple(comment for _, comment in sorted(heard.comments.items())),
    )
