"""Counts over time, of the issues that someone may see."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select
from sqlalchemy.orm import Session

from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.scope import Scope
from bot.store.tables import ActionRow, LoadRow

_OWNERS_SHOWN = 15
_CAN_BE_UNDONE = ("add-label", "assign", "request-review")


def _opened_since(scope: Scope, first: date) -> ColumnElement[bool]:
    return (ListingRow.day >= first.toordinal()) & scope.covers(ListingRow)


def first_day(session: Session, scope: Scope) -> date | None:
    day = session.scalar(select(func.min(ListingRow.day)).where(scope.covers(ListingRow)))
    return date.fromordinal(day) if day else None


def opened(session: Session, scope: Scope, first: date) -> Sequence[Row[Any]]:
    """Rows of `day`, `is_pull_request`, `result` and `total`."""
    kinds = (ListingRow.day, ListingRow.is_pull_request, ListingRow.result)
    counts = select(*kinds, func.count().label("total")).where(_opened_since(scope, first)).group_by(*kinds)
    return session.execute(counts).all()  # type: ignore[return-value]


def waits(session: Session, scope: Scope, first: date) -> list[int]:
    """Seconds to each first verdict, the shortest first."""
    found = session.scalars(select(ListingRow.wait).where(_opened_since(scope, first)))
    return sorted(wait for wait in found if wait is not None)


def loads(session: Session, scope: Scope) -> list[tuple[str, int]]:
    counts = (
        select(LoadRow.login, func.count())
        .join(ListingRow, ListingRow.issue_id == LoadRow.issue_id)
        .where(scope.covers(ListingRow), ~LoadRow.planned)
        .group_by(LoadRow.login)
        .order_by(func.count().desc(), LoadRow.login)
    )
    return [(login, count) for login, count in session.execute(counts.limit(_OWNERS_SHOWN))]


def undoings(session: Session, scope: Scope, first: date) -> list[tuple[str, int, int]]:
    """Each rule, how many labels, assignees and reviewers it added, and how many of those a person removed."""
    counts = (
        select(ActionRow.rule, func.count(), func.count(ActionRow.undone_by))
        .join(ListingRow, ListingRow.issue_id == ActionRow.issue_id)
        .where(
            scope.covers(ListingRow),
            ActionRow.at >= datetime.combine(first, time(), UTC),
            ActionRow.state == "done",
            ActionRow.kind.in_(_CAN_BE_UNDONE),
        )
        .group_by(ActionRow.rule)
    )
    rows = [(rule, made, undone) for rule, made, undone in session.execute(counts)]
    return sorted(rows, key=lambda row: (-row[2] / row[1], row[0]))
