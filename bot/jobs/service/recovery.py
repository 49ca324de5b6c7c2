"""What DBOS does not notice by itself: a dead worker, and a job that it has lost."""

from collections.abc import Collection

from bot.jobs.context import Context
from bot.jobs.service.dispatch import RUN, TRIAGE
from bot.jobs.service.queues import DEVICES, Workflows, job_key
from bot.logs import log
from bot.store import inbox, run_queue, workers

_LOSSES_ALLOWED = 16


def resume_runs(context: Context, queues: Collection[str]) -> None:
    """Has the runs that an outage held up tried at once. A worker that starts may well have been mended."""
    with context.database.writing(lock="runs") as session:
        run_queue.end_pauses(session, queues)
        for issue in run_queue.issues_never_run(session) if "cpu" in queues else ():
            inbox.wake(session, issue, "worker")


def take_over_from_the_dead(context: Context, workflows: Workflows) -> None:
    at_work = workflows.workers_with_jobs()  # first: a worker is registered before it takes a job
    timeout = context.limits.worker_timeout
    with context.database.writing() as session:
        alive = workers.alive(session, timeout)
        # Twice as long, so that a restart is no reason to tell every reporter that their run must wait.
        left = workers.forget_silent(session, 2 * timeout)
        for device in left.intersection(DEVICES).difference(*(worker.queues for worker in alive)):
            for issue in run_queue.issues_waiting_for(session, device):
                inbox.wake(session, issue, "no-worker")
    if dead := at_work - {worker.id for worker in alive}:
        log.warning("taking over jobs", extra={"workers": sorted(dead), "jobs": workflows.take_over(dead)})


def resend_lost_jobs(context: Context, workflows: Workflows) -> None:
    """Has rows dispatched again whose job is gone, as after a full disk, a restore or an upgrade."""
    if stranded := workflows.cancel_stranded():
        log.warning("restarting jobs whose end was not recorded", extra={"jobs": stranded})
    with context.database.reading() as session:  # first: a row is marked after its job exists
        deliveries, runs = inbox.sent(session), run_queue.sent(session)
    if not (deliveries or runs):
        return
    alive = workflows.alive()
    lost_deliveries = [one for one, issue_id in deliveries.items() if job_key(TRIAGE, issue_id) not in alive]
    lost_runs = {run_id: sent_as for run_id, sent_as in runs.items() if job_key(RUN, run_id) not in alive}
    if lost_deliveries or lost_runs:
        with context.database.writing(lock="runs") as session:
            inbox.take_back(session, lost_deliveries, _LOSSES_ALLOWED)
            run_queue.take_back(session, lost_runs)
