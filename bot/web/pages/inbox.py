"""The inbox, and its export."""

import csv
import io
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from bot.store.dashboard import batches, search
from bot.store.dashboard.listings import Attention
from bot.store.dashboard.search import Entry
from bot.store.dashboard.terms import Match
from bot.store.database import Database
from bot.web.dependencies import AppContext, Looking
from bot.web.formats import natural
from bot.web.pages.inbox_query import FILTERS, FINER_FILTERS, SORTS, VIEWS, InboxQuery
from bot.web.rendering import render

router = APIRouter()

PAGE_SIZE = 50
_EXPORT_BATCH = 500
_COLUMNS = (
    *("repository", "number", "kind", "state", "title", "author", "labels", "attention"),
    *FILTERS,
    *("signature", "created_at", "updated_at", "url"),
    *FINER_FILTERS,
    "likely_duplicate_of",
)
_GROUPS = {
    Attention.SECURITY: ("Security", "shield"),
    Attention.APPROVAL: ("A run awaits approval", "approval"),
    Attention.RUN_FAILED: ("A run failed", "warning"),
    Attention.REPRODUCED: ("Reproduced", "reproduced"),
    Attention.FIXED: ("Fixed in a release, ready to close", "fixed"),
    Attention.UNASSIGNED: ("No owner yet", "person"),
    Attention.OWNED: ("With an owner", "issue"),
    Attention.WAITING: ("Waiting on others", "clock"),
    Attention.CLOSED: ("Closed", "closed"),
}

Asked = Annotated[InboxQuery, Query()]


@router.get("/")
def inbox(request: Request, context: AppContext, viewer: Looking, query: Asked) -> Response:
    scope = viewer.scope_in(query.repo)
    views = {
        name: view for name, view in VIEWS.items() if name != "mine" or viewer.login or query.view == name
    }
    matches = {name: query.match(scope, viewer.login, name) for name in views}
    with context.database.reading() as session:
        page = query.page(session, matches[query.view], PAGE_SIZE)
        passed = search.count_before(
            session, matches[query.view], SORTS[query.sort][1], page, ascending=query.sort == "oldest"
        )
        counts: dict[str, int] = {query.view: search.count(session, matches[query.view])}
        # Each view's count would read a common word's whole index again, and say little.
        if not query.q or counts[query.view] < search.COUNT_LIMIT:
            counts |= {
                name: search.count(session, match) for name, match in matches.items() if name not in counts
            }
        choices = {
            name: sorted(values, key=natural) for name, values in search.choices(session, scope).items()
        }
    return render(
        request,
        "inbox.html",
        query=query,
        page=page,
        batches=batches.among(page.entries),
        views=views,
        counts=counts,
        passed=passed,
        filters={name: title for name, title in (FINER_FILTERS | FILTERS).items() if name != "verdict"},
        choices=choices,
        sorts=[(name, title) for name, (title, _) in SORTS.items()],
        groups=_GROUPS,
    )


@router.get("/export.csv")
def export(context: AppContext, viewer: Looking, query: Asked) -> Response:
    match = query.match(viewer.scope_in(query.repo), viewer.login, query.view)
    return StreamingResponse(
        _csv(context.database, match, query),
        media_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="reprobot.csv"'},
    )


def _csv(database: Database, match: Match, query: InboxQuery) -> Iterator[bytes]:
    yield f"\ufeff{','.join(_COLUMNS)}\r\n".encode()  # without the BOM, Excel misreads UTF-8
    query = query.model_copy(update={"after": None, "before": None})  # from the first page
    while True:
        with database.reading() as session:
            page = query.page(session, match, _EXPORT_BATCH)
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
            map(_inert, _cells(entry)) for entry in page.entries
        )
        yield text.getvalue().encode(errors="replace")
        if page.after is None:
            return
        query.after = page.after


def _cells(entry: Entry) -> tuple[str, ...]:
    return (
        entry.repository,
        str(entry.number),
        "pull" if entry.is_pull_request else "issue",
        "open" if entry.open else "closed",
        entry.title,
        entry.author,
        ", ".join(entry.labels),
        _GROUPS[entry.attention][0],
        *(", ".join(entry.card.filters[name]) for name in FILTERS),
        entry.signature or "",
        entry.created_at.isoformat(),
        entry.updated_at.isoformat(),
        entry.url,
        *(", ".join(entry.card.filters.get(name, ())) for name in FINER_FILTERS),
        str(entry.card.like or ""),
    )


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, in full-width signs or after blanks too."""
    is_formula = cell.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) or not cell[:1].isprintable()
    return f"'{cell}" if is_formula else cell
