"""GitHub's limits, shared by all processes."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot import clock
from bot.store.database import upsert
from bot.store.tables import QuotaRow, WriteRow

SHARE = 30  # writes an hour that each person can count on: those of about ten reports
_HOUR = timedelta(hours=1)


def paused_until(session: Session, account: str) -> datetime | None:
    until = session.scalar(select(QuotaRow.paused_until).filter_by(account=account))
    return until if until and until > clock.now() else None


def writable_at(session: Session, account: str, per_minute: int, per_hour: int) -> datetime | None:
    """None if a write may be sent now."""
    waits = (
        paused_until(session, account),
        _full_until(session, account, per_minute, timedelta(minutes=1)),
        _full_until(session, account, per_hour, _HOUR),
    )
    return max(filter(None, waits), default=None)


def seconds_to_keep_pace(session: Session, account: str, per_minute: int) -> float:
    """GitHub asks for a pause between writes once there are many: here, after half of a minute's budget."""
    if not _full_until(session, account, max(per_minute // 2, 1), timedelta(minutes=1)):
        return 0
    gap = timedelta(seconds=min(60 / per_minute, 1))
    until = _full_until(session, account, 1, gap)
    return min(until - clock.now(), gap).total_seconds() if until else 0


def share_free_at(session: Session, account: str, person: str, per_hour: int) -> datetime | None:
    """When a write for this person would be fair to the others. None if it is now.

    Beyond their `SHARE`, a person gets only the first half of the hour's budget. So however many accounts
    flood, the other half is left to those who need little.
    """
    share = _full_until(session, _share_name(account, person), SHARE, _HOUR)
    half = share and _full_until(session, account, max(per_hour // 2, 1), _HOUR)
    return min(share, half) if share and half else None


def count_write(session: Session, account: str, person: str | None = None) -> None:
    """Counts it against the account's budget, and against the share of the person whom it is for."""
    names = [account, _share_name(account, person)] if person else [account]
    session.add_all(WriteRow(account=name, at=clock.now()) for name in names)


def _share_name(account: str, person: str) -> str:
    return f"{account} for {person.lower()}"


def _full_until(session: Session, name: str, allowed: int, window: timedelta) -> datetime | None:
    recent = select(WriteRow.at).filter_by(account=name).where(WriteRow.at > clock.now() - window)
    oldest = session.scalar(recent.order_by(WriteRow.at.desc()).offset(allowed - 1).limit(1))
    return oldest and oldest + window


def quotas(session: Session) -> Sequence[QuotaRow]:
    return session.scalars(select(QuotaRow)).all()


def note_quota(session: Session, account: str, **values: object) -> None:
    upsert(session, QuotaRow, {"account": account}, **values)
