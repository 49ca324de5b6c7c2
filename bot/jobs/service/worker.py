"""One process's share of the work: it feeds its queues, serves them, and does the periodic chores."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from sqlalchemy import delete, select
from sqlalchemy.exc import DBAPIError

from bot import clock
from bot.errors import ReprobotError
from bot.jobs.context import Context
from bot.jobs.issue.intake import sort_new_deliveries
from bot.jobs.issue.issue_job import run_issue_job
from bot.jobs.issue.repository_state import likely_runtime
from bot.jobs.runs.release_watch import watch
from bot.jobs.runs.repro_job import RunJob, claim
from bot.jobs.service import recovery
from bot.jobs.service.catch_up import catch_up
from bot.jobs.service.identity import worker_id
from bot.jobs.service.queues import DEVICES, ISSUES, Workflows
from bot.logs import log
from bot.repro.lab import Lab
from bot.store import inbox, retention, workers
from bot.store.tables import RunRow, WorkerRow

_POLL_SECONDS = 0.25  # for what other processes bring; our own webhook nudges
_REPOSITORY_SHARE = 16
_PRUNE_SECONDS = 600
_SPARE_SECONDS = 5


class Worker:
    def __init__(self, context: Context, queues: Collection[str], fault: str | None = None) -> None:
        self._context, self.queues, self._fault = context, list(queues), fault
        self._devices = [queue for queue in queues if queue in DEVICES]
        self._stopping, self._nudged, self._closed = threading.Event(), threading.Event(), threading.Event()
        self._abandoning = threading.Event()
        self._busy: Counter[str] = Counter()
        self._busy_changed = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._resources = ExitStack()
        self._started_at = clock.now()
        self._heard_since = time.monotonic()

    def __enter__(self) -> Self:
        context, limits = self._context, self._context.limits
        self.id = self._resources.enter_context(worker_id(context.settings.home))
        self._lab = self._resources.enter_context(Lab(context.settings.cache))
        self._beat()
        self._repeat(self._beat, limits.worker_timeout / 6, self._closed)
        self._workflows = Workflows(context, self.id, self.queues, self._look_at_issue, self._take_a_run)
        self._resources.callback(self._workflows.close)
        self._repeat(self._feed_queues, 0)
        self._repeat(self._recover, limits.worker_timeout / 6)
        self._chore("prune", self._prune, _PRUNE_SECONDS)
        if ISSUES in self.queues and (account := context.account):
            self._chore("catch-up", lambda: catch_up(context, account), limits.catch_up_seconds)
        if "cpu" in self.queues:
            self._chore("watch", lambda: watch(context, self._lab.newest_builds), limits.watch_seconds)
            self._repeat(self._keep_spare, _SPARE_SECONDS)
        log.info("worker started", extra={"worker": self.id, "queues": " ".join(self.queues)})
        return self

    def __exit__(self, *_: object) -> None:
        """Takes no new job, lets those at hand finish for a while, and hands the rest back."""
        self._stopping.set()
        self._nudged.set()
        with self._busy_changed:
            if not self._busy_changed.wait_for(
                lambda: not self._busy.total(), self._context.limits.drain_seconds
            ):
                self._abandoning.set()
                self._busy_changed.wait_for(lambda: not self._busy.total(), 5)
        self._closed.set()
        deadline = time.monotonic() + 1
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._resources.close()
        self._attempt(self._sign_off)
        log.info("worker stopped", extra={"worker": self.id})

    def nudge(self) -> None:
        self._nudged.set()

    def _feed_queues(self) -> None:
        self._nudged.wait(_POLL_SECONDS)
        self._nudged.clear()
        if self._stopping.is_set():
            return
        if ISSUES in self.queues:
            self._feed_issue_queue()
        for device in self._devices:
            if self._busy[device] < self._context.limits.runs_at_once:
                with self._context.database.reading() as session:
                    waiting = session.scalar(
                        select(RunRow.id).filter_by(state="queued", device=device).limit(1)
                    )
                if waiting:
                    self._workflows.offer_run(device)

    def _feed_issue_queue(self) -> None:
        database = self._context.database
        if sort_new_deliveries(self._context):
            self.nudge()  # there may be more
        with database.reading() as session:
            turns = inbox.next_turns(session, _REPOSITORY_SHARE)
        # A crash between these two repeats the first, which DBOS ignores for an id that it has.
        for turn in turns:
            self._workflows.enqueue_turn(turn)
        if turns:
            with database.writing() as session:
                for turn in turns:
                    inbox.mark_queued(session, turn)
            self._workflows.wake_issue_queue()

    def _look_at_issue(self, issue_id: int) -> None:
        with self._working_on(ISSUES):
            run_issue_job(self._context, issue_id)
        self._workflows.wake_issue_queue()

    def _take_a_run(self, device: str, workflow_id: str) -> None:
        with self._working_on(device):
            if not self._stopping.is_set() and (run := claim(self._context, device, workflow_id)):
                RunJob(self._context, self._lab, run, self._abandoning.is_set).carry_out()

    @contextmanager
    def _working_on(self, queue: str) -> Iterator[None]:
        with self._busy_changed:
            self._busy[queue] += 1
        try:
            yield
        finally:
            with self._busy_changed:
                self._busy[queue] -= 1
                self._busy_changed.notify_all()
            self.nudge()

    def _beat(self) -> None:
        row = WorkerRow(
            id=self.id,
            queues=self.queues,
            fault=self._fault,
            started_at=self._started_at,
            seen_at=clock.now(),
        )
        try:
            with self._context.database.writing() as session:
                session.merge(row)
        except DBAPIError:
            self._heard_since = time.monotonic()
            raise

    def _sign_off(self) -> None:
        with self._context.database.writing() as session:
            session.execute(delete(WorkerRow).filter_by(id=self.id))

    def _recover(self) -> None:
        # After the database was away, every worker looks dead until its next beat.
        if time.monotonic() - self._heard_since > self._context.limits.worker_timeout / 2:
            recovery.take_over_from_the_dead(self._context, self._workflows)
        recovery.requeue_orphans(self._context, self._workflows)

    def _prune(self) -> None:
        retention.prune(self._context.database, self._context.limits.keep_closed_days)
        self._workflows.prune()

    def _keep_spare(self) -> None:
        if not self._busy["cpu"] and (runtime := likely_runtime(self._context)):
            self._lab.keep_spare(self._context.profile(runtime))

    def _chore(self, name: str, task: Callable[[], None], every: float) -> None:
        """Done once in each period, by whichever process asks first."""

        def if_due() -> None:
            with self._context.database.writing() as session:
                due = workers.take_chore(session, name, every)
            if due:
                task()

        self._repeat(if_due, min(every / 4, 60))

    def _repeat(self, task: Callable[[], None], every: float, until: threading.Event | None = None) -> None:
        def loop() -> None:
            while not (until or self._stopping).wait(every if self._attempt(task) else max(every, 1)):
                pass

        self._threads.append(threading.Thread(target=loop, name=task.__name__, daemon=True))
        self._threads[-1].start()

    def _attempt(self, task: Callable[[], None]) -> bool:
        try:
            task()
        except (DBAPIError, ReprobotError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            log.warning("task failed", extra={"task": task.__name__, "cause": str(cause)})
        except Exception:
            log.exception("task failed", extra={"task": task.__name__})
        else:
            return True
        return False
