"""Reports grouped by the signature of their failure, of whichever kind."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from bot.store.dashboard import search
from bot.store.dashboard.listing_tables import ListingRow
from bot.store.dashboard.listings import ATTENTION_SHIFT, IS_OPEN, signature_tag
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.search import Entry
from bot.store.dashboard.terms import Match

_REPORTS_READ = 20  # of one crash, the newest


@dataclass(frozen=True)
class Crash:
    signature: str
    count: int
    open: int
    fixed: bool  # no report of it still reproduces
    reports: list[Entry]
    released: bool = True  # if it is fixed: in a release, for every report


def reports_of(session: Session, scope: Scope, signature: str) -> list[Entry]:
    alike = Match([signature_tag(signature)], any_tag=scope.audiences)
    return search.page(session, alike, "by_created", _REPORTS_READ).entries


def ranked(
    session: Session, scope: Scope, fixed: bool | None, skip: int, limit: int, released: bool | None = None
) -> list[Crash]:
    """Those that still crash come first, and among them those with most open reports."""
    still_open = func.count().filter(IS_OPEN)
    is_fixed = func.count().filter(~ListingRow.result.startswith("fixed")) == 0
    is_released = func.count().filter(ListingRow.result != "fixed") == 0
    groups = (
        select(ListingRow.signature, func.count(), still_open, is_fixed, is_released)
        .where(ListingRow.signature.is_not(None), scope.covers(ListingRow))
        .group_by(ListingRow.signature)
        .order_by(is_fixed, is_released, still_open.desc(), func.count().desc(), ListingRow.signature)
    )
    if fixed is not None:
        groups = groups.having(is_fixed if fixed else ~is_fixed)
    if released is not None:
        groups = groups.having(is_released if released else ~is_released)
    counted = session.execute(groups.offset(skip).limit(limit)).all()
    reports = _newest_reports(session, scope, [str(group[0]) for group in counted])
    return [
        Crash(signature, count, opened, bool(gone), reports[signature], bool(released))
        for signature, count, opened, gone, released in counted
        if signature in reports  # PostgreSQL shows each query what has been committed by then
    ]


def _newest_reports(session: Session, scope: Scope, signatures: list[str]) -> dict[str, list[Entry]]:
    opened = ListingRow.by_attention % (1 << ATTENTION_SHIFT)  # `by_created`, but from the covering index
    rank = func.row_number().over(partition_by=ListingRow.signature, order_by=opened.desc())
    numbered = (
        select(ListingRow.by_attention, rank.label("rank"))
        .where(ListingRow.signature.in_(signatures), scope.covers(ListingRow))
        .subquery()
    )
    newest = select(numbered.c.by_attention).where(numbered.c.rank <= _REPORTS_READ)
    reports: dict[str, list[Entry]] = {}
    for entry in search.entries(session, ListingRow.by_attention.in_(session.scalars(newest).all())):
        reports.setdefault(str(entry.signature), []).append(entry)
    return reports
