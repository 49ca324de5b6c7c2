"""Takes what a maintainer asks for on an issue's page, and hands it to the issue's own job."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from bot.errors import InputError
from bot.jobs.issue import orders
from bot.jobs.issue.requested_runs import request_run
from bot.triage.plan import Plan
from bot.web.dependencies import Acting, AppContext, IssueInPath
from bot.web.formats import address, issue_path
from bot.web.pages.issue import show
from bot.web.pages.order_forms import FORMS, Filled

router = APIRouter()


@router.post("/issues/{owner}/{repo}/{number}/orders")
def place(
    request: Request,
    context: AppContext,
    viewer: Acting,
    named: IssueInPath,
    filled: Annotated[Filled, Form()],
) -> Response:
    form = FORMS[filled.action]
    issue = named.acted_on_by(viewer, form.role)
    try:
        text = form.text(context, issue, filled)
        if filled.action == "script":  # no command could hold it
            request_run(context, issue, viewer.name, (), "cpu", text)
    except InputError as error:
        return show(request, context, viewer, issue, refused=(filled, str(error)))
    if filled.action != "script":
        with context.database.writing() as session:
            shown = orders.writes_of(Plan.from_json(issue.plan or {})) if text == orders.APPLY else None
            orders.place(session, issue, viewer.name, viewer.role(issue.repository_id), text, shown)
    request.app.state.nudge()
    page = issue_path(issue.repository.full_name, issue.number)
    return RedirectResponse(address(page, asked=filled.action), 303)
