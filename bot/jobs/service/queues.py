"""DBOS and its queues: it holds each job until its turn or its time, and gives it to one worker.

A job is one step that is safe to repeat, and its input and results are in our own tables. So DBOS's records
can be lost, or left behind by an upgrade, without harm.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions
from dbos import error as dbos_errors

from bot import clock
from bot.jobs.context import Context
from bot.store.database import prepare_sqlite_file

ISSUES = "issues"
LEARNING = "learning"  # served, one job at a time, by whoever serves the issues queue
DEVICES = ("cpu", "gpu")
QUEUES = (ISSUES, *DEVICES)
ISSUE_JOBS_AT_ONCE = 4

_VERSION = "2"  # DBOS runs only its own version's workflows, so this changes only with their arguments
_EARLIER_VERSIONS = ["1"]
_ALIVE = ["DELAYED", "ENQUEUED", "PENDING"]
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_KEEP_ENDED_SECONDS = 600
_RECOVERIES_ALLOWED = 5
_POLL_SECONDS = 15  # for periodic tasks: while an issue or a run has a job, `wake` is called


class Job(NamedTuple):
    queue: str
    task: str
    subject: int = 0  # the id of its issue or run
    repository_id: int = 0  # a free worker picks a repository at random,
    priority: int = 1  # and takes its job with the lowest number
    delay: float = 0


def job_key(task: str, subject: int) -> str:
    """DBOS lets only one job with this key be alive at a time."""
    return f"{task}-{subject}"


Task = Callable[[Job, str], None]  # it is given the job and its workflow's id


class Workflows:
    """This process's use of DBOS, which allows one instance in a process."""

    def __init__(
        self, context: Context, worker_id: str, slots: Mapping[str, int], tasks: Mapping[str, Task]
    ) -> None:
        self._worker_id = worker_id
        self._slots: dict[str, int] = {}
        self._running: set[str] = set()
        self._suspects: set[str] = set()

        @DBOS.workflow(name="job", max_recovery_attempts=_RECOVERIES_ALLOWED)
        def workflow(*fields: Any) -> None:
            job, workflow_id = Job(*fields), cast(str, DBOS.workflow_id)
            self._running.add(workflow_id)
            try:
                if task := tasks.get(job.task):  # an earlier release had others
                    DBOS.run_step({"name": "task"}, task, job, workflow_id)
            finally:
                self._running.discard(workflow_id)

        DBOS(config=_config(context, worker_id))
        DBOS.listen_queues(list(slots))
        DBOS.launch()
        self.limit(slots)

    def limit(self, slots: Mapping[str, int]) -> None:
        """Sets how many jobs of each queue a worker does at once. DBOS keeps one number for all workers."""
        for queue, count in slots.items() - self._slots.items():
            DBOS.register_queue(
                queue,
                worker_concurrency=count,
                partition_worker_concurrency=count,
                polling_interval_sec=_POLL_SECONDS,
                on_conflict="always_update",
            )
            self._slots[queue] = count

    def enqueue(self, job: Job) -> str | None:
        """Returns the new workflow's id, or None if a job with the same key is alive."""
        options: EnqueueOptions = {
            "workflow_name": "job",
            "app_version": _VERSION,
            "queue_name": job.queue,
            "deduplication_id": job_key(job.task, job.subject),
            "queue_partition_key": str(job.repository_id),
            "priority": job.priority,
        }
        if job.delay:
            options["delay_seconds"] = job.delay
        with suppress(dbos_errors.DBOSQueueDeduplicatedError):
            return DBOS.enqueue_workflow_with_options(options, *job).workflow_id
        return None

    def wake(self) -> None:
        for queue in self._slots:
            DBOS.wake_queue(queue)

    def alive(self, queue: str | None = None) -> set[str]:
        """The keys of the jobs that are delayed, waiting or running."""
        found = _list(status=_ALIVE, app_version=_VERSION, queue_name=queue)
        return {workflow.deduplication_id for workflow in found}

    def end_delays_beyond(self, longest: Mapping[str, float]) -> None:
        """Starts the jobs that are due later than their task ever waits, as after the clock was set back."""
        for workflow in _list(status="DELAYED", app_version=_VERSION):
            seconds = longest.get(workflow.deduplication_id.rpartition("-")[0])
            if seconds and workflow.delay_until_epoch_ms > clock.after(seconds + 60).timestamp() * 1000:
                DBOS.set_workflow_delay(workflow.workflow_id, delay_seconds=0)

    def workers_with_jobs(self) -> set[str]:
        return {workflow.executor_id for workflow in _list(status="PENDING", app_version=_VERSION)}

    def take_over(self, worker_ids: Collection[str]) -> int:
        return len(DBOS.recover_workflows(list(worker_ids)))

    def cancel_stranded(self) -> int:
        """Cancels the workflows that DBOS believes this worker to be running, though their thread has ended.

        That happens when it cannot record an end, as on a full disk. One that is just starting or ending
        looks the same, so it must be seen twice.
        """
        pending = _list(status="PENDING", executor_id=self._worker_id)
        suspects = {workflow.workflow_id for workflow in pending} - self._running.copy()
        stranded, self._suspects = suspects & self._suspects, suspects
        if stranded:
            DBOS.cancel_workflows(list(stranded))
        return len(stranded)

    def prune(self) -> None:
        long_ended = {"status": _ENDED, "end_time": clock.ago(_KEEP_ENDED_SECONDS).isoformat()}
        for which in (long_ended, {"app_version": _EARLIER_VERSIONS}):
            while found := _list(limit=500, **which):
                DBOS.delete_workflows([workflow.workflow_id for workflow in found])

    def close(self, seconds: int) -> None:
        """Takes no further job, and waits that long for those at hand."""
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=seconds)


def _list(**filters: Any) -> list[Any]:
    return DBOS.list_workflows(load_input=False, load_output=False, **filters)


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
        "application_version": _VERSION,
        "executor_id": worker_id,
        "serializer": DBOSPortableJSONSerializer(),
        "sys_db_pool_size": 10,
        "db_engine_kwargs": {"pool_pre_ping": not context.database.is_sqlite},
        "log_level": "WARNING",
    }
