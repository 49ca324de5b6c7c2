"""The inbox: GitHub's deliveries, and our own reasons to triage an issue again.

A delivery goes new, waiting (its issue is known), queued (DBOS has a job for it), then done or failed. One
that is delayed waits again once its `retry_at` has come.
"""

import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session, aliased, undefer

from bot import clock
from bot.store.tables import DeliveryRow, IssueRow

_LIVE = ("waiting", "queued", "delayed")
_UNFINISHED = (*_LIVE, "failed")
_MOST_FOR_ONE_JOB = 500
_ROWS_A_STATEMENT = 200  # databases limit a statement's parameters


class Arrival(NamedTuple):
    guid: str
    event: str
    payload: bytes


class WaitingIssue(NamedTuple):
    id: int
    repository_id: int
    delivery_id: int  # its oldest
    priority: int


def add(session: Session, arrivals: Sequence[Arrival]) -> None:
    """Many rows to a statement, since the driver waits for the interpreter's lock after each.

    SQLAlchemy would compile such a statement anew each time, which costs more than it saves.
    """
    connection = session.connection()
    row = "(?, ?, ?, ?, 'new', 0)"
    if connection.dialect.paramstyle != "qmark":
        row = row.replace("?", "%s")
    now = f"{clock.now():%Y-%m-%d %H:%M:%S.%f}"
    for start in range(0, len(arrivals), _ROWS_A_STATEMENT):
        some = arrivals[start : start + _ROWS_A_STATEMENT]
        connection.exec_driver_sql(
            "INSERT INTO deliveries (guid, event, payload, received_at, state, failures) "
            f"VALUES {', '.join([row] * len(some))} ON CONFLICT (guid) DO NOTHING",
            tuple(value for arrival in some for value in (*arrival, now)),
        )


def wake(session: Session, issue: IssueRow, why: str) -> None:
    """Have the issue's own job look at it again."""
    session.add(
        DeliveryRow(
            guid=f"{why}-{uuid.uuid4()}",
            event=why,
            state="waiting",
            issue_id=issue.id,
            repository_id=issue.repository_id,
        )
    )


def has_new_or_due(session: Session) -> bool:
    found = select(DeliveryRow.id).where((DeliveryRow.state == "new") | _delay_is_over())
    return session.scalar(found.limit(1)) is not None


def end_delays(session: Session) -> None:
    session.execute(update(DeliveryRow).where(_delay_is_over()).values(state="waiting"))


def _delay_is_over() -> ColumnElement[bool]:
    is_due = DeliveryRow.retry_at.is_(None) | (DeliveryRow.retry_at <= clock.now())
    return (DeliveryRow.state == "delayed") & is_due


def oldest_new(session: Session, limit: int) -> Sequence[DeliveryRow]:
    new = select(DeliveryRow).where(DeliveryRow.state == "new", DeliveryRow.repository_id.is_(None))
    return session.scalars(
        new.order_by(DeliveryRow.id).limit(limit).options(undefer(DeliveryRow.payload))
    ).all()


def has_guid(session: Session, guid: str) -> bool:
    return session.scalar(select(DeliveryRow.id).filter_by(guid=guid)) is not None


def waiting_issues(session: Session, limit: int) -> list[WaitingIssue]:
    """Those that have a waiting delivery and no job, oldest first.

    Someone's nth job in a repository's queue has priority n, so people take turns.
    """
    other, whose = aliased(DeliveryRow), (DeliveryRow.repository_id, DeliveryRow.sender)
    has_job = select(other.id).where(other.issue_id == DeliveryRow.issue_id, other.state == "queued").exists()
    oldest = (
        select(func.min(DeliveryRow.id))
        .where(DeliveryRow.state == "waiting", DeliveryRow.issue_id.is_not(None), ~has_job)
        .group_by(DeliveryRow.issue_id)
    )
    found = session.execute(
        select(DeliveryRow.issue_id, DeliveryRow.id, *whose)
        .where(DeliveryRow.id.in_(oldest))
        .order_by(DeliveryRow.id)
        .limit(limit)
    ).all()
    if not found:
        return []
    counts = select(*whose, func.count()).where(DeliveryRow.state == "queued").group_by(*whose)
    turns = Counter(
        {(repository_id, sender): count for repository_id, sender, count in session.execute(counts)}
    )
    issues = []
    for issue_id, delivery_id, repository_id, sender in found:
        turns[repository_id, sender] += 1
        issues.append(
            WaitingIssue(issue_id or 0, repository_id or 0, delivery_id, turns[repository_id, sender])
        )
    return issues


def mark_queued(session: Session, ids: Sequence[int]) -> None:
    """Their jobs may already have ended, in which case the deliveries have moved on."""
    waiting = update(DeliveryRow).where(DeliveryRow.id.in_(ids), DeliveryRow.state == "waiting")
    session.execute(waiting.values(state="queued"))


def sent(session: Session) -> dict[int, int]:
    """The issue of each delivery that DBOS should have a job for."""
    rows = session.execute(select(DeliveryRow.id, DeliveryRow.issue_id).filter_by(state="queued"))
    return {delivery_id: issue_id for delivery_id, issue_id in rows if issue_id}


def unfinished(session: Session, issue_id: int) -> Sequence[DeliveryRow]:
    """Those that are due come first."""
    mine = select(DeliveryRow).where(DeliveryRow.issue_id == issue_id, DeliveryRow.state.in_(_UNFINISHED))
    order = DeliveryRow.state == "failed", DeliveryRow.state == "delayed", DeliveryRow.id
    return session.scalars(mine.order_by(*order).limit(_MOST_FOR_ONE_JOB)).all()


def finish(session: Session, issue_id: int, ids: Sequence[int]) -> None:
    session.execute(
        update(DeliveryRow)
        .where(DeliveryRow.issue_id == issue_id, DeliveryRow.id.in_(ids))
        .values(state="done", error=None)
    )


def note_start(session: Session, issue_id: int) -> None:
    due = update(DeliveryRow).filter_by(issue_id=issue_id).where(DeliveryRow.state.in_(("waiting", "queued")))
    session.execute(due.values(started_at=clock.now()))


def delay(
    session: Session, ids: Sequence[int], error: str, failures_allowed: int | None, until: datetime
) -> bool:
    """With `failures_allowed` this try counts, and too many set a delivery aside. Returns whether one was."""
    live = select(DeliveryRow).where(DeliveryRow.id.in_(ids), DeliveryRow.state.in_(_LIVE))
    rows = session.scalars(live).all()
    for row in rows:
        row.state, row.error, row.started_at, row.retry_at = "delayed", error, None, until
        if failures_allowed is not None:
            _count_failure(row, failures_allowed)
    return any(row.state == "failed" for row in rows)


def take_back(session: Session, ids: Sequence[int], failures_allowed: int) -> None:
    """For deliveries whose job is gone. That counts as a failure, since the job may have killed its worker."""
    for delivery_id in ids:
        row = session.get(DeliveryRow, delivery_id, with_for_update=True)
        if row is not None and row.state == "queued":
            row.state, row.error, row.started_at = "waiting", "Its job was interrupted.", None
            _count_failure(row, failures_allowed)


def _count_failure(row: DeliveryRow, allowed: int) -> None:
    row.failures += 1
    if row.failures >= allowed:
        row.state, row.started_at = "failed", clock.now()


def _job_of(session: Session, delivery_id: int, *states: str) -> Sequence[DeliveryRow]:
    """The deliveries, in those states, of the job that this one belongs to."""
    issue_id = select(DeliveryRow.issue_id).filter_by(id=delivery_id).scalar_subquery()
    together = (DeliveryRow.id == delivery_id) | (DeliveryRow.issue_id == issue_id)
    return session.scalars(select(DeliveryRow).where(together, DeliveryRow.state.in_(states))).all()


def retry(session: Session, delivery_id: int) -> bool:
    """Queues a job that has failed, or ends its pause. Returns whether there was such a job."""
    rows = _job_of(session, delivery_id, "failed", "delayed")
    for row in rows:
        row.state, row.failures, row.error = "new" if row.issue_id is None else "waiting", 0, None
        row.started_at = None
    return bool(rows)


def dismiss(session: Session, delivery_id: int) -> bool:
    """Gives up on a failed job. Returns whether there was one."""
    rows = _job_of(session, delivery_id, "failed")
    for row in rows:
        row.state, row.payload = "done", None
    return bool(rows)


def backlog(session: Session) -> dict[str, int]:
    """How many deliveries are in each state but `done`."""
    states = ("new", *_UNFINISHED)
    counts = session.execute(
        select(DeliveryRow.state, func.count())
        .where(DeliveryRow.state.in_(states))
        .group_by(DeliveryRow.state)
    )
    return dict.fromkeys(states, 0) | dict(counts.all())
