"""Deliveries and runs, as far as someone may see the issues that they are for."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Subquery, case, func, literal, select
from sqlalchemy.orm import Session

from bot.findings import SuiteRun
from bot.store.dashboard.scope import Scope
from bot.store.runs import IS_RETRYING, UNFINISHED
from bot.store.tables import DeliveryRow, IssueRow, RepositoryRow, RunRow

_FAILURES_SHOWN = 50
_SUITE_JOBS_READ = 100
_JOB_STATES = ("failed", "queued", "retrying", "running")
_PLACE = RepositoryRow.full_name, IssueRow.number


@dataclass(frozen=True)
class Failure:
    kind: str  # "runs" or "deliveries"
    id: int
    what: str
    at: datetime
    error: str | None
    repository: str | None  # None: a delivery that could not be read
    number: int | None
    events: int = 1  # the deliveries that one job serves
    tries: int = 0
    retry_at: datetime | None = None  # of a job that waits out an outage


@dataclass(frozen=True)
class SuiteResult:
    run: SuiteRun
    runtime: str
    at: datetime
    repository: str
    number: int


def _seen(scope: Scope, table: type[RunRow | DeliveryRow], *columns: Any) -> Select[*tuple[Any, ...]]:
    return (
        select(*columns)
        .select_from(table)
        .outerjoin(IssueRow, IssueRow.id == table.issue_id)
        .outerjoin(RepositoryRow, RepositoryRow.id == IssueRow.repository_id)
        .where(scope.covers(IssueRow))
    )


def backlog(session: Session, scope: Scope) -> Counter[tuple[str, str]]:
    """Counts by queue and by state, in the words of a run's states."""
    columns = RunRow.device, RunRow.state, RunRow.failures
    runs = _seen(scope, RunRow, *columns, func.count()).group_by(*columns)
    counts: Counter[tuple[str, str]] = Counter()
    for device, state, tries, count in session.execute(runs.where(RunRow.state.in_((*UNFINISHED, "failed")))):
        counts[device, "retrying" if state == "queued" and tries else state] += count
    jobs = _issue_jobs(scope, DeliveryRow.state.in_(("new", "waiting", "queued", "delayed", "failed")))
    kinds = select(jobs.c.state, func.count()).group_by(jobs.c.state)
    for state, count in session.execute(kinds):
        counts["issues", _JOB_STATES[state]] = count
    return counts


def _issue_jobs(scope: Scope, which: ColumnElement[bool]) -> Subquery:
    """One row for each issue, since one job serves all its deliveries. `state` indexes `_JOB_STATES`."""
    state = case(
        (DeliveryRow.state == "failed", 0),
        (DeliveryRow.started_at.is_not(None), 3),
        (DeliveryRow.error.is_not(None), 2),
        else_=1,
    )
    columns = (
        func.max(DeliveryRow.id).label("newest"),
        func.max(state).label("state"),
        func.count().label("events"),
        func.max(DeliveryRow.failures).label("tries"),
    )
    jobs = _seen(scope, DeliveryRow, *columns).where(which)
    return jobs.group_by(func.coalesce(DeliveryRow.issue_id, -DeliveryRow.id)).subquery()


def _troubled(session: Session, scope: Scope, which: ColumnElement[bool], limit: int | None) -> list[Failure]:
    jobs = _issue_jobs(scope, which)
    about = (DeliveryRow.id, DeliveryRow.event, DeliveryRow.received_at, DeliveryRow.error, *_PLACE)
    newest = _seen(scope, DeliveryRow, *about, jobs.c.events, jobs.c.tries, DeliveryRow.retry_at).join(
        jobs, jobs.c.newest == DeliveryRow.id
    )
    rows = session.execute(newest.order_by(DeliveryRow.id.desc()).limit(limit))
    return [Failure("deliveries", *row) for row in rows]


def _troubled_runs(
    session: Session, scope: Scope, which: ColumnElement[bool], limit: int | None
) -> list[Failure]:
    about = (RunRow.id, RunRow.kind, RunRow.created_at, RunRow.error, *_PLACE)
    chosen = _seen(scope, RunRow, *about, literal(1), RunRow.failures, RunRow.retry_at).where(which)
    return [Failure("runs", *row) for row in session.execute(chosen.order_by(RunRow.id.desc()).limit(limit))]


def failures(session: Session, scope: Scope, limit: int | None = _FAILURES_SHOWN) -> list[Failure]:
    """The jobs that have given up, the newest first."""
    found = _troubled_runs(session, scope, RunRow.state == "failed", limit)
    found += _troubled(session, scope, DeliveryRow.state == "failed", limit)
    return sorted(found, key=lambda failure: failure.at, reverse=True)[:limit]


def being_retried(session: Session, scope: Scope) -> list[Failure]:
    """The jobs whose last try failed or had to wait, and that will be tried again."""
    again = DeliveryRow.state.in_(("waiting", "queued", "delayed")) & DeliveryRow.error.is_not(None)
    runs = _troubled_runs(session, scope, IS_RETRYING, _FAILURES_SHOWN)
    return [*_troubled(session, scope, again, _FAILURES_SHOWN), *runs]


def may_retry(session: Session, scope: Scope, kind: str, job_id: int) -> bool:
    table = RunRow if kind == "runs" else DeliveryRow
    return session.scalar(_seen(scope, table, table.id).where(table.id == job_id)) is not None


def suite_results(session: Session, scope: Scope) -> list[SuiteResult]:
    """The newest first."""
    columns = (RunRow.suite, IssueRow.runtime, RunRow.created_at, RepositoryRow.full_name, IssueRow.number)
    jobs = _seen(scope, RunRow, *columns).where(RunRow.kind == "suite", RunRow.suite.is_not(None))
    return [
        SuiteResult(SuiteRun.model_validate(run), *row[1:])
        for row in session.execute(jobs.order_by(RunRow.id.desc()).limit(_SUITE_JOBS_READ))
        for run in row[0]
    ]
