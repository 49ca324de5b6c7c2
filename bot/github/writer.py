"""Applies a Plan's actions, in as few requests as GitHub allows."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from bot.comments.marker import mark
from bot.github.faults import Missing, Refused
from bot.github.repository import RepositoryReader
from bot.github.shapes import IssueData
from bot.github.thread import Thread
from bot.logs import log
from bot.triage.plan import Action

BATCHED_KINDS = {"add-label", "assign", "unassign"}  # not reviews: one bad name would fail them all
_TRANSFER = """mutation($issue: ID!, $repository: ID!) {
  transferIssue(input: {issueId: $issue, repositoryId: $repository}) { issue { number } }
}"""


def batches(actions: Sequence[Action]) -> list[list[Action]]:
    """Each batch is one request. It is sent at the place of its first action."""
    grouped: dict[str | int, list[Action]] = {}
    for place, action in enumerate(actions):
        grouped.setdefault(action.kind if action.kind in BATCHED_KINDS else place, []).append(action)
    return list(grouped.values())


class IssueWriter:
    def __init__(self, repository: RepositoryReader, thread: Thread) -> None:
        self._client, self._send = repository.client, repository.client.send
        self._repository, self._node_id = repository.path, thread.data.node_id
        self._number = thread.issue.number
        self._issue = f"{repository.path}/issues/{self._number}"
        self._comment_ids = {comment.key: comment.id for comment in reversed(thread.comments) if comment.key}

    def write(self, batch: Sequence[Action]) -> set[str]:
        """Sends one request, and returns the values that GitHub would not take."""
        first, values = batch[0], [action.value for action in batch]
        match first.kind:
            case "add-label":
                self._send("POST", f"{self._issue}/labels", {"labels": values})
            case "remove-label":
                with suppress(Missing):  # someone was quicker
                    self._send("DELETE", f"{self._issue}/labels/{quote(first.value, safe='')}")
            case "assign":
                return self._assign(values)
            case "unassign":
                self._send("DELETE", f"{self._issue}/assignees", {"assignees": values})
            case "request-review":
                return self._request_review(first.value)
            case "close":
                self._close(first.value, first.original)
            case "transfer":
                return self._transfer(first.value)
            case "comment":
                self._comment(first.value, first.body or "")
            case "delete-comment":
                self._send("DELETE", f"{self._repository}/issues/comments/{first.value}")
        return set()

    def _assign(self, logins: list[str]) -> set[str]:
        """GitHub drops someone it cannot assign, and still answers 201."""
        issue = self._send("POST", f"{self._issue}/assignees", {"assignees": logins})
        assigned = {user.login.lower() for user in IssueData.model_validate(issue).assignees}
        return {login for login in logins if login.lower() not in assigned}

    def _request_review(self, reviewer: str) -> set[str]:
        _, is_team, slug = reviewer.partition("/")
        asked = {"team_reviewers": [slug]} if is_team else {"reviewers": [reviewer]}
        try:
            self._send("POST", f"{self._repository}/pulls/{self._number}/requested_reviewers", asked)
        except Refused as refusal:
            if refusal.status != 422:
                raise
            log.warning("a review was refused", extra={"reviewer": reviewer, "cause": str(refusal)})
            return {reviewer}
        return set()

    def _close(self, reason: str, original: int | None) -> None:
        change = {"state": "closed", "state_reason": reason}
        if original:  # GitHub wants its id, and not its number
            change["duplicate_issue_id"] = self._client.get(f"{self._repository}/issues/{original}")["id"]
        self._send("PATCH", self._issue, change)

    def _transfer(self, full_name: str) -> set[str]:
        """Only GraphQL can do this."""
        try:
            target = RepositoryReader.find(self._client, full_name).data
            self._client.graphql(_TRANSFER, issue=self._node_id, repository=target.node_id)
        except Refused as refusal:
            log.warning("a transfer was refused", extra={"to": full_name, "cause": str(refusal)})
            return {full_name}
        return set()

    def _comment(self, key: str, body: str) -> None:
        content = {"body": mark(key, body)}
        if key in self._comment_ids:
            self._send("PATCH", f"{self._repository}/issues/comments/{self._comment_ids[key]}", content)
        else:
            self._comment_ids[key] = self._send("POST", f"{self._issue}/comments", content)["id"]
