"""Finds work whose worker or workflow is gone, and puts it back in line."""

from sqlalchemy import delete, update

from bot import clock
from bot.jobs.context import Context
from bot.jobs.service.queues import Workflows, workflow_id_of
from bot.logs import log
from bot.store import inbox, runs, workers
from bot.store.tables import RunRow, WorkerRow

_LOSSES_ALLOWED = 16


def take_over_from_the_dead(context: Context, workflows: Workflows) -> None:
    at_work = workflows.executors_at_work()  # first: a worker is registered before it takes a job
    timeout = context.limits.worker_timeout
    with context.database.reading() as session:
        dead = at_work - {worker.id for worker in workers.alive(session, timeout)}
    if dead:
        log.warning("taking over jobs", extra={"workers": sorted(dead), "jobs": workflows.take_over(dead)})
    with context.database.writing() as session:
        session.execute(delete(WorkerRow).where(WorkerRow.seen_at < clock.ago(max(timeout, 3600))))


def requeue_orphans(context: Context, workflows: Workflows) -> None:
    """A workflow can end without a word, when the database went away under it or was restored."""
    with context.database.reading() as session:
        turns = {workflow_id_of(turn): turn for turn in inbox.queued_turns(session)}
        running = {
            run.workflow_id: run.id
            for run in runs.in_state(session, "running")
            if run.workflow_id  # a command that runs it by itself gives none
        }
    alive = workflows.alive([*turns, *running])
    if alive >= {*turns, *running}:
        return
    with context.database.writing(lock="runs") as session:
        still_queued = set(inbox.queued_turns(session))
        lost = [
            turn.delivery_id for name, turn in turns.items() if name not in alive and turn in still_queued
        ]
        inbox.put_back(session, lost, clock.now(), "Its job was interrupted.", _LOSSES_ALLOWED)
        for name in running.keys() - alive:
            orphan = update(RunRow).filter_by(id=running[name], workflow_id=name, state="running")
            session.execute(orphan.values(state="queued", progress=None))
