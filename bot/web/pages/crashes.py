"""One row for each signature: of a crash, a leak, or any other kind of failure."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from bot.store.dashboard import crashes
from bot.store.dashboard.crashes import Crash
from bot.web.dependencies import AppContext, Looking
from bot.web.formats import natural
from bot.web.rendering import render

router = APIRouter()

_PAGE_SIZE = 40
# Every other kind of failure is named by its signature.
_KINDS = {"segfault": "Segfault", "abort": "Abort", "fpe": "Arithmetic fault", "signal": "Signal"}


def _result(crash: Crash) -> str:
    """Its least settled report decides. One whose newest build showed something else is not still failing."""
    results = {report.result for report in crash.reports}
    if crash.fixed and crash.released:
        return "fixed"
    if crash.fixed:
        return "fixed-in-own-build" if results == {"fixed-in-own-build"} else "fixed-in-nightly"
    has_changed = "output-changed" in results and "reproduced" not in results
    return "output-changed" if has_changed and crash.count == len(crash.reports) else "reproduced"


def _row(crash: Crash) -> dict[str, Any]:
    cards = [report.card for report in crash.reports]
    failing = {version for card in cards for version in card.failing}
    passing = {version for card in cards for version in card.passing} - failing
    return {
        "crash": crash,
        "result": _result(crash),
        "kind": _KINDS.get(cards[0].outcome or ""),
        "source_path": next((card.source_path for card in cards if card.source_path), None),
        "caveats": list(dict.fromkeys(note for card in cards for note in card.caveats)),
        "owners": list(dict.fromkeys(owner for card in cards for owner in card.filters["owner"])),
        "versions": [(version, version in failing) for version in sorted(failing | passing, key=natural)],
    }


@router.get("/crashes")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    state: Literal["", "crashing", "fixed", "released", "unreleased"] = "",
    page: Annotated[int, Query(ge=1, le=100_000)] = 1,
) -> Response:
    fixed = state != "crashing" if state else None
    released = {"released": True, "unreleased": False}.get(state)
    with context.database.reading() as session:
        found = crashes.ranked(
            session, viewer.scope_in(repo), fixed, (page - 1) * _PAGE_SIZE, _PAGE_SIZE + 1, released
        )
    rows = [_row(crash) for crash in found[:_PAGE_SIZE]]
    goes_on = len(found) > _PAGE_SIZE
    return render(request, "crashes.html", rows=rows, repo=repo, state=state, page=page, goes_on=goes_on)
