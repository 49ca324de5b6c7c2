"""Queues, workers, failed jobs, GitHub's quota and the config in force."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from bot import clock
from bot.jobs.service.queues import QUEUES
from bot.logs import log
from bot.store import budget, inbox, runs, workers
from bot.store.dashboard import jobs_seen
from bot.store.tables import GITHUB
from bot.web.dependencies import Acting, AppContext, Looking
from bot.web.rendering import render

router = APIRouter(prefix="/operations")


@router.get("")
def page(request: Request, context: AppContext, viewer: Looking, retried: bool = False) -> Response:
    repositories = [one for one in viewer.repositories if viewer.has("write", one.id)]
    if viewer.login and not repositories:
        raise HTTPException(403, "Operations needs the write role in a repository, or a higher one.")
    account = context.account
    accounts = {account.budget_name(one.installation_id) for one in repositories} if account else set()
    with context.database.reading() as session:
        return render(
            request,
            "operations.html",
            queues=QUEUES,
            backlog=jobs_seen.backlog(session, viewer.operated),
            failures=jobs_seen.failures(session, viewer.operated),
            workers=workers.alive(session, context.limits.worker_timeout),
            quotas=[quota for quota in budget.quotas(session) if quota.account in accounts],
            repositories=[one for one in repositories if one.source == GITHUB],
            now=clock.now(),
            retried=retried,
        )


@router.post("/{kind}/{job_id}/retry")
def retry(
    request: Request,
    context: AppContext,
    viewer: Acting,
    kind: Literal["runs", "deliveries"],
    job_id: Annotated[int, Path(ge=0, lt=2**63)],
) -> Response:
    again = runs.retry if kind == "runs" else inbox.retry
    with context.database.writing(lock="runs") as session:
        if not (jobs_seen.may_retry(session, viewer.operated, kind, job_id) and again(session, job_id)):
            raise HTTPException(404, "There is no such failed job. Someone may have retried it already.")
    log.info("job retried", extra={"kind": kind, "job": job_id, "by": viewer.name})
    request.app.state.nudge()
    return RedirectResponse("/operations?retried=1", 303)
