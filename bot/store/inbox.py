"""The inbox. A delivery goes new, waiting (its issue is known), queued (it has a job), then done or failed."""

import uuid
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, or_, select, update
from sqlalchemy.orm import Session, undefer

from bot import clock
from bot.store.tables import DeliveryRow, IssueRow

_UNFINISHED = ("waiting", "queued", "failed")
_MOST_FOR_ONE_JOB = 500
_ROWS_A_STATEMENT = 200  # databases limit a statement's parameters
_CANDIDATES = 400  # how far into one repository's backlog we look for other people's deliveries


class Arrival(NamedTuple):
    guid: str
    event: str
    payload: bytes


class Turn(NamedTuple):
    """One try at a delivery."""

    delivery_id: int
    round: int
    issue_id: int


def add(session: Session, arrivals: Sequence[Arrival]) -> None:
    """Many rows to a statement, since the driver waits for the interpreter's lock after each.

    SQLAlchemy would compile such a statement anew each time, which costs more than it saves.
    """
    connection = session.connection()
    row = "(?, ?, ?, ?, 'new', 0, 0)"
    if connection.dialect.paramstyle != "qmark":
        row = row.replace("?", "%s")
    now = f"{clock.now():%Y-%m-%d %H:%M:%S.%f}"
    for start in range(0, len(arrivals), _ROWS_A_STATEMENT):
        some = arrivals[start : start + _ROWS_A_STATEMENT]
        connection.exec_driver_sql(
            "INSERT INTO deliveries (guid, event, payload, received_at, state, round, failures) "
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


def has_new(session: Session) -> bool:
    return session.scalar(select(DeliveryRow.id).where(DeliveryRow.state == "new").limit(1)) is not None


def oldest_new(session: Session, limit: int) -> Sequence[DeliveryRow]:
    new = select(DeliveryRow).where(DeliveryRow.state == "new", DeliveryRow.repository_id.is_(None))
    return session.scalars(
        new.order_by(DeliveryRow.id).limit(limit).options(undefer(DeliveryRow.payload))
    ).all()


def has_guid(session: Session, guid: str) -> bool:
    return session.scalar(select(DeliveryRow.id).filter_by(guid=guid)) is not None


def queued_turns(session: Session) -> list[Turn]:
    rows = session.scalars(select(DeliveryRow).where(DeliveryRow.state == "queued"))
    return [Turn(row.id, row.round, row.issue_id or 0) for row in rows]


def next_turns(session: Session, share: int) -> list[Turn]:
    """Each repository gets `share` places in the queue, and its senders take turns for them."""
    due = (
        DeliveryRow.state == "waiting",
        or_(DeliveryRow.due_at.is_(None), DeliveryRow.due_at <= clock.now()),
    )
    queued = session.execute(
        select(DeliveryRow.repository_id, DeliveryRow.issue_id).where(DeliveryRow.state == "queued")
    ).all()
    taken = Counter(repository_id for repository_id, _ in queued)
    busy = {issue_id for _, issue_id in queued}
    turns: list[Turn] = []
    for repository_id in session.scalars(select(DeliveryRow.repository_id).where(*due).distinct()).all():
        if taken[repository_id] > share // 2:
            continue
        candidates = session.execute(
            select(DeliveryRow.id, DeliveryRow.round, DeliveryRow.issue_id, DeliveryRow.sender)
            .where(*due, DeliveryRow.repository_id == repository_id)
            .order_by(DeliveryRow.id)
            .limit(_CANDIDATES)
        )
        sent: Counter[str | None] = Counter()
        ranked = []
        for delivery_id, round_, issue_id, sender in candidates:
            if issue_id is not None and issue_id not in busy:
                busy.add(issue_id)
                sent[sender] += 1
                ranked.append((sent[sender], Turn(delivery_id, round_, issue_id)))
        turns += [turn for _, turn in sorted(ranked)[: share - taken[repository_id]]]
    return turns


def mark_queued(session: Session, turn: Turn) -> None:
    """Its job may already have ended, in which case the delivery has moved on."""
    session.execute(
        update(DeliveryRow)
        .filter_by(id=turn.delivery_id, round=turn.round, state="waiting")
        .values(state="queued")
    )


def unfinished(session: Session, issue_id: int) -> Sequence[DeliveryRow]:
    mine = select(DeliveryRow).where(DeliveryRow.issue_id == issue_id, DeliveryRow.state.in_(_UNFINISHED))
    most_due_first = DeliveryRow.state == "failed", DeliveryRow.due_at.nulls_first(), DeliveryRow.id
    return session.scalars(mine.order_by(*most_due_first).limit(_MOST_FOR_ONE_JOB)).all()


def finish(session: Session, issue_id: int, ids: Sequence[int]) -> None:
    session.execute(
        update(DeliveryRow)
        .where(DeliveryRow.issue_id == issue_id, DeliveryRow.id.in_(ids))
        .values(state="done", error=None)
    )


def put_back(
    session: Session, ids: Sequence[int], due_at: datetime, error: str, failures_allowed: int | None
) -> None:
    """Try again later. With `failures_allowed` this try counts, and too many set a delivery aside."""
    live = select(DeliveryRow).where(DeliveryRow.id.in_(ids), DeliveryRow.state.in_(("waiting", "queued")))
    for row in session.scalars(live):
        row.state, row.due_at, row.error = "waiting", due_at, error
        row.round += 1
        if failures_allowed is not None:
            row.failures += 1
            if row.failures >= failures_allowed:
                row.state = "failed"


def retry(session: Session, delivery_id: int) -> bool:
    """Returns whether there was such a failed delivery."""
    row = session.get(DeliveryRow, delivery_id)
    if row is None or row.state != "failed":
        return False
    row.state = "new" if row.issue_id is None else "waiting"
    row.failures, row.due_at = 0, None
    row.round += 1
    return True


def backlog(session: Session) -> dict[str, int]:
    """How many deliveries are in each state but `done`."""
    states = ("new", *_UNFINISHED)
    counts = session.execute(
        select(DeliveryRow.state, func.count())
        .where(DeliveryRow.state.in_(states))
        .group_by(DeliveryRow.state)
    )
    return dict.fromkeys(states, 0) | dict(counts.all())
