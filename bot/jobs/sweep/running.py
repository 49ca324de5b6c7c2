"""Runs a backlog's scripts, several at once, through the same driver as `handle`.

A run is queued only when its turn comes, and is published only once it has ended. So a sweep that is killed
leaves nothing that a comment would wait for.
"""

import random
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from packaging.version import InvalidVersion, Version

from bot.claims.account import is_judged_otherwise
from bot.config.schema import Config
from bot.errors import Cancelled, ReprobotError
from bot.findings import Verdict
from bot.jobs.context import Context
from bot.jobs.driver import Driver, count_workers
from bot.jobs.runs.work import Work
from bot.jobs.sweep.backlog import Backlog, Entry
from bot.jobs.sweep.triaging import leave_quota_to_a_service, triage_entry
from bot.jobs.sweep.turns import Turns
from bot.jobs.sweep.watcher import Watcher, going_on_after_faults
from bot.reports.model import Report
from bot.repro.lab import Lab, SandboxUnavailable
from bot.repro.planning import plan_builds
from bot.store import issues, runs
from bot.store.run_records import record_of, request_of
from bot.store.tables import IssueRow, RunRow
from bot.triage.facts import RunRequest
from bot.triage.plan import Plan
from bot.triage.results import script_key
from bot.trials.pool import SessionSpec, default_jobs

Done = Callable[[Entry, Verdict], None]
_MOST_JOBS_A_CORE = 4


@dataclass(frozen=True)
class RunChoices:
    versions: tuple[str, ...] = ()
    python: Path | None = None
    wheel: Path | None = None
    timeout: int | None = None  # the config's, unless given
    jobs: int | None = None  # reports at once; what the machine allows, unless given

    @property
    def own_build(self) -> bool:
        """What it shows is true of no release, so it is neither stored nor posted."""
        return bool(self.python or self.wheel)


@dataclass(frozen=True)
class _Task:
    entry: Entry
    request: RunRequest
    work: Work

    @property
    def reported(self) -> Version:
        try:
            return Version(self.work.report.environment.version or "0")
        except InvalidVersion:
            return Version("0")


class Runner:
    def __init__(
        self, context: Context, backlog: Backlog, config: Config, choices: RunChoices, watcher: Watcher
    ) -> None:
        self._context, self._backlog, self._config = context, backlog, config
        self._choices, self._watcher = choices, watcher
        self._profile = context.profile(config)
        self._stop = threading.Event()

    def run(self, scripts: Mapping[Entry, tuple[Plan, Report]], on_done: Done, *, again: bool) -> None:
        """`on_done` gets each verdict on the builds that were asked for."""
        tasks = list(self._tasks(scripts))
        known = {} if again or self._choices.own_build else {task.entry: self._stored(task) for task in tasks}
        if verdicts := {entry: verdict for entry, verdict in known.items() if verdict}:
            self._watcher.say(f"{len(verdicts):,} were run by an earlier sweep. --again runs them anew.")
        for entry, verdict in verdicts.items():
            on_done(entry, verdict)
        if tasks := [task for task in tasks if task.entry not in verdicts]:
            with Lab(self._context.settings.cache) as lab:
                self._run_all(lab, tasks, on_done)
            if not self._choices.own_build:
                self._name_same_crashes(list(scripts))

    def _tasks(self, scripts: Mapping[Entry, tuple[Plan, Report]]) -> Iterator[_Task]:
        for entry in self._backlog.entries:
            if entry not in scripts and not (entry.is_the_services and self._choices.own_build):
                continue
            with self._context.database.reading() as session:
                issue, earlier = session.get(IssueRow, entry.issue_id), runs.of_issue(session, entry.issue_id)
            repros = [run for run in earlier if run.kind == "repro"]
            if entry in scripts:
                plan, report = scripts[entry]
                asked = (*plan.runs, *map(request_of, repros))
                if (
                    issue
                    and issue.open
                    and any(one.is_usual and one.script == script_key(report) for one in asked)
                ):
                    yield self._task(entry, report)
            elif issue and issue.open and repros:
                yield self._task(entry, Work.model_validate(repros[-1].work).report)

    def _task(self, entry: Entry, report: Report) -> _Task:
        request = RunRequest(
            f"sweep:{uuid.uuid4().hex}",
            versions=self._choices.versions,
            reason="a sweep found a report with a script",
            origin="sweep",
            script=script_key(report),
        )
        work = Work.of(report, self._config)
        # Over a whole backlog these would take days. `/repro` does them for one issue.
        quick = dict.fromkeys(("minimize", "bisect", "switches"), False)
        return _Task(
            entry, request, work.model_copy(update=quick | {"timeout": self._choices.timeout or work.timeout})
        )

    def _stored(self, task: _Task) -> Verdict | None:
        """An earlier verdict, unless the machine's fault, a shorter time limit or other words may have decided it."""
        with self._context.database.reading() as session:
            earlier = runs.of_issue(session, task.entry.issue_id)
        for run in reversed(earlier):
            record = record_of(run)
            verdict = record.final_verdict
            if verdict and task.request.repeats(record.request) and run.work["runtime"] == task.work.runtime:
                timed_out = any(one.outcome == "timeout" for one in verdict.runs)
                was_hurried = timed_out and run.work["timeout"] < task.work.timeout
                profile = self._context.profile(task.work)
                is_stale = verdict.spoiled_by or is_judged_otherwise(verdict, task.work.report, profile)
                return None if was_hurried or is_stale else verdict
        return None

    def _run_all(self, lab: Lab, tasks: list[_Task], on_done: Done) -> None:
        workers = 0 if self._choices.own_build else count_workers(self._context)
        if workers:
            self._watcher.say("Workers share this database, so the runs are left to them.")
        else:
            self._check_machine(lab, tasks[0])
        # Reports that were filed together are alike, so in their order the first would not tell the pace.
        tasks, next_release = random.Random(0).sample(tasks, len(tasks)), {}
        if not (workers or self._choices.versions or self._choices.own_build):
            # Each release's reports go together, so that its warm process serves them all.
            installed = {Version(build.version) for build in lab.pool.environments.installed()}
            tasks.sort(key=lambda task: (task.reported not in installed, task.reported))
            firsts = list({task.reported: task for task in reversed(tasks)}.values())[::-1]
            next_release = {one.entry: later for one, later in pairwise(firsts)}
        usual = self._choices.jobs or default_jobs(lab.pool.settings) * max(workers, 1)
        is_fixed = self._choices.jobs or workers
        runners = ThreadPoolExecutor(
            usual if is_fixed else default_jobs(lab.pool.settings, _MOST_JOBS_A_CORE)
        )
        turns = Turns(usual, self._stop.is_set)
        installer = ThreadPoolExecutor(1)

        def run_one(task: _Task) -> Verdict | None:
            try:
                with turns.take(), going_on_after_faults(self._watcher, task.entry.number):
                    if self._stop.is_set():
                        return None
                    if later := next_release.get(task.entry):
                        installer.submit(self._install, lab, later)
                    return self._carry_out(lab, task)
            except Cancelled:
                pass
            except BaseException:
                self._stop.set()
                raise
            return None

        try:
            started = {runners.submit(run_one, task): task.entry for task in tasks}
            for ended in self._watcher.track("Running", as_completed(started), len(tasks)):
                if verdict := ended.result():
                    entry = started[ended]
                    on_done(entry, verdict)
                    self._watcher.say(
                        f"#{entry.number}: {': '.join(filter(None, [verdict.verdict, verdict.reason]))}"
                    )
        finally:
            self._stop.set()
            for executor in (runners, installer):
                executor.shutdown(cancel_futures=True)

    def _check_machine(self, lab: Lab, task: _Task) -> None:
        """Raises now what would otherwise fail every run."""
        try:
            lab.pool.require_sandbox()
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{error} With --no-run, a sweep needs no sandbox.") from None
        lab.pool.require_cache()
        if self._choices.versions and not self._choices.own_build:
            plan_builds(lab.pool, task.work.report, self._profile, task.work.options(task.request))

    def _install(self, lab: Lab, task: _Task) -> None:
        """Installs a report's builds ahead of its turn. Its own run tells of one that cannot be had."""
        with suppress(ReprobotError):
            planned = plan_builds(lab.pool, task.work.report, self._profile, task.work.options(task.request))
            for build in planned.builds:
                with lab.pool.install(SessionSpec(self._profile, build), cancelled=self._stop.is_set):
                    pass

    def _carry_out(self, lab: Lab, task: _Task) -> Verdict | None:
        def on_progress(message: str) -> None:
            self._watcher.detail(f"#{task.entry.number}: {message}")

        if self._choices.own_build:
            options = task.work.options(task.request)
            options = replace(options, python=self._choices.python, wheel=self._choices.wheel)
            return lab.reproduce(
                task.work.report, self._profile, options, on_progress=on_progress, cancelled=self._stop.is_set
            )
        database, issue_id = self._context.database, task.entry.issue_id
        leave_quota_to_a_service(self._context, self._backlog.repository, self._watcher)
        with database.writing(lock="runs") as session:
            issue = session.get(IssueRow, issue_id)
            if issue is None or issues.is_the_services(issue):  # which may have happened since it was triaged
                return None
            runs.drop_unpublished(session, issue_id)
            asked = runs.ask(session, issue, task.request, task.work.model_dump(mode="json"), published=False)
        try:
            Driver(self._context, self._watcher.say, on_progress, self._stop.is_set).settle(issue_id, lab)
        finally:
            with database.writing(lock="runs") as session:
                run = session.get(RunRow, asked.id)
                runs.drop_unpublished(session, issue_id)
        if run and run.error:
            self._watcher.fault(f"#{task.entry.number}: {run.error}")
        return record_of(run).final_verdict if run else None

    def _name_same_crashes(self, entries: list[Entry]) -> None:
        """An issue may have been run before the earlier one that crashes in the same place."""
        for entry in entries:
            with self._context.database.reading() as session:
                issue = session.get(IssueRow, entry.issue_id)
                same = (
                    issue
                    and issue.signature
                    and issues.earlier_with_signature(session, issue, issue.signature)
                )
            if same:
                with going_on_after_faults(self._watcher, entry.number):
                    triage_entry(self._context, self._backlog.repository, entry, self._watcher)
