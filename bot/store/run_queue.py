"""A run's way to a worker. A queued run has no `workflow_id` until DBOS has a job for it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import case, func, select, update
from sqlalchemy.orm import Session

from bot import clock
from bot.store.runs import UNDER_WAY, start
from bot.store.tables import IssueRow, RepositoryRow, RunRow

_TURN_COUNTS_SECONDS = 3600
_STILL_NEW_SECONDS = 7 * 86_400
_AFTER_PEOPLE = 1_000_000
_UNDER_WAY = RunRow.state.in_(UNDER_WAY)
_UNSENT = RunRow.state == "queued", RunRow.workflow_id.is_(None)


class UnsentRun(NamedTuple):
    id: int
    repository_id: int
    priority: int


def unsent(session: Session, device: str, limit: int) -> list[UnsentRun]:
    """The oldest, people's first. Someone's nth run in a repository has priority n, so people take turns.

    Their runs of the last hour count too, or editing a script again and again would always win the turn.
    """
    whose = RunRow.repository_id, RunRow.asker
    is_due = RunRow.retry_at.is_(None) | (RunRow.retry_at <= clock.now())
    found = session.execute(
        select(RunRow.id, *whose, RunRow.published)
        .where(*_UNSENT, is_due, RunRow.device == device)
        .order_by(RunRow.published.desc(), RunRow.id)
        .limit(limit)
    ).all()
    if not found:
        return []
    earlier = (_UNDER_WAY & RunRow.workflow_id.is_not(None)) | (
        RunRow.started_at > clock.ago(_TURN_COUNTS_SECONDS)
    )
    counts = select(*whose, func.count()).where(earlier, RunRow.device == device).group_by(*whose)
    turns = Counter(
        {(repository_id, asker): count for repository_id, asker, count in session.execute(counts)}
    )
    runs = []
    for run_id, repository_id, asker, published in found:
        turns[repository_id, asker] += 1
        priority = turns[repository_id, asker] + (0 if published else _AFTER_PEOPLE)
        runs.append(UnsentRun(run_id, repository_id, priority))
    return runs


def mark_sent(session: Session, workflow_ids: Mapping[int, str]) -> None:
    for run_id, workflow_id in workflow_ids.items():
        session.execute(update(RunRow).where(RunRow.id == run_id, *_UNSENT).values(workflow_id=workflow_id))


def sent(session: Session) -> dict[int, str]:
    """The workflow of each unfinished run that has one. A run that a command does itself has none."""
    rows = session.execute(select(RunRow.id, RunRow.workflow_id).where(_UNDER_WAY))
    return {run_id: workflow_id for run_id, workflow_id in rows if workflow_id}


def take_back(session: Session, workflow_ids: Mapping[int, str]) -> None:
    """Queues again the runs that their workflow has left unfinished. That start does not count against them."""
    for run_id, workflow_id in workflow_ids.items():
        left = update(RunRow).filter_by(id=run_id, workflow_id=workflow_id).where(_UNDER_WAY)
        starts = RunRow.starts - case((RunRow.state == "running", 1), else_=0)
        session.execute(left.values(state="queued", workflow_id=None, progress=None, starts=starts))


def end_pauses(session: Session, devices: Collection[str]) -> None:
    """Has the runs that wait out an outage tried again now."""
    session.execute(update(RunRow).where(*_UNSENT, RunRow.device.in_(devices)).values(retry_at=None))


def begin(session: Session, run_id: int, device: str, workflow_id: str) -> RunRow | None:
    """Starts the run, if it is queued or this workflow was doing it when its worker died."""
    run = session.get(RunRow, run_id, with_for_update=True)
    if run is None or run.device != device:  # after a restore, an old job's id may mean another run
        return None
    if run.state != "queued" and (run.state, run.workflow_id) != ("running", workflow_id):
        return None
    start(run, workflow_id)
    return run


def issues_waiting_for(session: Session, device: str) -> Sequence[IssueRow]:
    waiting = select(RunRow.issue_id).filter_by(device=device, published=True).where(_UNDER_WAY)
    return session.scalars(select(IssueRow).where(IssueRow.id.in_(waiting))).all()


def issues_never_run(session: Session) -> Sequence[IssueRow]:
    """The last week's issues whose Plan asks for a run that was not queued, as when no sandbox would start."""
    key = IssueRow.plan["runs", 0, "key"].as_string()
    was_queued = select(RunRow.id).where(RunRow.issue_id == IssueRow.id, RunRow.key == key).exists()
    followed = select(RepositoryRow.id).where(RepositoryRow.caught_up_at.is_not(None))
    ours = select(IssueRow).filter_by(adopted=True, open=True).where(IssueRow.repository_id.in_(followed))
    new = ours.where(IssueRow.created_at > clock.ago(_STILL_NEW_SECONDS))
    return session.scalars(new.where(key.is_not(None), ~was_queued)).all()
