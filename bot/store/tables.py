"""What the service stores. A change here needs a migration; a test compares the two."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from bot import clock
from bot.store.columns import NEVER_REUSE_IDS, AnyText, Table
from bot.triage.facts import RunState

GITHUB = "github"
DeliveryState = Literal["new", "waiting", "queued", "delayed", "done", "failed"]
ActionState = Literal["sent", "done", "dropped"]


def _now() -> datetime:
    return clock.now()


def _issue_key() -> Mapped[int]:
    return mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), index=True)


class RepositoryRow(Table):
    __tablename__ = "repositories"
    __table_args__ = (UniqueConstraint("source", "github_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(default=GITHUB)  # or the identity of an export
    github_id: Mapped[int]
    full_name: Mapped[str]
    url: Mapped[str] = mapped_column(default="")
    private: Mapped[bool] = mapped_column(default=False)
    installation_id: Mapped[int | None]
    active: Mapped[bool] = mapped_column(default=True)  # false once we have lost access
    first_seen_at: Mapped[datetime] = mapped_column(default=_now)
    caught_up_at: Mapped[datetime | None]  # None until its first webhook: a swept one is not followed

    files: Mapped[dict[str, Any]] = mapped_column(default=dict)  # labels, forms and CODEOWNERS, as last read
    files_read_at: Mapped[datetime | None]
    config_text: Mapped[str | None]  # the last good one
    config_fault: Mapped[str | None]  # what is wrong with the one that is there now
    config_fault_issue_id: Mapped[int | None]  # where that is said
    project: Mapped[str | None]  # the runtime that was found in it, for when its config names none
    screened_for: Mapped[str | None]  # the security rules that all its stored issues have been held against


class IssueRow(Table):
    """An issue or a pull request. A pull request has two ids on GitHub, so the number is the key."""

    __tablename__ = "issues"
    __table_args__ = (
        UniqueConstraint("repository_id", "number"),
        Index(None, "repository_id", "signature", "number"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    repository_id: Mapped[int] = mapped_column(ForeignKey("repositories.id", ondelete="CASCADE"))
    repository: Mapped[RepositoryRow] = relationship(lazy="joined", innerjoin=True)
    number: Mapped[int]
    title: Mapped[str]
    body: Mapped[str]
    author: Mapped[str]
    url: Mapped[str]
    is_pull_request: Mapped[bool]
    draft: Mapped[bool]
    open: Mapped[bool]
    locked: Mapped[bool]
    labels: Mapped[list[str]]
    assignees: Mapped[list[str]]
    created_at: Mapped[datetime]
    updated_at: Mapped[datetime]
    thread: Mapped[dict[str, Any]] = mapped_column(default=dict)  # from payloads, when GitHub is never asked
    linked: Mapped[dict[str, Any]] = mapped_column(default=dict)  # texts fetched from the report's links

    adopted: Mapped[bool] = mapped_column(default=False)  # an old issue is left alone until it is
    commands_since: Mapped[datetime]
    holder: Mapped[str | None]  # the one job that may write to GitHub
    said_gone: Mapped[bool] = mapped_column(default=False)  # a delivery said it was deleted or transferred
    lost_write: Mapped[bool] = mapped_column("lost_comment", default=False)  # unanswered; it may yet land

    plan: Mapped[dict[str, Any] | None]
    plan_pending: Mapped[bool] = mapped_column(default=False)  # it has actions that were not applied
    triaged_at: Mapped[datetime | None]
    runtime: Mapped[str | None]
    security: Mapped[bool] = mapped_column(default=False)  # only `restriction` sets it and the next
    restricted_at: Mapped[datetime | None]
    verdict: Mapped[str | None]
    verdict_key: Mapped[str | None]  # of the run whose verdict stands, which need not be the newest
    signature: Mapped[str | None]


class RestrictionTraceRow(Table):
    """Knows a restricted issue again after a transfer. It holds none of its text."""

    __tablename__ = "restriction_traces"

    key: Mapped[str] = mapped_column(primary_key=True)
    repository_id: Mapped[int]


class LoadRow(Table):
    """An open issue that someone has, or would have if its Plan were applied."""

    __tablename__ = "loads"
    __table_args__ = (Index(None, "repository_id", "login"),)

    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True)
    login: Mapped[str] = mapped_column(primary_key=True)  # lower case
    repository_id: Mapped[int]
    planned: Mapped[bool]


class DeliveryRow(Table):
    """The inbox: GitHub's deliveries, and our own reasons to look at an issue again."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index(None, "state", "repository_id", "id"),
        Index(None, "issue_id", "state"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    guid: Mapped[str] = mapped_column(unique=True)
    event: Mapped[str]
    payload: Mapped[bytes | None] = mapped_column(deferred=True)  # dropped once it has been read
    received_at: Mapped[datetime] = mapped_column(default=_now)
    state: Mapped[DeliveryState] = mapped_column(AnyText, default="new")
    repository_id: Mapped[int | None]
    issue_id: Mapped[int | None] = mapped_column(ForeignKey("issues.id", ondelete="SET NULL"))
    sender: Mapped[str | None]
    started_at: Mapped[datetime | None]  # of the try that is under way, or that was the last
    failures: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None]  # when a delayed one waits again
    error: Mapped[str | None]


class RunRow(Table):
    """A repro or suite job. It holds all that a worker needs, so a worker never asks GitHub."""

    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("issue_id", "key"),
        Index(None, "state", "device"),
        Index(None, "repository_id", "started_at"),
        Index(None, "asker", "started_at"),
        Index(None, "kind", "id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    issue_id: Mapped[int] = mapped_column(ForeignKey("issues.id", ondelete="CASCADE"))
    repository_id: Mapped[int]
    key: Mapped[str]
    kind: Mapped[str]
    device: Mapped[str]
    asker: Mapped[str]  # whose turn it takes
    request: Mapped[dict[str, Any]]
    work: Mapped[dict[str, Any]]  # the report's text, the runtime and the config's limits
    state: Mapped[RunState] = mapped_column(AnyText)
    published: Mapped[bool] = mapped_column(default=True)  # a watch run is not, until it is confirmed
    decided_by: Mapped[str | None]  # who approved or cancelled it
    workflow_id: Mapped[str | None]  # of its job in DBOS
    starts: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)  # tries that our own trouble cut short
    retry_at: Mapped[datetime | None]  # it is not dispatched before then
    progress: Mapped[str | None]
    verdict: Mapped[dict[str, Any] | None]
    suite: Mapped[list[dict[str, Any]] | None]
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=_now)
    started_at: Mapped[datetime | None]
    verdict_at: Mapped[datetime | None]  # of the first one
    finished_at: Mapped[datetime | None]


class ActionRow(Table):
    """A write to GitHub, recorded before it is sent."""

    __tablename__ = "actions"

    id: Mapped[int] = mapped_column(primary_key=True)
    issue_id: Mapped[int] = _issue_key()
    kind: Mapped[str]
    value: Mapped[str]
    rule: Mapped[str]
    reason: Mapped[str]
    state: Mapped[ActionState] = mapped_column(AnyText, default="sent")
    at: Mapped[datetime] = mapped_column(default=_now)
    undone_by: Mapped[str | None]


class OrderRow(Table):
    """What a maintainer asked for outside the thread: a command, or one of the words in `jobs.issue.orders`."""

    __tablename__ = "orders"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[int] = mapped_column(primary_key=True)
    issue_id: Mapped[int] = _issue_key()
    by: Mapped[str]
    role: Mapped[str]
    text: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=_now)
    shown: Mapped[list[str] | None]  # what was on the screen
    done: Mapped[bool] = mapped_column(default=False)  # it has ended
    not_done: Mapped[str | None]  # why it was not carried out


class WorkerRow(Table):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    queues: Mapped[list[str]]
    slots: Mapped[dict[str, Any]] = mapped_column(default=dict)  # how many jobs of each it has room for
    fault: Mapped[str | None]  # why it serves fewer queues than it was asked to
    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]


class QuotaRow(Table):
    """GitHub's limits for one installation, or for the token."""

    __tablename__ = "quotas"

    account: Mapped[str] = mapped_column(primary_key=True)
    remaining: Mapped[int | None]
    limit: Mapped[int | None]
    resets_at: Mapped[datetime | None]
    paused_until: Mapped[datetime | None]


class WriteRow(Table):
    """The last hour's writes, which all processes count against one budget."""

    __tablename__ = "writes"
    __table_args__ = (Index(None, "account", "at"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    account: Mapped[str]
    at: Mapped[datetime]
