"""One report, from its first trial to its last finding."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from bot.builds.index import Build
from bot.callbacks import IsCancelled, Progress
from bot.comments.verdict import describe, label
from bot.config.profile import Profile
from bot.errors import BuildUnavailable
from bot.findings import Change, Run, Verdict
from bot.reports.model import Report, Script
from bot.repro.bisect import bisect, release_order
from bot.repro.claims import Claims, variables_set_by
from bot.repro.judging import Judge
from bot.repro.minimize.shrinker import minimize
from bot.repro.observing import Observation, Observer
from bot.repro.options import ReproOptions
from bot.repro.planning import allowed_extras, plan_builds
from bot.repro.script_facts import ScriptFacts
from bot.trials.gpu import describe_hardware
from bot.trials.pool import Pool, SessionSpec
from bot.trials.stacks import Symboliser


class Investigation:
    def __init__(
        self,
        pool: Pool,
        report: Report,
        script: Script,
        profile: Profile,
        options: ReproOptions,
        on_progress: Progress,
        on_verdict: Callable[[Verdict], None],
        cancelled: IsCancelled,
    ) -> None:
        self._pool, self._profile, self._options = pool, profile, options
        self._on_progress, self._on_verdict, self._cancelled = on_progress, on_verdict, cancelled
        self._deadline = time.monotonic() + options.budget
        self._repairs = list(script.repairs)
        self._script = ScriptFacts(script.source)
        self._claims = Claims.of(report, profile.running)
        self._judge = Judge(self._script, self._claims, profile)
        self._extras = allowed_extras(script, self._script.imports, profile, pool.settings)
        self._variables = variables_set_by(report, profile.running.pinned)
        self._plan = plan_builds(pool, report, profile, options)
        self._seen = {build: self._not_run(build, error) for build, error in self._plan.unreachable.items()}
        self._kept: tuple[Build, Observer] | None = None
        self._kept_open = ExitStack()
        asked = {"minimising": options.minimize, "bisecting": options.bisect}
        self._steps_left = [step for step, wanted in asked.items() if wanted]
        self._notes = list(self._plan.notes)
        self._minimized: str | None = None
        self._changes: tuple[Change | None, Change | None] = (None, None)

    def run(self) -> Verdict:
        # A ready sandbox gives the first outcome in a moment, so its build goes first.
        builds = sorted(self._plan.builds, key=lambda build: not self._pool.has_spare(self._spec(build)))
        try:
            for position, build in enumerate(builds):
                if position and not self._in_time():
                    self._notes.append("The time budget ran out before every version was run.")
                    break
                self._observe(build, pending=[later.version for later in builds[position + 1 :]])
            self._recheck_after_flaky_failure()
            for step in self._deeper_steps():
                if not self._in_time():
                    self._notes.append(f"The time budget left no room for {step}.")
                elif step == "bisecting":
                    self._bisect()
                elif crashing := self._newest_crash():
                    self._minimize(crashing)
                self._kept_open.close()
                self._steps_left.remove(step)
                if self._deeper_steps():
                    self._on_verdict(self._verdict([]))
        finally:
            self._kept_open.close()
        verdict = self._verdict([])
        self._on_verdict(verdict)
        return verdict

    def _in_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _spec(self, build: Build) -> SessionSpec:
        options = self._options
        python, wheel = (options.python, options.wheel) if build.own else (None, None)
        return SessionSpec(self._profile, build, self._extras, self._variables, python, wheel, options.device)

    def _not_run(self, build: Build, error: BuildUnavailable) -> Observation:
        run = Run(
            version=build.version,
            build=f"{build.name} {build.version}",
            own=build.own,
            device=self._options.device,
            outcome="error",
            hits=0,
            attempts=0,
            reason=error.reason,
            detail=str(error),
        )
        return Observation(run)

    def _open(self, build: Build, cleanup: ExitStack) -> Observer:
        session = cleanup.enter_context(
            self._pool.open(self._spec(build), self._on_progress, self._cancelled)
        )
        symboliser = Symboliser(session.installed, self._profile.running.stacks)
        return Observer(
            session, symboliser, self._script, self._claims, self._options.device, self._options.timeout
        )

    def _observe(self, build: Build, pending: list[str]) -> None:
        def publish_failure(first: Observation) -> None:
            if first.run.failed and build not in self._seen:
                self._seen[build] = first
                self._on_verdict(self._verdict([f"confirming {first.run.version}", *pending]))

        with ExitStack() as cleanup:
            try:
                observer = self._open(build, cleanup)
                self._on_progress(f"Running the script on {observer.session.installed.build}")
                seen = observer.observe(
                    thorough=self._flaky(), in_time=self._in_time, on_first=publish_failure
                )
            except BuildUnavailable as error:
                seen = self._not_run(build, error)
            self._seen[build] = seen
            if "minimising" in self._steps_left and build == self._newest_crash():
                self._kept_open.close()  # minimising will want this sandbox, and its import
                self._kept_open, self._kept = cleanup.pop_all(), (build, observer)
        run = self._runs()[[known for known, _ in self._in_order()].index(build)]
        self._on_progress(f"{label(run)}: {describe(run)}")
        if self._deeper_steps() or pending:
            self._on_verdict(self._verdict(pending))

    def _flaky(self) -> bool:
        runs = (seen.run for seen in self._seen.values())
        return any(run.failed and (run.hits < run.attempts or run.memory_corruption) for run in runs)

    def _recheck_after_flaky_failure(self) -> None:
        """The ready sandbox's build was run before it was known that a few clean trials prove little."""
        build, first = next(iter(self._seen.items()))
        newest = self._in_order()[-1][0] == build
        if newest and first.trial and not first.run.failed and self._flaky() and self._in_time():
            self._observe(build, pending=[])

    def _in_order(self) -> list[tuple[Build, Observation]]:
        """Oldest first. A maintainer's own build is the newest, whatever its number."""
        return sorted(self._seen.items(), key=lambda item: (item[0].own, release_order(item[1].run.version)))

    def _runs(self) -> list[Run]:
        return self._judge.runs([seen for _, seen in self._in_order()])

    def _newest_crash(self) -> Build | None:
        return next((build for build, seen in reversed(self._in_order()) if seen.run.signature), None)

    def _deeper_steps(self) -> list[str]:
        failed = any(seen.run.failed for seen in self._seen.values())
        possible = {"minimising": self._newest_crash(), "bisecting": failed}
        return [step for step in self._steps_left if possible[step]]

    def _minimize(self, build: Build) -> None:
        self._on_progress("Minimising the script")
        with ExitStack() as cleanup, suppress(BuildUnavailable):
            observer = self._kept[1] if self._kept and self._kept[0] == build else self._open(build, cleanup)
            self._minimized = minimize(observer, self._seen[build], self._in_time)
        if self._minimized is None:
            self._notes.append("No shorter script gave the same crash in a fresh process.")

    def _bisect(self) -> None:
        def run_build(build: Build) -> bool:
            if not self._in_time():
                self._notes.append("The time budget ran out while bisecting.")
                return False
            self._observe(build, pending=[])
            return True

        self._on_progress("Bisecting over releases")
        try:
            releases = self._pool.series(self._profile, self._options.device)
        except BuildUnavailable:
            self._notes.append("The package index did not answer, so there was no bisecting.")
            return
        self._changes = bisect(releases, self._runs, run_build)

    def _verdict(self, pending: list[str]) -> Verdict:
        runs = self._runs()
        name, reason = self._judge.verdict(runs)
        return Verdict(
            verdict=name,
            reason=reason,
            runs=runs,
            minimized=self._minimized,
            hardware=describe_hardware(self._options.device),
            repairs=self._repairs,
            memory_corruption=any(run.memory_corruption for run in runs),
            introduced=self._changes[0],
            fixed=self._changes[1],
            notes=list(self._notes),
            pending=[*pending, *self._deeper_steps()],
        )
