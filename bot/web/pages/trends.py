"""Plots of what comes in, what is found, how soon, who has it, and what people undo."""

import bisect
import math
from collections import Counter
from datetime import timedelta
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from bot import clock
from bot.findings import VerdictName
from bot.store.dashboard import trends
from bot.web import plots
from bot.web.dependencies import AppContext, Looking
from bot.web.pages.narrowing import scope_of
from bot.web.rendering import render

router = APIRouter()

_DAILY_UP_TO = 45  # days; a longer period has a column for each week
_WAITS = {"<15 s": 15, "<1 min": 60, "<5 min": 300, "<15 min": 900, "<1 h": 3600, "longer": math.inf}


def _percentile(ordered: list[int], part: float) -> int | None:
    return ordered[math.ceil(len(ordered) * part) - 1] if ordered else None


@router.get("/trends")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    repo: str = "",
    days: Annotated[int, Query(ge=1, le=730)] = 30,
) -> Response:
    scope, step = scope_of(viewer, repo), 1 if days <= _DAILY_UP_TO else 7
    count = math.ceil(days / step)
    first = clock.now().date() - timedelta(days=count * step - 1)
    with context.database.reading() as session:
        opened, waits = trends.opened(session, scope, first), trends.waits(session, scope, first)
        loads, undoings = trends.loads(session, scope), trends.undoings(session, scope, first)
    incoming = {kind: [0] * count for kind in ("issues", "pull requests")}
    verdicts = {name: [0] * count for name in get_args(VerdictName)}
    for row in opened:
        column = min((row.day - first.toordinal()) // step, count - 1)
        incoming["pull requests" if row.is_pull_request else "issues"][column] += row.total
        if row.verdict:
            verdicts[row.verdict][column] += row.total
    starts = (first + timedelta(days=step * column) for column in range(count))
    names = [f"{start:%b} {start.day}" for start in starts]
    spread = Counter(bisect.bisect_right([*_WAITS.values()], wait) for wait in waits)
    charts = {
        "incoming": (names, incoming),
        "verdicts": (names, verdicts),
        "waits": ([*_WAITS], {"reports": [spread[index] for index in range(len(_WAITS))]}),
    }
    return render(
        request,
        "trends.html",
        repo=repo,
        days=days,
        period="day" if step == 1 else "week",
        charts={name: (plots.columns(*chart), *chart) for name, chart in charts.items()},
        totals={kind: sum(values) for kind, values in (incoming | verdicts).items()},
        median=_percentile(waits, 0.5),
        slow=_percentile(waits, 0.9),
        loads=loads,
        undoings=undoings,
    )
