"""Workers' heartbeats, and whether there is anything for them to do."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot import clock
from bot.store.tables import DeliveryRow, RunRow, WorkerRow

# Built once, since an idle worker runs it every second.
_WORK_UNDER_WAY = select(
    select(DeliveryRow.id).where(DeliveryRow.state.in_(("new", "waiting", "queued", "delayed"))).exists(),
    select(RunRow.id).where(RunRow.state.in_(("queued", "running"))).exists(),
)


def alive(session: Session, timeout: float) -> Sequence[WorkerRow]:
    return session.scalars(select(WorkerRow).where(WorkerRow.seen_at >= clock.ago(timeout))).all()


def work_under_way(session: Session) -> tuple[bool, bool]:
    """Whether any delivery is under way, and whether any run is."""
    deliveries, runs = session.connection().execute(_WORK_UNDER_WAY).one()
    return deliveries, runs


def sign_off(session: Session, worker_id: str, timeout: float) -> None:
    """Has the worker count as dead from now on."""
    session.execute(update(WorkerRow).filter_by(id=worker_id).values(seen_at=clock.ago(timeout)))


def forget_silent(session: Session, seconds: float) -> set[str]:
    """Deletes the workers that have been silent for so long, and returns the queues that they served."""
    silent = delete(WorkerRow).where(WorkerRow.seen_at < clock.ago(seconds))
    return {queue for queues in session.scalars(silent.returning(WorkerRow.queues)) for queue in queues}
