"""One row for each signature."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from bot.store.dashboard import crashes
from bot.store.dashboard.crashes import Crash
from bot.web.dependencies import AppContext, Looking
from bot.web.formats import natural
from bot.web.pages.narrowing import scope_of
from bot.web.rendering import render

router = APIRouter()

_PAGE_SIZE = 40


def _row(crash: Crash) -> dict[str, Any]:
    cards = [report.card for report in crash.reports]
    failing = {version for card in cards for version in card.failing}
    passing = {version for card in cards for version in card.passing} - failing
    return {
        "crash": crash,
        "outcome": next((card.outcome for card in cards), None),
        "source_path": next((card.source_path for card in cards if card.source_path), None),
        "owners": list(dict.fromkeys(owner for card in cards for owner in card.filters["owner"])),
        "versions": [(version, version in failing) for version in sorted(failing | passing, key=natural)],
    }


@router.get("/crashes")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    state: Literal["", "crashing", "fixed"] = "",
    page: Annotated[int, Query(ge=1, le=100_000)] = 1,
) -> Response:
    fixed = state == "fixed" if state else None
    with context.database.reading() as session:
        found = crashes.ranked(
            session, scope_of(viewer, repo), fixed, (page - 1) * _PAGE_SIZE, _PAGE_SIZE + 1
        )
    rows = [_row(crash) for crash in found[:_PAGE_SIZE]]
    goes_on = len(found) > _PAGE_SIZE
    return render(request, "crashes.html", rows=rows, repo=repo, state=state, page=page, goes_on=goes_on)
