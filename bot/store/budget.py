"""GitHub's limits, shared by all processes."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot import clock
from bot.store.database import insert_into
from bot.store.tables import QuotaRow, WriteRow


def paused_until(session: Session, account: str) -> datetime | None:
    until = session.scalar(select(QuotaRow.paused_until).filter_by(account=account))
    return until if until and until > clock.now() else None


def writable_at(session: Session, account: str, per_minute: int, per_hour: int) -> datetime | None:
    """None if a write may be sent now."""
    newest_first = select(WriteRow.at).filter_by(account=account).order_by(WriteRow.at.desc())
    waits = [paused_until(session, account)]
    for allowed, window in ((per_minute, timedelta(minutes=1)), (per_hour, timedelta(hours=1))):
        oldest = session.scalar(
            newest_first.where(WriteRow.at > clock.now() - window).offset(allowed - 1).limit(1)
        )
        waits.append(oldest and oldest + window)
    return max(filter(None, waits), default=None)


def count_write(session: Session, account: str) -> None:
    session.add(WriteRow(account=account, at=clock.now()))


def quotas(session: Session) -> Sequence[QuotaRow]:
    return session.scalars(select(QuotaRow)).all()


def note_quota(session: Session, account: str, **values: object) -> None:
    statement = insert_into(session, QuotaRow).values(account=account, **values)
    session.execute(statement.on_conflict_do_update(index_elements=["account"], set_=values))
