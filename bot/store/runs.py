"""Repro and suite runs: asking for them, taking turns, and their results."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.orm import Session, object_session

from bot import clock
from bot.store.dashboard import listings
from bot.store.run_records import record_of, request_of
from bot.store.tables import IssueRow, RunRow
from bot.triage.facts import RunRequest

UNDER_WAY = ("queued", "running")
UNFINISHED = ("awaiting-approval", *UNDER_WAY)
IS_RETRYING = RunRow.state.in_(UNDER_WAY) & (RunRow.failures > 0)
_OF_ISSUE = select(RunRow).filter_by(issue_id=bindparam("id")).order_by(RunRow.id)


def of_issue(session: Session, issue_id: int) -> Sequence[RunRow]:
    return session.scalars(_OF_ISSUE, {"id": issue_id}).all()


def standing(session: Session, issue: IssueRow) -> RunRow | None:
    """The run whose verdict the issue's Plan went by."""
    return session.scalar(select(RunRow).filter_by(issue_id=issue.id, key=issue.verdict_key))


def found_corruption(session: Session, issue_id: int) -> bool:
    verdicts = session.scalars(select(RunRow.verdict).filter_by(issue_id=issue_id, published=True))
    return any(verdict.get("memory_corruption") for verdict in verdicts if verdict)


def ask(
    session: Session, issue: IssueRow, request: RunRequest, work: dict[str, Any], *, published: bool = True
) -> RunRow:
    """Queues a run, unless its key was asked for before. Triage knows nothing of one that is not published."""
    earlier = of_issue(session, issue.id)
    if same := next((run for run in earlier if run.key == request.key), None):
        return same
    for run in earlier:
        alike = (run.kind, run.device) == (request.kind, request.device)
        if alike and published and run.state in UNFINISHED:
            _supersede(session, run, request)
    asked = RunRow(
        issue_id=issue.id,
        repository_id=issue.repository_id,
        key=request.key,
        kind=request.kind,
        device=request.device,
        asker=(request.requested_by or issue.author).lower() if published else "",
        request=asdict(request),
        work=work,
        state="awaiting-approval" if request.needs_approval else "queued",
        published=published,
    )
    session.add(asked)
    session.flush()
    if published and (request.needs_approval or earlier):
        listings.refresh(session, issue)
    return asked


def _supersede(session: Session, run: RunRow, newer: RunRequest) -> None:
    if newer.requested_by is None and run.request["requested_by"] is None:
        # The report was edited. The run gives up its key, in case the edit is taken back.
        if run.started_at is None:
            session.delete(run)
        elif record_of(run).final_verdict:  # which was told, and stands until the next
            cancel(run, None)
        else:  # it has had its asker's turn, and counts against their limit
            run.key, run.verdict = f"{run.key}:replaced:{run.id}", None
            run.request = run.request | {"key": run.key, "script": None}
            cancel(run, None)
    elif run.state == "awaiting-approval" and not newer.needs_approval:
        cancel(run, newer.requested_by)


def approve(run: RunRow, by: str | None) -> None:
    if run.state == "awaiting-approval":
        run.state, run.decided_by = "queued", by
        _relist(run)


def cancel(run: RunRow, by: str | None) -> None:
    if run.state in UNFINISHED:
        run.state, run.decided_by, run.finished_at, run.progress = "cancelled", by, clock.now(), None
        _relist(run)


def _relist(run: RunRow) -> None:
    if session := object_session(run):
        listings.refresh(session, session.get_one(IssueRow, run.issue_id))


def retry(session: Session, run_id: int) -> bool:
    """Queues a run that has failed, or ends its pause. Returns whether there was such a run."""
    run = session.get(RunRow, run_id)
    if run and run.state == "queued" and run.retry_at:
        run.retry_at = None
        return True
    if run is None or run.state != "failed":
        return False
    run.state, run.starts, run.failures, run.error, run.finished_at = "queued", 0, 0, None, None
    run.workflow_id = None  # so that it is dispatched again
    _relist(run)
    return True


def dismiss(session: Session, run_id: int, by: str) -> bool:
    """Gives up on a failed run, which keeps its error. Returns whether there was one."""
    run = session.get(RunRow, run_id)
    if run is None or run.state != "failed":
        return False
    run.state, run.decided_by = "cancelled", by
    _relist(run)
    return True


def start(run: RunRow, workflow_id: str | None) -> None:
    """A command that does the run itself has no workflow."""
    run.state, run.workflow_id, run.started_at, run.progress = "running", workflow_id, clock.now(), "Starting"
    run.starts, run.retry_at = run.starts + 1, None


def still_running(session: Session, run: RunRow) -> RunRow | None:
    """The stored run, unless it was cancelled, removed or started again since `run` was read."""
    return session.scalar(select(RunRow).filter_by(id=run.id, state="running", starts=run.starts))


def last_runtime(session: Session) -> str | None:
    work = session.scalar(select(RunRow.work).order_by(RunRow.id.desc()).limit(1))
    return work["runtime"] if work else None


def backlog(session: Session) -> dict[tuple[str, str], int]:
    """How many runs there are for each device and state that still needs attention."""
    counts = session.execute(
        select(RunRow.device, RunRow.state, func.count())
        .where(RunRow.state.in_((*UNFINISHED, "failed")))
        .group_by(RunRow.device, RunRow.state)
    )
    return {(device, state): count for device, state, count in counts}


def retrying(session: Session) -> dict[str, int]:
    """How many runs on each device our own trouble holds up."""
    counts = select(RunRow.device, func.count()).where(IS_RETRYING).group_by(RunRow.device)
    return dict(session.execute(counts).all())


def drop_repeated(session: Session, run: RunRow) -> None:
    """Removes the ended runs that nobody asked for, and that this one has done again."""
    request = request_of(run)
    for other in of_issue(session, run.issue_id):
        if other.id != run.id and other.state not in UNFINISHED and request.repeats(request_of(other)):
            session.delete(other)


def drop_unpublished(session: Session, issue_id: int, but: str = "") -> None:
    """Removes watch runs that found no change, and what a sweep left unfinished."""
    session.execute(delete(RunRow).filter_by(issue_id=issue_id, published=False).where(RunRow.key != but))
