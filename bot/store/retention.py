"""Deletes what is no longer needed, a little at a time."""

from typing import Any, get_args

from sqlalchemy import ColumnElement, delete, func, select, text

from bot import clock
from bot.store import issues
from bot.store.dashboard.terms import SortOrder
from bot.store.database import Database
from bot.store.tables import DeliveryRow, IssueRow, WriteRow

_DAY = 86_400
_KEEP_DELIVERIES_DAYS = 14  # GitHub can send one again for 7
_KEEP_FAILED_DAYS = 90  # for a delivery that failed
_BATCH = 1000  # short transactions keep the webhook answering
_ISSUES_A_BATCH, _PAGES_A_MERGE = 50, 200


def prune(database: Database, keep_closed_days: int) -> None:
    for state, days in (("done", _KEEP_DELIVERIES_DAYS), ("failed", _KEEP_FAILED_DAYS)):
        is_old = DeliveryRow.received_at < clock.ago(days * _DAY)
        _delete(database, DeliveryRow, DeliveryRow.state == state, is_old)
    _delete(database, WriteRow, WriteRow.at < clock.ago(3600))
    # A swept issue may have been closed for years, and is kept from the day of the sweep.
    limit = clock.ago(keep_closed_days * _DAY)
    old = select(IssueRow).where(~IssueRow.open, IssueRow.updated_at < limit, IssueRow.triaged_at < limit)
    while True:
        with database.writing() as session:
            found = session.scalars(old.limit(_ISSUES_A_BATCH).with_for_update(of=IssueRow)).all()
            for issue in found:
                issues.forget(session, issue)
        if len(found) < _ISSUES_A_BATCH:
            return


def compact_search(database: Database) -> None:
    """Takes deleted words out of SQLite's search indexes, which only mark them until their parts are merged."""
    changes = select(func.total_changes())
    for order in get_args(SortOrder) if database.is_sqlite else ():
        merge = text(f"INSERT INTO search_{order} (search_{order}, rank) VALUES ('merge', :pages)")
        pages = -_PAGES_A_MERGE  # a negative number starts a merge of all the parts
        while True:
            with database.writing() as session:
                before = session.execute(changes).scalar_one()
                session.execute(merge, {"pages": pages})
                if session.execute(changes).scalar_one() - before < 2:  # FTS5's sign that it is done
                    break
            pages = _PAGES_A_MERGE


def _delete(database: Database, table: Any, *conditions: ColumnElement[bool]) -> None:
    while True:
        with database.writing() as session:
            ids = session.scalars(select(table.id).where(*conditions).limit(_BATCH)).all()
            session.execute(delete(table).where(table.id.in_(ids)))
        if len(ids) < _BATCH:
            return
