"""An issue's stored results as JSON, for the API and the command line."""

from typing import Any

from bot.comments.verdict import as_json
from bot.findings import Verdict
from bot.store import inbox, runs
from bot.store.database import Session
from bot.store.run_records import record_of
from bot.store.tables import IssueRow, RunRow


def issue_result(session: Session, issue: IssueRow) -> dict[str, Any]:
    """`settled` says that no job is at work on it, or waiting for a turn."""
    jobs = runs.of_issue(session, issue.id)
    deliveries = inbox.unfinished(session, issue.id)
    is_running = any(job.state in runs.UNDER_WAY for job in jobs)
    run = next((job for job in jobs if job.key == issue.verdict_key), None)
    verdict = Verdict.model_validate(run.verdict) if run else None
    return {
        "repository": issue.repository.full_name,
        "number": issue.number,
        "title": issue.title,
        **(issue.plan or {}),
        "security": issue.security,
        "pending": issue.plan_pending,
        "settled": not is_running and all(one.state == "failed" for one in deliveries),
        "repro": verdict and as_json(verdict),
        "jobs": [_job_json(job) for job in jobs],
    }


def run_result(run: RunRow, issue: IssueRow) -> dict[str, Any]:
    record = record_of(run)
    script = run.work["report"].get("script") if run.kind == "repro" else None
    return _job_json(run) | {
        "repository": issue.repository.full_name,
        "number": issue.number,
        "requested_by": record.request.requested_by,
        "script_origin": "supplied" if record.request.supplied else "report",
        "script": script and script["source"],
        "repro": record.final_verdict and as_json(record.final_verdict),
    }


def _job_json(job: RunRow) -> dict[str, Any]:
    return {name: getattr(job, name) for name in ("id", "kind", "device", "state", "progress", "error")}
