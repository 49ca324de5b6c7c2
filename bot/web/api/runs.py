"""Starts a run, and reads its result."""

from fastapi import APIRouter, HTTPException, Request

from bot.errors import InputError
from bot.jobs.issue.requested_runs import TooManyRuns, request_run
from bot.jobs.issue.results import run_result
from bot.store.tables import IssueRow, RunRow
from bot.web.api.shapes import Json, NewRun, Run, StartedRun
from bot.web.dependencies import AppContext, Calling, IssueInPath, Looking, is_visible

router = APIRouter()


@router.post("/issues/{owner}/{repo}/{number}/runs", status_code=202, response_model=StartedRun)
def start_run(
    request: Request, context: AppContext, viewer: Calling, named: IssueInPath, run: NewRun | None = None
) -> Json:
    """Queues a run of the report's script, or of the one given."""
    issue, run = named.acted_on_by(viewer), run or NewRun(versions=None, script=None, expect=None)
    versions = tuple(run.versions or ())
    try:
        run_id = request_run(context, issue, viewer.name, versions, run.device, run.script, run.expect)
    except InputError as error:
        raise HTTPException(429 if isinstance(error, TooManyRuns) else 409, str(error)) from None
    request.app.state.nudge()
    return Json({"id": run_id}, 202, {"Location": f"/api/runs/{run_id}"})


@router.get("/runs/{id}", response_model=Run)
def get_run(id: int, context: AppContext, viewer: Looking) -> Json:
    """A run's state and result. Poll until it is done, failed or cancelled."""
    with context.database.reading() as session:
        run = session.get(RunRow, id) if 0 <= id < 2**63 else None
        issue = session.get(IssueRow, run.issue_id) if run and run.published else None
        if run and issue and is_visible(session, viewer, issue):
            return Json(run_result(run, issue))
    raise HTTPException(404, "There is no such run, or your role does not let you see it.")
