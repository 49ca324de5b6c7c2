"""Lists an issue's comments and events. Of a long list, only what has changed since the last time is read.

Conditional requests alone would not do: an ETag holds for one token, and an App's lasts an hour.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.github.client import PAGE_SIZE, Client
from bot.github.shapes import CommentData, IssueData

_OVERLAP = timedelta(minutes=1)  # for a comment that is listed a moment after its date


@dataclass(frozen=True)
class _KnownComments:
    comments: list[CommentData]
    since: datetime  # whatever changed before this is among them
    unlisted: int  # GitHub counts the comments of blocked accounts, and does not list them


def list_comments(client: Client, path: str, issue: IssueData) -> list[CommentData]:
    """Oldest first. `issue` must have been read just before."""
    if issue.comments == 0:
        return []
    key = (path, issue.node_id, "comments")
    known: _KnownComments | None = client.threads.get(key)
    comments = _updated(client, path, issue, known) if known else None
    if comments is None:
        comments = list(_comments_by_id(client, path).values())
    if len(comments) >= PAGE_SIZE and issue.comments:
        unlisted = max(issue.comments - len(comments), 0)
        client.threads.put(key, _KnownComments(comments, issue.updated_at - _OVERLAP, unlisted))
    elif known:
        client.threads.put(key, None)
    return comments


def _updated(client: Client, path: str, issue: IssueData, known: _KnownComments) -> list[CommentData] | None:
    """Adds new and edited comments to the known ones. None if the whole list has to be read."""
    if sum(comment.updated_at >= known.since for comment in known.comments) >= PAGE_SIZE:
        return None  # that is cheaper, since its pages have ETags
    changed = _comments_by_id(client, path, since=f"{known.since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")
    merged = {comment.id: comment for comment in known.comments} | changed
    if len(merged) + known.unlisted != issue.comments:  # only the count tells of a deleted one
        return None
    return sorted(merged.values(), key=lambda comment: comment.id)


def _comments_by_id(client: Client, path: str, **query: str) -> dict[int, CommentData]:
    listed = map(CommentData.model_validate, client.pages(f"{path}/comments", **query))
    return {comment.id: comment for comment in listed}


def list_events(client: Client, path: str, issue: IssueData) -> list[dict[str, Any]]:
    """Oldest first. Events are only added, so the pages before the last known one are not read again."""
    key = (path, issue.node_id, "events")
    known: list[dict[str, Any]] = client.threads.get(key) or []
    events = None
    if full_pages := max(len(known) - 1, 0) // PAGE_SIZE:
        start = full_pages * PAGE_SIZE
        rest = list(client.pages(f"{path}/events", page=full_pages + 1))
        if rest and rest[0].get("id") == known[start].get("id"):  # or else some are gone, with their account
            events = known[:start] + rest
    if events is None:
        events = list(client.pages(f"{path}/events"))
    if known or len(events) > PAGE_SIZE:
        client.threads.put(key, events)
    return events
