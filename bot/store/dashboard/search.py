"""Pages of listings. A count stops at `COUNT_LIMIT`, so that it costs no more as issues pile up."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from bot.store.dashboard.cards import Card
from bot.store.dashboard.listing_tables import ChoiceRow, ListingRow
from bot.store.dashboard.listings import ATTENTION_SHIFT, Attention
from bot.store.dashboard.scope import Scope
from bot.store.dashboard.terms import Match, SortOrder, matching, next_places, tag
from bot.store.tables import IssueRow, RepositoryRow

COUNT_LIMIT = 1000
_CHOICES_SHOWN = 200


@dataclass(frozen=True)
class Entry:
    id: int
    repository: str
    number: int
    title: str
    author: str
    url: str
    open: bool
    is_pull_request: bool
    labels: list[str]
    created_at: datetime
    updated_at: datetime
    security: bool
    verdict: str | None
    result: str | None  # a key of `cards.RESULTS`
    signature: str | None
    attention: Attention
    card: Card


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    before: int | None  # the cursors of the pages on either side, if there are any
    after: int | None


def entries_among(session: Session, scope: Scope, issue_ids: list[int]) -> list[Entry]:
    return entries(session, ListingRow.issue_id.in_(issue_ids) & scope.covers(ListingRow))


def entries(session: Session, which: ColumnElement[bool], order: SortOrder = "by_created") -> list[Entry]:
    """The last in `order` comes first."""
    rows = session.execute(
        select(
            IssueRow.id,
            RepositoryRow.full_name.label("repository"),
            *(IssueRow.number, IssueRow.title, IssueRow.author, IssueRow.url, IssueRow.open),
            *(ListingRow.is_pull_request, IssueRow.labels, IssueRow.created_at, IssueRow.updated_at),
            *(ListingRow.security, ListingRow.verdict, ListingRow.result, ListingRow.signature),
            *(ListingRow.by_attention, ListingRow.card),
        )
        .select_from(ListingRow)
        .join(IssueRow, IssueRow.id == ListingRow.issue_id)
        .join(RepositoryRow, RepositoryRow.id == ListingRow.repository_id)
        .where(which)
        .order_by(getattr(ListingRow, order).desc())
    )
    return [_entry(**row._asdict()) for row in rows]


def _entry(by_attention: int, card: dict[str, Any], **columns: Any) -> Entry:
    return Entry(attention=Attention(by_attention >> ATTENTION_SHIFT), card=Card(**card), **columns)


def _quickest(match: Match, order: SortOrder) -> SortOrder:
    """Closed issues have the same places by creation, where there is no need to pass all that is open."""
    return "by_created" if order == "by_attention" and tag("is", "closed") in match.tags else order


def page(
    session: Session,
    match: Match,
    order: SortOrder,
    size: int,
    *,
    ascending: bool = False,
    after: int | None = None,
    before: int | None = None,
) -> Page:
    order = _quickest(match, order)
    backwards = before is not None
    cursor, rising = before if backwards else after, ascending != backwards
    found = next_places(session, match, order, cursor, rising, size + 1)
    if not found:
        return Page([], None, None)
    places = sorted(found[:size], reverse=not ascending)
    listed = entries(session, getattr(ListingRow, order).in_(places), order)
    goes_on = len(found) > size
    has_before, has_after = (goes_on, True) if backwards else (cursor is not None, goes_on)
    return Page(
        listed[::-1] if ascending else listed,
        places[0] if has_before else None,
        places[-1] if has_after else None,
    )


def count(session: Session, match: Match) -> int:
    query, _ = matching(session, match, "by_attention")
    return session.scalar(select(func.count()).select_from(query.limit(COUNT_LIMIT).subquery())) or 0


def count_before(session: Session, match: Match, order: SortOrder, shown: Page, *, ascending: bool) -> int:
    """How many matches the earlier pages hold."""
    if shown.before is None:
        return 0
    return len(next_places(session, match, _quickest(match, order), shown.before, not ascending, COUNT_LIMIT))


def choices(session: Session, scope: Scope) -> dict[str, list[str]]:
    found = defaultdict(list)
    values = select(ChoiceRow.name, ChoiceRow.value).where(scope.covers(ChoiceRow)).distinct()
    for name, value in session.execute(values.order_by(ChoiceRow.value)):
        found[name].append(value)
    return {name: values[:_CHOICES_SHOWN] for name, values in found.items()}
