"""Corrects a verdict, as `/expect`, `/adopt` and `/withdraw` do."""

from fastapi import APIRouter, HTTPException, Request

from bot.errors import InputError
from bot.jobs.issue import orders
from bot.jobs.issue.correction_orders import correction_order
from bot.web.api.shapes import Json, NewCorrection, Ordered
from bot.web.dependencies import AppContext, Calling, IssueInPath

router = APIRouter()


@router.post("/issues/{owner}/{repo}/{number}/corrections", status_code=202, response_model=Ordered)
def correct_issue(
    request: Request, context: AppContext, viewer: Calling, named: IssueInPath, correction: NewCorrection
) -> Json:
    """States when the fault is gone, adopts a supplied script, or withdraws the verdict. Poll the issue."""
    issue = named.acted_on_by(viewer)
    try:
        text = correction_order(context, issue, correction.name, correction.value)
    except InputError as error:
        raise HTTPException(409, str(error)) from None
    with context.database.writing() as session:
        orders.place(session, issue, viewer.name, viewer.role(issue.repository_id), text)
    request.app.state.nudge()
    return Json({"command": text}, 202)
