"""Plots of what comes in, what is found, how soon, who has it, and what people undo."""

import bisect
import math
import statistics
from collections import Counter
from datetime import date, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from bot import clock
from bot.store.dashboard import trends
from bot.store.dashboard.cards import RESULTS
from bot.web import plots
from bot.web.dependencies import AppContext, Looking
from bot.web.rendering import render

router = APIRouter()

# A column's name and its days, and the longest period in days that has such columns.
_COLUMNS = (("day", 1, 45), ("week", 7, 730), ("quarter", None, math.inf))
_WAITS = {"<15 s": 15, "<1 min": 60, "<5 min": 300, "<15 min": 900, "<1 h": 3600, "longer": math.inf}


def _percentile(ordered: list[int], part: float) -> int | None:
    return ordered[math.ceil(len(ordered) * part) - 1] if ordered else None


def _starts(today: date, span: int, step: int | None) -> list[date]:
    """The first day of each column. With no `step` they are the calendar's quarters."""
    if step:
        return [today - timedelta(days=step * back - 1) for back in range(math.ceil(span / step), 0, -1)]
    first, last = (day.year * 4 + (day.month - 1) // 3 for day in (today - timedelta(days=span - 1), today))
    return [date(quarter // 4, quarter % 4 * 3 + 1, 1) for quarter in range(first, last + 1)]


@router.get("/trends")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    days: Annotated[int, Field(ge=1, le=36_500)] | Literal["all"] = 30,
) -> Response:
    scope, today = viewer.scope_in(repo), clock.now().date()
    with context.database.reading() as session:
        span = (
            days if days != "all" else max((today - (trends.first_day(session, scope) or today)).days + 1, 7)
        )
        period, step = next((name, step) for name, step, longest in _COLUMNS if span <= longest)
        starts = _starts(today, min(span, 36_500), step)
        first, count = starts[0], len(starts)
        opened, waits = trends.opened(session, scope, first), trends.waits(session, scope, first)
        loads, undoings = trends.loads(session, scope), trends.undoings(session, scope, first)
    incoming = {kind: [0] * count for kind in ("issues", "pull requests")}
    verdicts = {name: [0] * count for name in RESULTS}
    for row in opened:
        column = bisect.bisect_right(starts, date.fromordinal(row.day)) - 1
        incoming["pull requests" if row.is_pull_request else "issues"][column] += row.total
        if row.result:
            verdicts[row.result][column] += row.total
    names = [
        f"Q{start.month // 3 + 1} {start:%y}" if period == "quarter" else f"{start:%b} {start.day}"
        for start in starts
    ]
    spread = Counter(bisect.bisect_right([*_WAITS.values()], wait) for wait in waits)
    charts = {
        "incoming": (names, incoming),
        "verdicts": (names, {name: counts for name, counts in verdicts.items() if any(counts)}),
        "waits": ([*_WAITS], {"reports": [spread[index] for index in range(len(_WAITS))]}),
    }
    return render(
        request,
        "trends.html",
        repo=repo,
        days=days,
        period=period,
        charts={name: (plots.columns(*chart), *chart) for name, chart in charts.items()},
        totals={kind: sum(values) for kind, values in (incoming | verdicts).items()},
        median=statistics.median(waits) if waits else None,
        slow=_percentile(waits, 0.9),
        loads=loads,
        undoings=undoings,
    )
