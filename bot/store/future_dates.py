"""Mends the times that a clock wrote while it was ahead. Each would hold something up until it came true."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from bot import clock
from bot.store.sign_ins import RoleRow
from bot.store.tables import ActionRow, DeliveryRow, QuotaRow, RunRow, WorkerRow, WriteRow

_LONGEST_WAIT_SECONDS = 3660  # GitHub's limits are by the hour, and our own pauses are shorter
_SLACK_SECONDS = 60  # machines' clocks differ a little


def found(session: Session) -> bool:
    """Whether a heartbeat lies in the future, which shows that a clock has been set back."""
    ahead = select(WorkerRow.id).where(WorkerRow.seen_at > clock.after(_SLACK_SECONDS))
    return session.scalar(ahead.limit(1)) is not None


def pull_back(session: Session) -> None:
    """Ends the overlong waits, and has what seems yet to happen count as having happened just now."""
    now, soon = clock.now(), clock.after(_SLACK_SECONDS)
    # GitHub refuses an App whose clock is wrong, so that is why these may have failed.
    failed = update(DeliveryRow).filter_by(state="failed").where(DeliveryRow.started_at > soon)
    session.execute(failed.values(state="waiting", started_at=None, failures=0, error=None))
    for past in (WorkerRow.seen_at, WriteRow.at, ActionRow.at):
        session.execute(update(past.class_).where(past > soon).values({past: now}))
    for wait in (DeliveryRow.retry_at, RunRow.retry_at, QuotaRow.paused_until):
        session.execute(
            update(wait.class_).where(wait > clock.after(_LONGEST_WAIT_SECONDS)).values({wait: None})
        )
    session.execute(delete(RoleRow).where(RoleRow.asked_at > soon))
