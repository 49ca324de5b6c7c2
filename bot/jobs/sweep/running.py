"""Runs a backlog's scripts.

A run is stored only once it has ended. So no worker can take it from the queue, its end wakes no job, and
a sweep that is killed leaves nothing half done.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from packaging.version import InvalidVersion, Version
from sqlalchemy import delete, select

from bot import clock
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.findings import Verdict
from bot.jobs.context import Context
from bot.jobs.runs import repro_job
from bot.jobs.runs.work import Work
from bot.jobs.sweep.backlog import Backlog, Entry
from bot.jobs.sweep.triaging import look
from bot.jobs.sweep.watcher import Watcher, going_on_after_faults
from bot.reports.model import Report
from bot.repro.lab import Lab, ReproOptions, SandboxUnavailable
from bot.store import issues, runs
from bot.store.tables import IssueRow, RunRow
from bot.triage.facts import RunRequest
from bot.triage.plan import Plan
from bot.triage.results import AUTOMATIC, digest, script_key

# These speak of the machine and not of the report, so the next sweep tries again.


@dataclass(frozen=True)
class RunChoices:
    versions: tuple[str, ...] = ()
    python: Path | None = None
    wheel: Path | None = None
    timeout: int | None = None  # the config's, unless given

    @property
    def own_build(self) -> bool:
        """What it shows is true of no release, so it is neither stored nor posted."""
        return bool(self.python or self.wheel)


@dataclass(frozen=True)
class _Task:
    entry: Entry
    request: RunRequest
    work: Work


class Runner:
    def __init__(
        self, context: Context, backlog: Backlog, config: Config, choices: RunChoices, watcher: Watcher
    ) -> None:
        self._context, self._backlog, self._config = context, backlog, config
        self._choices, self._watcher = choices, watcher
        self._profile: Profile = context.profile(config.runtime)

    def run(self, scripts: Mapping[Entry, tuple[Plan, Report]], *, again: bool) -> dict[int, Verdict]:
        """The verdicts on the builds that were asked for, by issue id."""
        tasks = list(self._tasks(scripts))
        known = {} if again or self._choices.own_build else {task.entry: self._stored(task) for task in tasks}
        verdicts = {entry.issue_id: verdict for entry, verdict in known.items() if verdict}
        if verdicts:
            self._watcher.say(f"{len(verdicts):,} were run by an earlier sweep. --again runs them anew.")
        if not (tasks := [task for task in tasks if task.entry.issue_id not in verdicts]):
            return verdicts
        with Lab(self._context.settings.cache) as lab:
            try:
                lab.pool.require_sandbox()
            except SandboxUnavailable as error:
                raise SandboxUnavailable(f"{error} With --no-run, a sweep needs no sandbox.") from None
            if len(tasks) > 1 and not (self._choices.versions or self._choices.own_build):
                lab.keep_spare(self._profile)
            for task in self._watcher.track("Running", self._in_order(lab, tasks)):
                with going_on_after_faults(self._watcher, task.entry.number):
                    verdicts[task.entry.issue_id] = self._carry_out(lab, task)
        if not self._choices.own_build:
            self._name_same_crashes(list(scripts))
        return verdicts

    def _tasks(self, scripts: Mapping[Entry, tuple[Plan, Report]]) -> Iterator[_Task]:
        for entry in self._backlog.entries:
            if entry not in scripts and not (entry.is_the_services and self._choices.own_build):
                continue
            with self._context.database.reading() as session:
                issue, earlier = session.get(IssueRow, entry.issue_id), runs.of_issue(session, entry.issue_id)
            repros = [run for run in earlier if run.kind == "repro"]
            if entry in scripts:
                plan, report = scripts[entry]
                keys = {request.key for request in plan.runs} | {run.key for run in repros}
                if issue and issue.open and AUTOMATIC + script_key(report) in keys:
                    yield self._task(entry, report)
            elif issue and issue.open and repros:
                yield self._task(entry, Work.model_validate(repros[-1].work).report)

    def _task(self, entry: Entry, report: Report) -> _Task:
        versions, key = self._choices.versions, script_key(report)
        request = RunRequest(
            f"sweep:{digest(key, versions)}" if versions else AUTOMATIC + key,
            versions=versions,
            reason="a sweep found a crash report with a script",
        )
        work = Work.of(report, self._config)
        # Over a whole backlog these two would take days. `/repro` does them for one issue.
        quick = {"minimize": False, "bisect": False, "timeout": self._choices.timeout or work.timeout}
        return _Task(entry, request, work.model_copy(update=quick))

    def _stored(self, task: _Task) -> Verdict | None:
        with self._context.database.reading() as session:
            run = session.scalar(
                select(RunRow).filter_by(issue_id=task.entry.issue_id, key=task.request.key, state="done")
            )
        if run is None or run.work["runtime"] != task.work.runtime:
            return None
        verdict = Verdict.model_validate(run.verdict)
        timed_out = any(one.outcome == "timeout" for one in verdict.runs)
        was_hurried = timed_out and run.work["timeout"] < task.work.timeout
        return None if was_hurried or verdict.spoiled_by else verdict

    def _in_order(self, lab: Lab, tasks: list[_Task]) -> list[_Task]:
        """Installed releases first, and each release's reports together, so that none is installed twice."""
        installed = {Version(build.version) for build in lab.pool.environments.installed()}

        def place(task: _Task) -> tuple[bool, Version]:
            try:
                reported = Version(task.work.report.environment.version or "")
            except InvalidVersion:
                return False, Version("0")
            return reported not in installed, reported

        return sorted(tasks, key=place)

    def _carry_out(self, lab: Lab, task: _Task) -> Verdict:
        work, started_at = task.work, clock.now()
        options = ReproOptions(
            task.request.versions, timeout=work.timeout, budget=work.budget, nightly=work.nightly
        )
        verdict = lab.reproduce(
            work.report,
            self._profile,
            replace(options, python=self._choices.python, wheel=self._choices.wheel),
            on_progress=lambda message: self._watcher.detail(f"#{task.entry.number}: {message}"),
        )
        self._watcher.say(
            f"#{task.entry.number}: {': '.join(filter(None, [verdict.verdict, verdict.reason]))}"
        )
        if not self._choices.own_build and self._store(task, verdict, started_at):
            look(self._context, self._backlog.repository, task.entry, self._watcher)
        return verdict

    def _store(self, task: _Task, verdict: Verdict, started_at: datetime) -> bool:
        """False if the issue is gone, or a service has taken it on meanwhile."""
        with self._context.database.writing(lock="runs") as session:
            issue = session.get(IssueRow, task.entry.issue_id)
            if issue is None or any(
                run.state in {"queued", "running"} for run in runs.of_issue(session, issue.id)
            ):
                return False
            session.execute(delete(RunRow).filter_by(issue_id=issue.id, key=task.request.key))
            runs.ask(session, issue, task.request, task.work.model_dump(mode="json"))
            run = session.scalars(select(RunRow).filter_by(issue_id=issue.id, key=task.request.key)).one()
            repro_job.start(run, None)
            run.state, run.progress, run.verdict = "done", None, verdict.model_dump(mode="json")
            run.started_at, run.verdict_at, run.finished_at = started_at, clock.now(), clock.now()
        return True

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
                    look(self._context, self._backlog.repository, entry, self._watcher)
