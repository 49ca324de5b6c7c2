"""Workers' heartbeats."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot import clock
from bot.store.tables import WorkerRow


def alive(session: Session, timeout: float) -> Sequence[WorkerRow]:
    return session.scalars(select(WorkerRow).where(WorkerRow.seen_at >= clock.ago(timeout))).all()


def sign_off(session: Session, worker_id: str, timeout: float) -> None:
    """Has the worker count as dead from now on."""
    session.execute(update(WorkerRow).filter_by(id=worker_id).values(seen_at=clock.ago(timeout)))


def forget_silent(session: Session, seconds: float) -> set[str]:
    """Deletes the workers that have been silent for so long, and returns the queues that they served."""
    silent = delete(WorkerRow).where(WorkerRow.seen_at < clock.ago(seconds))
    return {queue for queues in session.scalars(silent.returning(WorkerRow.queues)) for queue in queues}
