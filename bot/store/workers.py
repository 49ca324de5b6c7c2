"""Which processes are alive, and which of them does a periodic task."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot import clock
from bot.store.database import insert_into
from bot.store.tables import ChoreRow, WorkerRow


def alive(session: Session, timeout: float) -> Sequence[WorkerRow]:
    return session.scalars(select(WorkerRow).where(WorkerRow.seen_at >= clock.ago(timeout))).all()


def take_chore(session: Session, name: str, every: float) -> bool:
    """True for just one caller in each period."""
    statement = insert_into(session, ChoreRow).values(name=name, taken_at=clock.now())
    taking = statement.on_conflict_do_update(
        index_elements=["name"], set_={"taken_at": clock.now()}, where=ChoreRow.taken_at <= clock.ago(every)
    )
    return session.scalar(taking.returning(ChoreRow.name)) is not None
