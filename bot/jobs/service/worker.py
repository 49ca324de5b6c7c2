"""One process's share of the work: it dispatches jobs to DBOS, and does those that DBOS gives it.

A job that has to wait ends, and its rows say when they are due: a step's own retries would hold a slot for hours.
A periodic task is a delayed job, since cron has no period in seconds.
"""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import Self

from bot import clock
from bot.errors import ReprobotError
from bot.jobs.context import Context
from bot.jobs.issue.intake import sort_new_deliveries
from bot.jobs.issue.issue_job import run_issue_job
from bot.jobs.issue.repository_state import screen_repositories
from bot.jobs.learning.regular import learn_where_due
from bot.jobs.runs.release_watch import watch
from bot.jobs.runs.repro_job import RunJob
from bot.jobs.service import recovery
from bot.jobs.service.capacity import slots_for
from bot.jobs.service.catch_up import catch_up
from bot.jobs.service.dispatch import RUN, TRIAGE, dispatch_issues, dispatch_runs
from bot.jobs.service.identity import worker_id
from bot.jobs.service.queues import DEVICES, ISSUES, LEARNING, Job, Task, Workflows, job_key
from bot.jobs.service.spare import Spare
from bot.logs import log
from bot.repro.lab import Lab
from bot.store import future_dates, retention, run_queue, workers
from bot.store.dashboard import listings
from bot.store.database import DatabaseError
from bot.store.tables import WorkerRow

# After a nudge the dispatcher's pauses double from the first to the second.
_SHORTEST_PAUSE_SECONDS, _IDLE_PAUSE_SECONDS = 0.02, 1
_PRUNE_SECONDS = 600
_LEARNING_CHECK_SECONDS = 300
_COMPACT_SECONDS = 86_400
_HANDING_BACK_SECONDS = 5
_RUNS_NICENESS = 10  # runs fill every core, and a label or a page must not wait for them


class Worker:
    def __init__(self, context: Context, queues: Collection[str], fault: str | None = None) -> None:
        self._context, self.queues, self._fault = context, list(queues), fault
        self._slots = {queue: slots_for(context, queue) for queue in queues}
        if ISSUES in queues:
            self._slots[LEARNING] = 1
        self._stopping, self._nudged, self._closed = threading.Event(), threading.Event(), threading.Event()
        self._abandoning = threading.Event()
        self._threads: list[threading.Thread] = []
        self._resources = ExitStack()
        self._started_at = clock.now()
        self._heard_since, self._clock_lead = time.monotonic(), _clock_lead()
        self._pause = _SHORTEST_PAUSE_SECONDS
        limits = context.limits
        # They are for the workers of the issues queue, which have the config and the credentials.
        self._periodic = {
            "prune": (ISSUES, self._prune, _PRUNE_SECONDS),
            "rebuild-listings": (ISSUES, lambda: listings.rebuild(context.database), _PRUNE_SECONDS),
            "screen": (ISSUES, lambda: screen_repositories(context), _PRUNE_SECONDS),
            "compact": (ISSUES, lambda: retention.compact_search(context.database), _COMPACT_SECONDS),
            "catch-up": (ISSUES, self._catch_up, limits.catch_up_seconds),
            "watch": (ISSUES, self._watch, limits.watch_seconds),
            "learn": (LEARNING, self._learn, min(_LEARNING_CHECK_SECONDS, limits.learn_seconds)),
        }

    def __enter__(self) -> Self:
        context, beat_seconds = self._context, self._context.limits.worker_timeout / 6
        self.id = self._resources.enter_context(worker_id(context.settings.home))
        self._lab = self._resources.enter_context(Lab(context.settings.cache, niceness=_RUNS_NICENESS))
        self._spare = Spare(context, self._lab)
        self._beat()
        recovery.resume_runs(context, self.queues)
        self._repeat(self._beat, beat_seconds, self._closed)
        tasks: dict[str, Task] = {TRIAGE: self._triage, RUN: self._run}
        tasks |= dict.fromkeys(self._periodic, self._do_periodic)
        self._workflows = Workflows(context, self.id, self._shared_slots(), tasks)
        self._schedule(at_once=True)
        self._repeat(self._dispatch, 0, self._stopping)
        self._repeat(self._recover, 2 * beat_seconds, self._stopping)
        if "cpu" in self.queues:
            self._repeat(self._spare.keep, 0, self._stopping)
        log.info("worker started", extra={"worker": self.id, "queues": " ".join(self.queues)})
        return self

    def __exit__(self, *_: object) -> None:
        """Takes no new job, lets those at hand finish for a while, and hands the rest back."""
        self._stopping.set()
        self._spare.stop()
        self.nudge()
        for thread in self._threads[1:]:  # the heartbeat goes on
            thread.join(1)
        drain_seconds = self._context.limits.drain_seconds
        abandon = threading.Timer(drain_seconds, self._abandoning.set)
        abandon.start()
        self._workflows.close(drain_seconds + _HANDING_BACK_SECONDS)
        abandon.cancel()
        self._closed.set()
        self._threads[0].join(1)
        self._resources.close()
        _attempt(self._sign_off)
        log.info("worker stopped", extra={"worker": self.id})

    def nudge(self) -> None:
        """Says that there may be work to dispatch, or room for a job."""
        self._nudged.set()

    def _dispatch(self) -> None:
        """Looks often after a nudge, since a job's slot and key are free only a moment after its task ends."""
        nudged = self._nudged.wait(self._pause)
        self._nudged.clear()
        if self._stopping.is_set():
            return
        self._pause = _SHORTEST_PAUSE_SECONDS if nudged else min(self._pause * 2, _IDLE_PAUSE_SECONDS)
        context, found = self._context, 0
        with context.database.reading() as session:
            any_delivery, any_run = workers.work_under_way(session)
        if any_delivery and ISSUES in self.queues:
            found += sort_new_deliveries(context) + dispatch_issues(context, self._workflows)
        for device in DEVICES:
            if any_run and device in self.queues:
                found += dispatch_runs(context, self._workflows, device)
        if found:
            self.nudge()  # there may be more
        if any_delivery or any_run or self._pause < _IDLE_PAUSE_SECONDS:
            self._workflows.wake()

    def _triage(self, job: Job, _workflow_id: str) -> None:
        run_issue_job(self._context, job.subject)
        self.nudge()

    def _run(self, job: Job, workflow_id: str) -> None:
        database = self._context.database
        with database.writing(lock="runs") as session:
            run = run_queue.begin(session, job.subject, job.queue, workflow_id)
        if run is not None:
            RunJob(self._context, self._lab, run, self._abandoning.is_set).carry_out()
            with database.writing(lock="runs") as session:
                run_queue.take_back(session, {run.id: workflow_id})
            if job.queue == "cpu":
                self._spare.want()
        self.nudge()

    def _schedule(self, *, at_once: bool = False) -> None:
        """Gives each periodic task a delayed job, unless it has one."""
        if ISSUES in self.queues:
            periods = {task: seconds for task, (*_, seconds) in self._periodic.items()}
            self._workflows.end_delays_beyond(periods)
            alive = self._workflows.alive(ISSUES) | self._workflows.alive(LEARNING)
            for task, (queue, _, seconds) in self._periodic.items():
                if job_key(task, 0) not in alive:
                    self._workflows.enqueue(Job(queue, task, delay=0 if at_once else seconds))

    def _do_periodic(self, job: Job, _workflow_id: str) -> None:
        _attempt(self._periodic[job.task][1])
        self.nudge()

    def _prune(self) -> None:
        retention.prune(self._context.database, self._context.limits.keep_closed_days)
        self._workflows.prune()

    def _catch_up(self) -> None:
        if self._context.account:
            catch_up(self._context, self._context.account)

    def _learn(self) -> None:
        if self._context.account:
            learn_where_due(self._context, self._context.account, self._stopping.is_set)

    def _watch(self) -> None:
        watch(self._context, self._lab.newest_builds, self._lab.holds_main_of)

    def _recover(self) -> None:
        # After the database was away, or the clock leapt forward, every worker looks dead until its next beat.
        patience = self._context.limits.worker_timeout / 2
        before, self._clock_lead = self._clock_lead, _clock_lead()
        if self._clock_lead - before > patience:
            self._heard_since = time.monotonic()
        if time.monotonic() - self._heard_since > patience:
            recovery.take_over_from_the_dead(self._context, self._workflows)
        recovery.resend_lost_jobs(self._context, self._workflows)
        self._workflows.limit(self._shared_slots())
        self._schedule()

    def _shared_slots(self) -> dict[str, int]:
        """For each of our queues, what the smallest worker that serves it has room for."""
        alive = self._context.live_workers()
        return {
            queue: min((worker.slots.get(queue, ours) for worker in alive), default=ours)
            for queue, ours in self._slots.items()
        }

    def _beat(self) -> None:
        row = WorkerRow(
            id=self.id,
            queues=self.queues,
            slots=self._slots,
            fault=self._fault,
            started_at=self._started_at,
            seen_at=clock.now(),
        )
        try:
            with self._context.database.writing() as session:
                if future_dates.found(session):
                    log.warning("the clock was set back, or another machine's is ahead")
                    future_dates.pull_back(session)
                session.merge(row)
        except DatabaseError:
            self._heard_since = time.monotonic()
            raise

    def _sign_off(self) -> None:
        with self._context.database.writing() as session:
            workers.sign_off(session, self.id, self._context.limits.worker_timeout)

    def _repeat(self, task: Callable[[], None], every: float, until: threading.Event) -> None:
        def loop() -> None:
            while not until.wait(every if _attempt(task) else max(every, 1)):
                pass

        self._threads.append(threading.Thread(target=loop, name=task.__name__, daemon=True))
        self._threads[-1].start()


def _clock_lead() -> float:
    """It changes only when the clock is set, or the machine has slept."""
    return clock.now().timestamp() - time.monotonic()


def _attempt(task: Callable[[], None]) -> bool:
    """Returns whether the task succeeded, and logs why if not."""
    try:
        task()
    except (DatabaseError, ReprobotError) as error:
        log.warning("task failed", extra={"task": task.__name__, "cause": str(getattr(error, "orig", error))})
    except Exception:
        log.exception("task failed", extra={"task": task.__name__})
    else:
        return True
    return False
