"""An issue's page, its pulse for live progress, and its regression test."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from bot.findings import Run, Verdict
from bot.github.repository import RepositoryFiles
from bot.jobs.context import Context
from bot.jobs.issue.similar import similar_reports
from bot.store import actions, inbox, orders, runs, workers
from bot.store.dashboard import crashes, search
from bot.store.database import Session
from bot.store.tables import IssueRow, RunRow
from bot.suite.download import Download, regression_test
from bot.triage.facts import RunRecord
from bot.triage.plan import Plan
from bot.triage.results import digest
from bot.web.dependencies import AppContext, Looking, visible_issue
from bot.web.formats import natural
from bot.web.pages.order_forms import FORMS, can_write, suite_areas
from bot.web.rendering import render
from bot.web.viewer import Viewer

router = APIRouter(prefix="/issues/{owner}/{repo}/{number}")

_SUGGESTIONS = 5
_EVENTS_SHOWN = 200


@dataclass(frozen=True)
class Job:
    row: RunRow
    record: RunRecord


@dataclass(frozen=True)
class Event:
    at: datetime
    kind: str  # "action", "order" or "job"
    subject: Any


def _published(session: Session, issue: IssueRow) -> list[RunRow]:
    return [run for run in runs.of_issue(session, issue.id) if run.published]


def _pulse(session: Session, issue: IssueRow) -> dict[str, Any]:
    """`stamp` changes when the page would."""
    jobs, looks = _published(session, issue), inbox.unfinished(session, issue.id)
    return {
        "stamp": digest(
            *(issue.plan, issue.plan_pending, issue.updated_at, issue.labels, issue.assignees),
            [(job.id, job.state, job.verdict, job.suite) for job in jobs],
            [(look.id, look.error) for look in looks],
        ),
        "busy": any(look.state != "failed" for look in looks)
        or any(job.state in {"queued", "running"} for job in jobs),
        "progress": {str(job.id): job.progress for job in jobs if job.state == "running" and job.progress},
    }


def _matrix(verdict: Verdict | None, jobs: Sequence[Job]) -> dict[str, dict[str, Run]]:
    """Runs by version and device: those of the verdict that stands, and what other jobs add to them."""
    verdicts = [verdict, *(job.record.verdict for job in reversed(jobs) if job.row.work == jobs[-1].row.work)]
    cells: dict[str, dict[str, Run]] = {}
    for run in (run for one in verdicts if one for run in one.runs):
        cells.setdefault(run.version, {}).setdefault(run.device, run)
    return dict(sorted(cells.items(), key=lambda item: natural(item[0])))


def _download(issue: IssueRow, verdict: Verdict | None) -> Download | None:
    return regression_test(issue.repository.full_name, issue.number, verdict) if verdict else None


def show(
    request: Request, context: Context, viewer: Viewer, issue: IssueRow, status: int = 200, **said: str | None
) -> Response:
    similar = [row.id for row in similar_reports(context, issue)]
    with context.database.reading() as session:
        served = {
            queue for one in workers.alive(session, context.limits.worker_timeout) for queue in one.queues
        }
        jobs = [
            Job(run, runs.record_of(run, has_worker=run.device in served))
            for run in _published(session, issue)
        ]
        events = [
            *(Event(row.at, "action", row) for row in actions.of_issue(session, issue.id)),
            *(Event(row.at, "order", row) for row in orders.of_issue(session, issue.id)),
            *(Event(job.row.created_at, "job", job) for job in jobs),
        ]
        alike = crashes.reports_of(session, viewer.scope, issue.signature) if issue.signature else []
        alike = [one for one in alike if one.id != issue.id]
        suggested = search.entries_among(session, viewer.scope, similar)
        looks, pulse = inbox.unfinished(session, issue.id), _pulse(session, issue)
        people = search.choices(session, viewer.scope.within(issue.repository_id)).get("owner", [])
    verdict = next((job.record.verdict for job in jobs if job.row.key == issue.verdict_key), None)
    suggested = sorted((one for one in suggested if one not in alike), key=lambda one: similar.index(one.id))
    return render(
        request,
        "issue.html",
        status,
        **{"notice": None, "fault": None} | said,
        issue=issue,
        plan=Plan.from_json(issue.plan or {}),
        verdict=verdict,
        matrix=_matrix(verdict, jobs),
        jobs=jobs,
        events=sorted(events, key=lambda event: event.at, reverse=True)[:_EVENTS_SHOWN],
        alike=alike,
        suggested=suggested[:_SUGGESTIONS],
        looks=looks,
        pulse=pulse,
        download=_download(issue, verdict),
        can_write=can_write(context, issue),
        people=[login for login in people if "/" not in login],
        labels=RepositoryFiles.model_validate(issue.repository.files).labels or (),
        areas=suite_areas(context, issue),
    )


@router.get("")
def page(
    request: Request,
    context: AppContext,
    viewer: Looking,
    owner: str,
    repo: str,
    number: int,
    asked: str = "",
) -> Response:
    with context.database.reading() as session:
        issue = visible_issue(session, viewer, owner, repo, number)
    notice = FORMS[asked].promise(context, issue) if asked in FORMS else None
    return show(request, context, viewer, issue, notice=notice)


@router.get("/pulse")
def pulse(context: AppContext, viewer: Looking, owner: str, repo: str, number: int) -> dict[str, Any]:
    with context.database.reading() as session:
        return _pulse(session, visible_issue(session, viewer, owner, repo, number))


@router.get("/regression-test")
def download(context: AppContext, viewer: Looking, owner: str, repo: str, number: int) -> Response:
    with context.database.reading() as session:
        issue = visible_issue(session, viewer, owner, repo, number)
        standing = runs.standing(session, issue)
    test = _download(issue, runs.record_of(standing).verdict if standing else None)
    if test is None:
        raise HTTPException(404, "This issue has no minimised crash to make a test of.")
    attachment = {"Content-Disposition": f'attachment; filename="{test.filename}"'}
    return Response(test.text.encode(errors="replace"), 200, attachment, "text/plain; charset=utf-8")
