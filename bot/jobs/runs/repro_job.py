"""Carries out one run. It stores what it finds and wakes the issue's job, and never speaks to GitHub."""

import errno
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot import clock
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.errors import NoSuchVersion, Outage, ReprobotError, SandboxUnavailable
from bot.findings import Run, SuiteRun, Verdict
from bot.jobs.context import Context
from bot.jobs.runs.build_check import available
from bot.jobs.runs.news import news_in
from bot.jobs.runs.setbacks import Setback, check_suite, check_verdict
from bot.jobs.runs.suite_job import run_suite_request
from bot.jobs.runs.work import Work
from bot.logs import log, logging_about
from bot.repro.lab import Cancelled, Lab, ReproOptions
from bot.store import inbox, issues, restriction, runs
from bot.store.database import DatabaseUnavailable
from bot.store.run_records import record_of, standing_verdict
from bot.store.tables import IssueRow, RunRow
from bot.triage.results import evidence_for

_STARTS_ALLOWED = 10  # a run that keeps taking its worker down is set aside; restarts and kills look the same
_TRIES_IN_A_COMMAND = 3  # somebody is waiting for it to end
_TRIES_FOR_A_SYSTEM_ERROR = 8  # the report may be its cause
_DISK_FULL = {errno.ENOSPC, errno.EDQUOT}
_CANCEL_CHECK_SECONDS = 1


class RunJob:
    def __init__(
        self,
        context: Context,
        lab: Lab,
        run: RunRow,
        stopping: IsCancelled = never,
        on_progress: Progress = ignore,
        on_first_verdict: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_first_verdict` is called once a verdict is stored that can be told while the run goes on."""
        self._context, self._lab, self._run = context, lab, run
        self._stopping, self._on_progress, self._on_first_verdict = stopping, on_progress, on_first_verdict
        record = record_of(run)
        self._request, self._has_told = record.request, record.final_verdict is not None
        self._checked_at = 0.0

    def carry_out(self) -> None:
        with logging_about(run=self._run.id):
            log.info("run started")
            try:
                if self._run.starts > _STARTS_ALLOWED:
                    raise ReprobotError(f"Its worker stopped {_STARTS_ALLOWED} times in the middle of it.")
                found = self._find(Work.model_validate(self._run.work))
            except Cancelled:
                # Nothing is stored if someone cancelled it: the run is no longer ours.
                self._store(state="queued", starts=self._run.starts - 1, progress=None)
            except DatabaseUnavailable:
                raise  # the run is found without a workflow, and queued again
            except Setback as setback:
                self._try_later(setback, setback.tries)
            except (Outage, SandboxUnavailable) as error:
                self._try_later(error, None)
            except OSError as error:
                self._try_later(error, None if error.errno in _DISK_FULL else _TRIES_FOR_A_SYSTEM_ERROR)
            except Exception as error:
                expected = isinstance(error, ReprobotError)
                log.error("run failed", exc_info=not expected, extra={"cause": str(error)})
                self._finish("failed", error=str(error) if expected else f"{type(error).__name__}: {error}")
            else:
                self._finish("done", error=None, **found)
                log.info("run finished")

    def _try_later(self, error: Exception, tries: int | None) -> None:
        """Queues the run again with a pause, or sets it aside if it has had its tries."""
        failures, is_command = self._run.failures + 1, self._context.standalone
        tries = _TRIES_IN_A_COMMAND if is_command else tries
        cause: dict[str, Any] = {"failures": failures, "error": str(error)}
        cause |= {} if self._has_told else {"verdict": None}
        if tries and failures >= tries:
            log.error("run failed", extra={"cause": str(error)})
            self._finish("failed", **cause)
            return
        pause = self._context.limits.pause_after(self._run.failures)
        log.warning("run will be tried again", extra={"cause": str(error), "seconds": pause})
        self._store(
            state="queued",
            starts=self._run.starts - 1,
            workflow_id=None,
            retry_at=clock.after(pause),
            progress=f"It will be tried again. {error}",
            **cause,
        )
        while is_command and pause > 0 and not self._stopping():  # it has no queue to keep the pause
            time.sleep(min(pause, 0.1))
            pause -= 0.1

    def _find(self, work: Work) -> dict[str, object]:
        try:
            return self._run_work(work)
        except NoSuchVersion as error:
            if not self._request.requested_by:
                raise
            # It is the answer to whoever asked, and no fault of ours.
            version, device, reason = error.version, self._request.device, "no-such-version"
            if self._request.kind == "suite":
                suite = SuiteRun(version=version, device=device, reason=reason, error=str(error))
                return {"suite": [suite.model_dump(mode="json")]}
            run = Run(version=version, device=device, outcome="error", hits=0, attempts=0, reason=reason)
            verdict = Verdict(verdict="cannot-run", reason=reason, runs=[run])
            return {"verdict": verdict.model_dump(mode="json")}

    def _run_work(self, work: Work) -> dict[str, object]:
        if self._request.kind == "suite":
            profile = self._context.profile(work)
            found = run_suite_request(
                self._lab, profile, self._request, work.report, self._note_progress, self._is_cancelled
            )
            check_suite(found, self._request)
            return {"suite": [run.model_dump(mode="json") for run in found]}
        options = work.options(self._request)
        if self._request.origin == "watch":
            return self._watch(work, options)
        options, earlier = replace(options, reuse=self._request.key.startswith("edit:")), self._earlier()
        verdict = self._reproduce(work, options, earlier)
        while (now := self._earlier()) != earlier:  # another run of the script has ended meanwhile
            verdict, earlier = self._reproduce(work, replace(options, reuse=True), [*now, verdict]), now
        return {"verdict": verdict.model_dump(mode="json"), "published": True}

    def _earlier(self) -> list[Verdict]:
        with self._context.database.reading() as session:
            every = [run for run in runs.of_issue(session, self._run.issue_id) if run.published]
        same = [run for run in every if run.work.get("runtime") == self._run.work["runtime"]]
        same = [run for run in same if run.id != self._run.id]
        return evidence_for(self._request, [record_of(run) for run in same])

    def _watch(self, work: Work, options: ReproOptions) -> dict[str, object]:
        """Only news is published, and only if a second run agrees."""
        with self._context.database.reading() as session:
            before = standing_verdict(session, session.get_one(IssueRow, self._run.issue_id))
        versions = available(self._lab, self._context.profile(work), options.versions)
        options = replace(options, versions=versions or options.versions)
        quick = replace(options, minimize=False, bisect=False, switches=False, regression_test=False)
        verdict = self._reproduce(work, quick)
        news = news_in(verdict, before, after_closing=work.after_closing)
        if news:
            verdict = self._reproduce(work, options)
            news = news if news == news_in(verdict, before, after_closing=work.after_closing) else None
        marks = {"came_back": news == "came-back", "outlived_closing": news == "still-fails"}
        return {"verdict": verdict.model_copy(update=marks).model_dump(mode="json"), "published": bool(news)}

    def _reproduce(self, work: Work, options: ReproOptions, earlier: Sequence[Verdict] = ()) -> Verdict:
        return self._lab.reproduce(
            work.report,
            self._context.profile(work),
            options,
            on_progress=self._note_progress,
            on_verdict=self._note_verdict,
            cancelled=self._is_cancelled,
            earlier=earlier,
        )

    def _note_progress(self, message: str) -> None:
        self._on_progress(message)
        with suppress(DatabaseUnavailable):
            self._store(progress=message)

    def _note_verdict(self, verdict: Verdict) -> None:
        """Ends a run that has met a setback, or keeps its verdict in progress for the dashboard.

        A fault that was seen is told before the further steps. An all-clear waits, since they may undo it.
        """
        check_verdict(verdict, self._request, is_retry=self._run.failures > 0)
        if self._has_told or not verdict.pending:
            return
        with suppress(DatabaseUnavailable):
            if self._run.published and verdict.verdict == "reproduced" and verdict.has_all_trials:
                told = verdict.model_copy(update={"pending": []}).model_dump(mode="json")
                self._store(wake=True, verdict=told, verdict_at=clock.now())
                self._has_told = True
                self._on_first_verdict()
            else:
                self._store(verdict=verdict.model_dump(mode="json"))

    def _is_cancelled(self) -> bool:
        if self._stopping():
            return True
        if time.monotonic() - self._checked_at < _CANCEL_CHECK_SECONDS:
            return False
        with suppress(DatabaseUnavailable), self._context.database.reading() as session:
            if runs.still_running(session, self._run) is None:
                return True
        self._checked_at = time.monotonic()
        return False

    def _finish(self, state: str, **values: object) -> None:
        if values.get("verdict") and not self._has_told:
            values["verdict_at"] = clock.now()
        self._store(wake=True, state=state, progress=None, finished_at=clock.now(), **values)

    def _store(self, *, wake: bool = False, **values: object) -> None:
        with self._context.database.writing(lock="runs") as session:
            if run := runs.still_running(session, self._run):
                for name, value in values.items():
                    setattr(run, name, value)
                if run.published and (run.verdict or {}).get("memory_corruption"):
                    restriction.restrict(session, session.get_one(IssueRow, run.issue_id), by_its_text=False)
                if run.state == "done" and self._request.origin == "sweep":
                    runs.drop_repeated(session, run)
                issue = session.get_one(IssueRow, run.issue_id) if wake and run.published else None
                if issue and self._wakes_job(issue):
                    inbox.wake(session, issue, "run")

    def _wakes_job(self, issue: IssueRow) -> bool:
        """Whether the service is to triage the issue next. A command does that itself, by its own config."""
        if self._request.origin == "sweep":
            return issues.is_the_services(issue)
        return not self._context.standalone
