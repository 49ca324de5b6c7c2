"""Deliveries and runs, as far as someone may see the issues that they are for."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from bot.findings import SuiteRun
from bot.store.dashboard.scope import Scope
from bot.store.runs import UNFINISHED
from bot.store.tables import DeliveryRow, IssueRow, RepositoryRow, RunRow

_FAILURES_SHOWN = 50
_SUITE_JOBS_READ = 100


@dataclass(frozen=True)
class Failure:
    kind: str  # "runs" or "deliveries"
    id: int
    what: str
    at: datetime
    error: str | None
    repository: str | None  # None: a delivery that could not be read
    number: int | None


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
    runs = _seen(scope, RunRow, RunRow.device, RunRow.state, func.count()).group_by(
        RunRow.device, RunRow.state
    )
    counts: Counter[tuple[str, str]] = Counter()
    for row in session.execute(runs.where(RunRow.state.in_((*UNFINISHED, "failed")))):
        counts[row[0], row[1]] = row[2]
    states = dict.fromkeys(("new", "waiting", "queued", "delayed"), "queued") | {"failed": "failed"}
    deliveries = _seen(scope, DeliveryRow, DeliveryRow.state, func.count()).group_by(DeliveryRow.state)
    for row in session.execute(deliveries.where(DeliveryRow.state.in_(states))):
        counts["issues", states[row[0]]] += row[1]
    return counts


def failures(session: Session, scope: Scope) -> list[Failure]:
    found: list[Failure] = []
    for table, what, at in (
        (RunRow, RunRow.kind, RunRow.created_at),
        (DeliveryRow, DeliveryRow.event, DeliveryRow.received_at),
    ):
        failed = _seen(
            scope, table, table.id, what, at, table.error, RepositoryRow.full_name, IssueRow.number
        )
        newest = failed.where(table.state == "failed").order_by(table.id.desc()).limit(_FAILURES_SHOWN)
        found += (Failure(table.__tablename__, *row) for row in session.execute(newest))
    return sorted(found, key=lambda failure: failure.at, reverse=True)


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
