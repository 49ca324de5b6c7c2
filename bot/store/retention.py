"""Deletes what is no longer needed, a little at a time."""

from typing import Any

from sqlalchemy import ColumnElement, delete, select

from bot import clock
from bot.store.database import Database
from bot.store.tables import DeliveryRow, IssueRow, WriteRow

_DAY = 86_400
_KEEP_DELIVERIES_DAYS = 14  # GitHub can send one again for 7
_KEEP_FAILED_DAYS = 90
_BATCH = 1000  # short transactions keep the webhook answering


def prune(database: Database, keep_closed_days: int) -> None:
    for state, days in (("done", _KEEP_DELIVERIES_DAYS), ("failed", _KEEP_FAILED_DAYS)):
        _delete(
            database,
            DeliveryRow,
            DeliveryRow.state == state,
            DeliveryRow.received_at < clock.ago(days * _DAY),
        )
    _delete(database, WriteRow, WriteRow.at < clock.ago(3600))
    # A swept issue may have been closed for years, and is kept from the day of the sweep.
    _delete(
        database,
        IssueRow,
        ~IssueRow.open,
        IssueRow.updated_at < clock.ago(keep_closed_days * _DAY),
        IssueRow.triaged_at < clock.ago(keep_closed_days * _DAY),
    )


def _delete(database: Database, table: Any, *conditions: ColumnElement[bool]) -> None:
    while True:
        with database.writing() as session:
            ids = session.scalars(select(table.id).where(*conditions).limit(_BATCH)).all()
            session.execute(delete(table).where(table.id.in_(ids)))
        if len(ids) < _BATCH:
            return
