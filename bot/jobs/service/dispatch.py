"""Enqueues a job for each issue that has waiting deliveries, and for each queued run.

A row is marked only after its job exists. After a crash between the two, DBOS refuses the second job.
The webhook does not enqueue: that costs several requests' time, and on SQLite cannot join our transaction.
"""

from bot.jobs.context import Context
from bot.jobs.service.queues import ISSUES, Job, Workflows
from bot.store import inbox, run_queue

TRIAGE, RUN = "triage", "run"

_BATCH = 200


def dispatch_issues(context: Context, workflows: Workflows) -> int:
    """Returns how many jobs were enqueued."""
    with context.database.reading() as session:
        waiting = inbox.waiting_issues(session, _BATCH)
    sent = [
        issue
        for issue in waiting
        if workflows.enqueue(Job(ISSUES, TRIAGE, issue.id, issue.repository_id, issue.priority))
    ]
    if sent:
        with context.database.writing() as session:
            inbox.mark_queued(session, [issue.delivery_id for issue in sent])
    return len(sent)


def dispatch_runs(context: Context, workflows: Workflows, device: str) -> int:
    """Returns how many jobs were enqueued."""
    with context.database.reading() as session:
        waiting = run_queue.unsent(session, device, _BATCH)
    sent = {
        run.id: workflow_id
        for run in waiting
        if (workflow_id := workflows.enqueue(Job(device, RUN, run.id, run.repository_id, run.priority)))
    }
    if sent:
        with context.database.writing(lock="runs") as session:
            run_queue.mark_sent(session, sent)
    return len(sent)
