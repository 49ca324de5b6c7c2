"""Stored runs as triage and the dashboard read them."""

from collections.abc import Sequence

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.findings import SuiteRun, Verdict
from bot.store.tables import IssueRow, RunRow
from bot.triage.facts import RunRecord, RunRequest

_REQUEST = TypeAdapter(RunRequest)


def request_of(run: RunRow) -> RunRequest:
    return _REQUEST.validate_python(run.request)


def record_of(run: RunRow, *, has_worker: bool = True) -> RunRecord:
    return RunRecord(
        request=request_of(run),
        state=run.state,
        at=run.created_at,
        verdict=Verdict.model_validate(run.verdict) if run.verdict else None,
        suite=tuple(SuiteRun.model_validate(suite) for suite in run.suite or ()),
        has_worker=has_worker,
    )


def standing_verdict(session: Session, issue: IssueRow) -> Verdict | None:
    """The one that the issue's Plan went by."""
    found = session.scalar(select(RunRow.verdict).filter_by(issue_id=issue.id, key=issue.verdict_key))
    return Verdict.model_validate(found) if found else None


def unresolved_failures(runs: Sequence[RunRow]) -> list[RunRow]:
    """The failed runs whose work no later run has finished, or failed at in its turn."""
    last = {}
    for run in runs:
        if run.state in {"done", "failed"}:
            asked = request_of(run)
            last[run.kind, run.device, asked.versions, asked.areas, asked.supplied, asked.expected] = run
    return [run for run in last.values() if run.state == "failed"]
