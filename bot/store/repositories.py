"""The repositories that Reprobot has met, and whether it can still reach them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, defer

from bot.store.tables import GITHUB, IssueRow, RepositoryRow

_ALL = select(RepositoryRow).order_by(RepositoryRow.full_name)


def listed(session: Session, *, reachable_only: bool) -> Sequence[RepositoryRow]:
    """By name, and without their `files`."""
    chosen = _ALL.filter_by(source=GITHUB, active=True) if reachable_only else _ALL
    return session.scalars(chosen.options(defer(RepositoryRow.files))).all()


def followed(session: Session) -> Sequence[RepositoryRow]:
    """Those that are in reach and have sent a webhook."""
    reachable = _ALL.filter_by(source=GITHUB, active=True)
    return session.scalars(reachable.where(RepositoryRow.caught_up_at.is_not(None))).all()


def set_active(session: Session, active: bool, **columns: int) -> None:
    """For the repositories whose `columns` have these values."""
    session.execute(update(RepositoryRow).filter_by(**columns).values(active=active))


def correct_arrival(session: Session, repository_id: int, at: datetime) -> None:
    """For a repository that was first seen by a clock that was ahead. No issue would count as new until then."""
    session.execute(update(RepositoryRow).filter_by(id=repository_id).values(first_seen_at=at))
    theirs = update(IssueRow).filter_by(repository_id=repository_id)
    session.execute(theirs.where(IssueRow.commands_since > at).values(commands_since=at))


def highest_number(session: Session, repository_id: int) -> int:
    return session.scalar(select(func.max(IssueRow.number)).filter_by(repository_id=repository_id)) or 0


def every(session: Session) -> Sequence[RepositoryRow]:
    return session.scalars(select(RepositoryRow)).all()
