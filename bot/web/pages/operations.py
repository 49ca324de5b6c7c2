"""Queues, workers, failed jobs, GitHub's quota and the config in force."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse

from bot import clock
from bot.config.load import load_with_source
from bot.config.schema import CONFIG_PATH
from bot.errors import InputError
from bot.github.faults import GitHubFault
from bot.jobs.context import Context
from bot.jobs.issue import failed_jobs
from bot.jobs.issue.repository_state import with_current_config
from bot.jobs.service.queues import QUEUES
from bot.logs import log
from bot.store import budget, runs, workers
from bot.store.dashboard import jobs_seen
from bot.store.database import Session
from bot.store.tables import GITHUB, RepositoryRow
from bot.web.dependencies import Acting, AppContext, Looking
from bot.web.formats import address
from bot.web.rendering import render
from bot.web.viewer import Viewer

router = APIRouter(prefix="/operations")

_PATIENCE_SECONDS = 3
_asking = ThreadPoolExecutor(2, "configs")

Kind = Literal["runs", "deliveries"]
JobId = Annotated[int, Path(ge=0, lt=2**63)]


@dataclass(frozen=True)
class ConfigState:
    repository: RepositoryRow
    fault: str | None
    ignored: tuple[str, ...] = ()  # a message for each unknown key
    security_owners: tuple[str, ...] = ()
    runtime: str | None = None  # None if nothing names one


def _config_state(context: Context, repository: RepositoryRow, deadline: float) -> ConfigState:
    """This page is needed most while GitHub is down, so it waits only briefly, and then says what is unread."""
    if repository.active and (seconds := deadline - time.monotonic()) > 0:
        with suppress(GitHubFault, TimeoutError):
            repository = _asking.submit(with_current_config, context, repository).result(seconds)
    try:
        loaded = load_with_source(repository.config_text, CONFIG_PATH, context.settings.runtimes)
    except InputError as error:  # it names a runtime that the operator has since removed
        return ConfigState(repository, str(error))
    runtime = loaded.config.runtime if loaded.names_runtime else repository.project
    return ConfigState(
        repository, repository.config_fault, loaded.ignored, loaded.config.security_owners, runtime
    )


def _operated(viewer: Viewer) -> list[RepositoryRow]:
    repositories = [one for one in viewer.repositories if viewer.has("write", one.id)]
    if viewer.login and not repositories:
        raise HTTPException(403, "Operations needs the write role in a repository, or a higher one.")
    return repositories


@router.get("")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    retried: int | None = None,
    dismissed: int | None = None,
) -> Response:
    repositories, account = _operated(viewer), context.account
    accounts = {account.budget_name(one.installation_id) for one in repositories} if account else set()
    with context.database.reading() as session:
        retrying = jobs_seen.being_retried(session, viewer.operated)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    configs = [
        _config_state(context, one, deadline)
        for one in repositories
        if one.source == GITHUB and not context.config
    ]
    with context.database.reading() as session:
        return render(
            request,
            "operations.html",
            queues=QUEUES,
            backlog=jobs_seen.backlog(session, viewer.operated),
            failures=jobs_seen.failures(session, viewer.operated),
            retrying=retrying,
            workers=workers.alive(session, context.limits.worker_timeout),
            quotas=[quota for quota in budget.quotas(session) if quota.account in accounts],
            configs=configs,
            now=clock.now(),
            retried=retried,
            dismissed=dismissed,
        )


def _retry(session: Session, kind: str, job_id: int) -> bool:
    return (runs.retry if kind == "runs" else failed_jobs.retry)(session, job_id)


def _require_seen(session: Session, viewer: Viewer, kind: Kind, job_id: int) -> None:
    if not jobs_seen.may_retry(session, viewer.operated, kind, job_id):
        raise HTTPException(404, "There is no such job, or your role does not let you see it.")


def _back(request: Request, viewer: Viewer, **counts: int) -> Response:
    log.info("failed jobs handled", extra={"path": request.url.path, "by": viewer.name, **counts})
    request.app.state.nudge()
    return RedirectResponse(address("/operations", **counts), 303)


@router.post("/{kind}/{job_id}/retry")
def retry(request: Request, context: AppContext, viewer: Acting, kind: Kind, job_id: JobId) -> Response:
    with context.database.writing(lock="runs") as session:
        _require_seen(session, viewer, kind, job_id)
        retried = _retry(session, kind, job_id)
    return _back(request, viewer, retried=int(retried))


@router.post("/{kind}/{job_id}/dismiss")
def dismiss(request: Request, context: AppContext, viewer: Acting, kind: Kind, job_id: JobId) -> Response:
    with context.database.writing(lock="runs") as session:
        _require_seen(session, viewer, kind, job_id)
        dismissed = (
            runs.dismiss(session, job_id, viewer.name)
            if kind == "runs"
            else failed_jobs.dismiss(context, session, job_id)
        )
    return _back(request, viewer, dismissed=int(dismissed))


@router.post("/retry-all")
def retry_all(request: Request, context: AppContext, viewer: Acting) -> Response:
    _operated(viewer)
    with context.database.reading() as session:
        failures = jobs_seen.failures(session, viewer.operated, limit=None)
    retried = 0
    for failure in failures:  # a transaction each, so that the webhook need not wait for them all
        with context.database.writing(lock="runs") as session:
            retried += _retry(session, failure.kind, failure.id)
    return _back(request, viewer, retried=retried)
