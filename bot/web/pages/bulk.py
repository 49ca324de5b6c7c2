"""Previews one action on many issues, and then hands each issue's order to its own job."""

import secrets
from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from bot.jobs.context import Context
from bot.jobs.issue import orders
from bot.store import inbox, issues
from bot.store.dashboard import search
from bot.store.dashboard.listings import signature_tag
from bot.store.dashboard.terms import Match, tag
from bot.store.database import Session
from bot.store.orders import orders_of
from bot.store.tables import IssueRow
from bot.web.dependencies import Acting, AppContext, Looking, is_visible
from bot.web.pages.bulk_steps import TITLES, Choice, Planner, Step
from bot.web.pages.order_forms import can_write, original_of
from bot.web.rendering import render
from bot.web.viewer import Viewer

router = APIRouter(prefix="/bulk")

MOST_ISSUES = 200  # in one bulk action

IssueIds = Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(max_length=MOST_ISSUES)]
Stamp = Annotated[str, Field(pattern=r"^[0-9]{1,18}:\w{1,40}$")]


class Selection(Choice):
    issue: IssueIds = Field(default_factory=list)
    signature: Annotated[str, Field(max_length=500)] = ""  # selects its open reports
    repo: str = ""


class Confirmation(Choice):
    issue: IssueIds = Field(default_factory=list)  # all that were selected
    update: bool = False  # the preview, and nothing else
    preview: Annotated[str, Field(max_length=40)] = ""  # tells one showing of the page from another
    step: Annotated[list[Stamp], Field(max_length=MOST_ISSUES)] = Field(default_factory=list)


def _visible(session: Session, viewer: Viewer, issue_ids: Sequence[int]) -> list[IssueRow]:
    found = [
        issue for issue in issues.by_ids(session, issue_ids).values() if is_visible(session, viewer, issue)
    ]
    return sorted(found, key=lambda issue: (issue.repository.full_name, issue.number))


def _show(
    request: Request, context: Context, choice: Choice, steps: list[Step], status: int = 200, **more: object
) -> Response:
    doing = [step for step in steps if step.order]
    return render(
        request,
        "bulk/preview.html",
        status,
        **{"changed": False, "is_cut": False} | more,
        choice=choice,
        titles=TITLES,
        preview=secrets.token_hex(8),
        steps=steps,
        doing=doing,
        writes=sum(step.writes for step in doing),
        can_write=all(can_write(context, step.issue) for step in doing),
    )


@router.get("")
def preview(
    request: Request, context: AppContext, viewer: Looking, selection: Annotated[Selection, Query()]
) -> Response:
    issue_ids, is_cut = selection.issue, False
    with context.database.reading() as session:
        if selection.signature:
            tags = [signature_tag(selection.signature), tag("is", "open")]
            match = Match(tags, any_tag=viewer.scope_in(selection.repo).audiences)
            page = search.page(session, match, "by_created", MOST_ISSUES, ascending=True)
            issue_ids, is_cut = [entry.id for entry in page.entries], page.after is not None
        selected = _visible(session, viewer, issue_ids)
        if "duplicate" in selection.action and not selection.value:  # the oldest that can be the original
            fit = (one for one in selected if one.open and not (one.security or original_of(session, one)))
            selection.value = next((str(issue.number) for issue in fit), "")
    steps = Planner(context, viewer, selection).steps(selected)
    return _show(request, context, selection, steps, is_cut=is_cut)


@router.post("")
def carry_out(
    request: Request, context: AppContext, viewer: Acting, confirmed: Annotated[Confirmation, Form()]
) -> Response:
    """All or nothing: if any step is no longer what was shown, the preview is shown again. It acts once."""
    if confirmed.update:
        query = confirmed.model_dump(include={"action", "value", "unreleased", "issue"})
        return RedirectResponse(f"/bulk?{urlencode(query, doseq=True)}", 303)
    if not confirmed.step:
        raise HTTPException(400, "No issue is ticked, so nothing was done.")
    with context.database.reading() as session:
        selected = _visible(session, viewer, [int(stamp.partition(":")[0]) for stamp in confirmed.step])
        every = _visible(session, viewer, confirmed.issue) or selected
    planner, shown = Planner(context, viewer, confirmed), [confirmed.preview]
    steps = planner.steps(selected)
    with context.database.writing(lock="bulk") as session:
        is_repeat = confirmed.preview and any(
            order.shown == shown for issue in selected for order in orders_of(session, issue.id)
        )
        is_as_shown = {step.stamp for step in steps if step.order} == set(confirmed.step)
        for step in steps if is_as_shown and not is_repeat else ():
            role = viewer.role(step.issue.repository_id)
            orders.place(session, step.issue, viewer.name, role, step.order or "", shown)
    if not (is_as_shown or is_repeat):
        return _show(request, context, confirmed, planner.steps(every), 409, changed=True)
    request.app.state.nudge()
    return RedirectResponse(f"/bulk/progress?{'&'.join(f'issue={issue.id}' for issue in selected)}", 303)


@router.get("/progress")
def progress(
    request: Request, context: AppContext, viewer: Looking, issue: Annotated[IssueIds, Query()]
) -> Response:
    with context.database.reading() as session:
        rows = [
            (row, next(reversed(orders_of(session, row.id)), None), inbox.unfinished(session, row.id))
            for row in _visible(session, viewer, issue)
        ]
    return render(request, "bulk/progress.html", rows=rows)
