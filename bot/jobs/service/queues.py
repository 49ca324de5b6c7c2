"""The DBOS workflows and their queues.

Each workflow is a single step that is safe to repeat, and all that matters is in our own tables. So any
release can finish another's jobs, and DBOS's records can be lost without harm.
"""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import cast

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from bot import clock
from bot.jobs.context import Context
from bot.store.database import prepare_sqlite_file
from bot.store.inbox import Turn

ISSUES = "issues"
DEVICES = ("cpu", "gpu")
QUEUES = (ISSUES, *DEVICES)
ISSUE_JOBS_AT_ONCE = 4

_APPLICATION_VERSION = "1"  # DBOS resumes only its own version's workflows, so this never changes
_ALIVE = ["ENQUEUED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_KEEP_ENDED_SECONDS = 600
_RECOVERIES_ALLOWED = 5


class Workflows:
    """DBOS is one to a process, and so is this."""

    def __init__(
        self,
        context: Context,
        worker_id: str,
        queues: Collection[str],
        look_at_issue: Callable[[int], None],
        take_a_run: Callable[[str, str], None],
    ) -> None:
        @DBOS.workflow(name="issue", max_recovery_attempts=_RECOVERIES_ALLOWED)
        def issue_workflow(issue_id: int) -> None:
            DBOS.run_step({"name": "look"}, look_at_issue, issue_id)

        @DBOS.workflow(name="run", max_recovery_attempts=_RECOVERIES_ALLOWED)
        def run_workflow(device: str) -> None:
            DBOS.run_step({"name": "take"}, take_a_run, device, cast(str, DBOS.workflow_id))

        self._issue_workflow, self._run_workflow = issue_workflow, run_workflow
        DBOS(config=_config(context, worker_id))
        DBOS.listen_queues(list(queues))
        DBOS.launch()
        DBOS.register_queue(
            ISSUES, worker_concurrency=ISSUE_JOBS_AT_ONCE, partition_concurrency=1, polling_interval_sec=0.2
        )
        for device in set(DEVICES) & set(queues):
            DBOS.register_queue(
                device, worker_concurrency=context.limits.runs_at_once, polling_interval_sec=0.5
            )

    def enqueue_turn(self, turn: Turn) -> None:
        with SetWorkflowID(workflow_id_of(turn)), SetEnqueueOptions(queue_partition_key=str(turn.issue_id)):
            DBOS.enqueue_workflow(ISSUES, self._issue_workflow, turn.issue_id)

    def offer_run(self, device: str) -> None:
        """The workflow chooses its run when it starts, since only then is it known whose turn it is."""
        if not DBOS.list_workflows(queue_name=device, status="ENQUEUED", limit=1, load_input=False):
            DBOS.enqueue_workflow(device, self._run_workflow, device)
        DBOS.wake_queue(device)

    def wake_issue_queue(self) -> None:
        DBOS.wake_queue(ISSUES)

    def alive(self, workflow_ids: Sequence[str]) -> set[str]:
        if not workflow_ids:
            return set()
        found = DBOS.list_workflows(workflow_ids=list(workflow_ids), status=_ALIVE, load_input=False)
        return {workflow.workflow_id for workflow in found}

    def executors_at_work(self) -> set[str]:
        pending = DBOS.list_workflows(status="PENDING", load_input=False)
        return {workflow.executor_id for workflow in pending if workflow.executor_id}

    def take_over(self, worker_ids: Collection[str]) -> int:
        return len(DBOS.recover_workflows(list(worker_ids)))

    def prune(self) -> None:
        before = clock.ago(_KEEP_ENDED_SECONDS).isoformat()
        while ended := DBOS.list_workflows(
            status=_ENDED, end_time=before, limit=500, load_input=False, load_output=False
        ):
            DBOS.delete_workflows([workflow.workflow_id for workflow in ended])

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)


def workflow_id_of(turn: Turn) -> str:
    """DBOS breaks ties in time by this id, so it must sort as the inbox does."""
    return f"issue-{turn.delivery_id:020d}-{turn.round}"


def _config(context: Context, worker_id: str) -> DBOSConfig:
    url = context.database.url
    if context.database.is_sqlite:
        # In a file of their own, DBOS's many small commits never make the webhook wait.
        path = Path(str(url.database)).with_suffix(".jobs.sqlite")
        prepare_sqlite_file(path)
        url = url.set(database=str(path))
    return {
        "name": "reprobot",
        "system_database_url": url.render_as_string(hide_password=False),
        "application_version": _APPLICATION_VERSION,
        "executor_id": worker_id,
        "serializer": DBOSPortableJSONSerializer(),
        "sys_db_pool_size": 10,
        "log_level": "WARNING",
    }
