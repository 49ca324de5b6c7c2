"""An issue's page, its pulse for live progress, and its downloads."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from bot.claims.statement import EXAMPLES
from bot.github.repository import RepositoryFiles
from bot.jobs.context import Context
from bot.jobs.issue.orders import writes_of
from bot.jobs.issue.similar import similar_reports
from bot.store import actions, inbox, issues, runs, workers
from bot.store.dashboard import crashes, search
from bot.store.database import Session
from bot.store.orders import orders_of
from bot.store.run_records import record_of, unresolved_failures
from bot.store.tables import IssueRow, RunRow
from bot.triage.corrections import NAMES, Corrections
from bot.triage.plan import Plan
from bot.triage.results import digest
from bot.web.dependencies import AppContext, IssueInPath, Looking, is_visible
from bot.web.pages.evidence import Job, download_of, evidence_of, standing_verdict
from bot.web.pages.next_steps import next_step, why_not_run
from bot.web.pages.order_forms import FORMS, Filled, can_write, suite_areas
from bot.web.rendering import render
from bot.web.viewer import Viewer

router = APIRouter(prefix="/issues/{owner}/{repo}/{number}")

_SUGGESTIONS = 5
_EVENTS_SHOWN = 200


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
            [issue.plan, issue.plan_pending, issue.security, issue.updated_at, issue.labels, issue.assignees],
            [(job.id, job.state, job.verdict, job.suite) for job in jobs],
            [(order.id, order.done) for order in orders_of(session, issue.id)],
            [(look.id, look.error) for look in looks],
        ),
        "busy": any(look.state != "failed" for look in looks)
        or any(job.state in {"queued", "running"} for job in jobs),
        "progress": {str(job.id): job.progress for job in jobs if job.state == "running" and job.progress},
    }


def show(
    request: Request,
    context: Context,
    viewer: Viewer,
    issue: IssueRow,
    *,
    asked: str = "",
    refused: tuple[Filled, str] | None = None,
) -> Response:
    """`asked` names a form that was just sent. `refused` is one that was not taken, and why."""
    similar = [row.id for row in similar_reports(context, issue)]
    with context.database.reading() as session:
        served = {
            queue for one in workers.alive(session, context.limits.worker_timeout) for queue in one.queues
        }
        jobs = [
            Job(run, record_of(run, has_worker=run.device in served)) for run in _published(session, issue)
        ]
        placed = orders_of(session, issue.id)
        events = [
            *(Event(row.at, "action", row) for row in actions.of_issue(session, issue.id)),
            *(Event(row.at, "order", row) for row in placed),
            *(Event(job.row.created_at, "job", job) for job in jobs),
        ]
        alike = crashes.reports_of(session, viewer.scope, issue.signature) if issue.signature else []
        alike = [one for one in alike if one.id != issue.id]
        suggested = search.entries_among(session, viewer.scope, similar)
        looks, pulse = inbox.unfinished(session, issue.id), _pulse(session, issue)
        people = search.choices(session, viewer.scope.within(issue.repository_id)).get("owner", [])
        plan = Plan.from_json(issue.plan or {})
        original = (
            issues.by_number(session, issue.repository_id, plan.duplicate_of) if plan.duplicate_of else None
        )
        original_is_listed = original is not None and is_visible(session, viewer, original)
    evidence, failed = evidence_of(issue, plan, jobs), unresolved_failures([job.row for job in jobs])
    is_waiting = any(look.event == "order" and not look.error for look in looks)
    suggested = sorted((one for one in suggested if one not in alike), key=lambda one: similar.index(one.id))
    return render(
        request,
        "issue.html",
        400 if refused else 200,
        notice=FORMS[asked].notice(context, issue, is_waiting) if asked in FORMS else None,
        refused=refused,
        issue=issue,
        plan=plan,
        evidence=evidence,
        corrected={name: Corrections(plan.corrections).in_force(name) for name in NAMES},
        statements=EXAMPLES,
        plan_stamp=digest(writes_of(plan)),
        original_is_listed=original_is_listed,
        next_step=evidence.verdict and next_step(evidence.verdict),
        not_run=why_not_run(context, issue, plan, jobs),
        failed_jobs=[job for job in jobs if job.row in failed],
        can_unmark=any(order.text.startswith("/duplicate ") and not order.done for order in placed),
        jobs=jobs,
        not_done=[order for order in placed[-1:] if order.not_done],
        events=sorted(events, key=lambda event: event.at, reverse=True)[:_EVENTS_SHOWN],
        alike=alike,
        suggested=suggested[:_SUGGESTIONS],
        looks=looks,
        pulse=pulse,
        download=download_of(issue, evidence.verdict),
        can_write=can_write(context, issue),
        people=[login for login in people if "/" not in login],
        labels=RepositoryFiles.model_validate(issue.repository.files).labels or (),
        areas=suite_areas(context, issue),
    )


@router.get("")
def page(
    request: Request, context: AppContext, viewer: Looking, named: IssueInPath, asked: str = ""
) -> Response:
    return show(request, context, viewer, named.seen_by(viewer), asked=asked)


@router.get("/pulse")
def pulse(context: AppContext, viewer: Looking, named: IssueInPath) -> dict[str, Any]:
    issue = named.seen_by(viewer)
    with context.database.reading() as session:
        return _pulse(session, issue)


def _attachment(filename: str, text: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(text.encode(errors="replace"), 200, headers, "text/plain; charset=utf-8")


@router.get("/regression-test")
def download(context: AppContext, viewer: Looking, named: IssueInPath) -> Response:
    issue = named.seen_by(viewer)
    test = download_of(issue, standing_verdict(context, issue))
    if test is None:
        raise HTTPException(
            404, "This issue has no regression test that Reprobot has run. A rerun makes one."
        )
    return _attachment(test.filename, test.text)


@router.get("/minimised-script")
def minimised(context: AppContext, viewer: Looking, named: IssueInPath) -> Response:
    verdict = standing_verdict(context, named.seen_by(viewer))
    if verdict is None or not verdict.minimized:
        raise HTTPException(404, "This issue has no minimised script.")
    return _attachment(f"issue_{named.number}_minimised.py", verdict.minimized)
