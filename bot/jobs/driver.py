"""The loop that settles an issue: triage it, do a run that is queued, and triage it again.

Its two steps are `converge` and `RunJob`. In the service, each step ends by putting the next on a queue. A
command has no queue to come back through, so here they are called in turn.
"""

import time
from dataclasses import dataclass
from functools import partial

from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.errors import Cancelled
from bot.github.faults import GitHubFault
from bot.jobs.context import Context
from bot.jobs.issue.apply import NotYet
from bot.jobs.issue.converge import Triaged, converge
from bot.jobs.retry import retrying
from bot.jobs.runs.repro_job import RunJob
from bot.logs import log
from bot.repro.lab import Lab
from bot.store import runs
from bot.store.tables import IssueRow, RunRow

_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Driver:
    context: Context
    say: Progress
    on_progress: Progress = ignore
    stopping: IsCancelled = never

    def triage(self, issue_id: int) -> Triaged | None:
        """Waits out GitHub's limits. Returns None for an issue that is no longer there."""
        return retrying(self.context, lambda: converge(self.context, issue_id), self.say)

    def set_adopted(self, issue_id: int, adopted: bool) -> None:
        """Until an issue is adopted, only commands are answered on it."""
        with self.context.database.writing() as session:
            if issue := session.get(IssueRow, issue_id):
                issue.adopted = adopted

    def settle(self, issue_id: int, lab: Lab) -> None:
        """Sees the issue's CPU runs to their end, those that a verdict leads to included. Raises `Cancelled`."""
        while waiting := self.unfinished_runs(issue_id):
            self._see_through(waiting[0], lab)
            self.triage(issue_id)

    def unfinished_runs(self, issue_id: int) -> list[RunRow]:
        with self.context.database.reading() as session:
            every = runs.of_issue(session, issue_id)
        return [run for run in every if run.device == "cpu" and run.state in runs.UNDER_WAY]

    def _see_through(self, run: RunRow, lab: Lab) -> None:
        """Leaves the run to the workers while there are any, and otherwise does it here."""
        while not self.stopping():
            with self.context.database.writing(lock="runs") as session:
                stored = session.get(RunRow, run.id)
                if stored is None or stored.state not in runs.UNDER_WAY:
                    return
                if not (is_left := count_workers(self.context)):
                    runs.start(stored, None)
            if is_left:
                self.on_progress(stored.progress or "Waiting for a worker")
                time.sleep(_POLL_SECONDS)
            else:
                tell = partial(self._triage_meanwhile, run.issue_id)
                RunJob(self.context, lab, stored, self.stopping, self.on_progress, tell).carry_out()
        raise Cancelled

    def _triage_meanwhile(self, issue_id: int) -> None:
        """A fault of GitHub's must not end the run. The triage after it will meet a lasting one again."""
        try:
            converge(self.context, issue_id)
        except (GitHubFault, NotYet):
            log.info("the first verdict was not told", exc_info=True)


def count_workers(context: Context, queue: str = "cpu") -> int:
    return sum(queue in worker.queues for worker in context.live_workers())
