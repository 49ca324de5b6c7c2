"""Reads an issue from JSON: REST's, a webhook's payload, or the output of `gh`."""

import re
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from pydantic import ValidationError

from bot.comments.marker import unmark
from bot.errors import InputError
from bot.github.shapes import GHOST, CommentData, IssueData, login_of
from bot.reports.model import MAX_BODY_CHARACTERS
from bot.triage.facts import Comment, Issue

_GH_NAMES = {"author": "user", "createdAt": "created_at", "updatedAt": "updated_at", "isDraft": "draft"}
_EXPECTED = {
    "title": "should be text",
    "body": "should be text",
    "number": "should be a positive whole number",
    "labels": "should be a list, and a label text or an object with a 'name'",
}


@dataclass(frozen=True)
class Record:
    issue: IssueData
    comments: tuple[CommentData, ...] = ()  # the reporter's, where a script or a version may come later


def read_record(value: object, *, needs_number: bool = True) -> Record:
    """Raises `ValueError`, with a clause that names the fault."""
    if not isinstance(value, dict):
        raise ValueError("it should be an object with a number, a title and a body")
    if "title" not in value and isinstance(inner := value.get("issue") or value.get("pull_request"), dict):
        value = inner | {"comments": [value.get("comment")]}
    for key in ("number", "title", "body") if needs_number else ("title", "body"):
        if key not in value:
            raise ValueError(f"it has no {key!r}")
    listed = value["comments"] if isinstance(value.get("comments"), list) else []
    written = {place: one for place, one in enumerate(listed) if isinstance(one, dict)}
    try:
        issue = IssueData.model_validate(
            ({} if needs_number else {"number": 0}) | _as_rest(value) | {"comments": None}
        )
        comments = [CommentData.model_validate(_as_rest(one) | {"id": at}) for at, one in written.items()]
        for time in (issue.created_at, issue.updated_at):
            time.astimezone(UTC)
    except ValidationError as error:
        fault = error.errors()[0]
        place = [str(key) for key in fault["loc"]]
        raise ValueError(f"{'.'.join(place)}: {_EXPECTED.get(place[0], fault['msg'])}") from None
    except OverflowError:
        raise ValueError("its date is out of range") from None
    if max(len(issue.title), len(issue.body or "")) > MAX_BODY_CHARACTERS:
        raise ValueError(f"it has more than {MAX_BODY_CHARACTERS:,} characters, the most that GitHub stores")
    if comments and any({"user", "author"}.isdisjoint(one) for one in (value, *written.values())):
        raise InputError(
            f"Issue {issue.number} has comments, and does not say who wrote what, so the reporter's cannot be told "
            "from a stranger's. With `gh`, add author to --json. Or else leave the comments out."
        )
    author = issue.user.login if issue.user else None  # deleted accounts are not one person
    own = (one for one in comments if author not in {None, "", GHOST} and login_of(one.user) == author)
    return Record(issue, tuple(own))


def _as_rest(value: dict[str, Any]) -> dict[str, Any]:
    rest = {_GH_NAMES.get(key, key): item for key, item in value.items() if item is not None}
    if "html_url" not in rest and "/repos/" not in str(rest.get("url", "")):
        rest["html_url"] = rest.get("url", "")
    if not str(rest.get("html_url", "")).startswith(("https://", "http://")):  # it becomes a link
        rest["html_url"] = ""
    if isinstance(state := rest.get("state"), str):
        rest["state"] = state.lower().replace("merged", "closed")
    if "headRefName" in rest or re.search(r"/pull/\d+$", str(rest["html_url"])):
        rest["pull_request"] = {}
    if isinstance(user := rest.get("user"), str):
        rest["user"] = {"login": user}
    if isinstance(labels := rest.get("labels"), list):
        # In a file, a label with no name is a fault to be told of.
        rest["labels"] = [{"name": None} | label if isinstance(label, dict) else label for label in labels]
    return rest


def issue_of(data: IssueData) -> Issue:
    is_completed = data.state == "closed" and data.state_reason in {None, "completed"}
    return Issue(
        title=data.title,
        body=data.body or "",
        number=data.number,
        author=login_of(data.user),
        open=data.state == "open",
        locked=data.locked,
        labels=tuple(label.name for label in data.labels),
        assignees=tuple(user.login for user in data.assignees),
        created_at=data.created_at,
        is_pull_request=data.is_pull_request,
        draft=bool(data.draft),
        completed_at=data.closed_at if is_completed else None,
    )


def comment_of(data: CommentData, our_login: str | None) -> Comment:
    author, text = login_of(data.user), data.body or ""
    key, body = unmark(text) if author == our_login else (None, text)
    by_bot = data.user is not None and data.user.type == "Bot"
    return Comment(data.id, author, body, data.created_at, key, by_bot)
