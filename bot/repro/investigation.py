"""One report, from its first trial to its last finding."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bot.builds.index import Build
from bot.callbacks import IsCancelled, Progress
from bot.comments.verdict import describe, evidence_of, label
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, Outage
from bot.findings import Change, RegressionTest, Verdict
from bot.reports.claims.model import Claims
from bot.reports.model import Report
from bot.repro.bisect import bisect, release_order
from bot.repro.caveats import caveats
from bot.repro.checks.choosing import BY_OUTPUT
from bot.repro.checks.quoted_output import pasted_output
from bot.repro.judging import Judge
from bot.repro.matrix import Matrix
from bot.repro.minimize.shrinker import minimize
from bot.repro.nightlies import Narrower
from bot.repro.observers import Observers
from bot.repro.options import ReproOptions
from bot.repro.planning import plan_builds
from bot.repro.regression_test import make_test
from bot.repro.switches import find_switch
from bot.trials.gpu import describe_hardware
from bot.trials.pool import Pool
from bot.words import counted


class Investigation:
    def __init__(
        self,
        pool: Pool,
        report: Report,
        claims: Claims,
        profile: Profile,
        options: ReproOptions,
        on_progress: Progress,
        on_verdict: Callable[[Verdict], None],
        cancelled: IsCancelled,
    ) -> None:
        assert report.script
        self._pool, self._report, self._profile, self._options = pool, report, profile, options
        self._on_progress, self._on_verdict, self._cancelled = on_progress, on_verdict, cancelled
        self._deadline = time.monotonic() + options.budget
        self._observers = Observers(pool, report, claims, profile, options)
        self._judge = Judge(self._observers.checks, claims)
        self._plan = plan_builds(pool, report, profile, options)
        fallback, reported = profile.judging.fallback, report.environment.version
        if fallback and reported and release_order(reported) >= release_order(fallback.since):
            fallback = None
        self._matrix = Matrix(
            self._observers, self._judge, fallback, options.device, self._in_time, on_progress, cancelled
        )
        steps = {
            "trying switches": (options.switches and bool(profile.judging.switches), self._find_switch),
            "minimising": (options.minimize, self._minimize),
            "bisecting": (options.bisect, self._bisect),
            "checking a regression test": (options.regression_test, self._make_test),
        }
        self._steps_left = {name: step for name, (wanted, step) in steps.items() if wanted}
        self._repairs, self._notes = list(report.script.repairs), list(self._plan.notes)
        if report.script.left_out:
            self._notes.append(f"The report has {counted(report.script.left_out, 'other script')}, not run.")
        self._outages = [error for error in self._plan.unreachable.values() if isinstance(error, Outage)]
        self._minimized: str | None = None
        self._switch: str | None = None
        self._test: RegressionTest | None = None
        self._changes: tuple[Change | None, Change | None] = (None, None)

    def run(self) -> Verdict:
        with self._matrix:
            self._run_builds()
        for name in list(self._steps_left) if self._matrix.newest_failing() else ():
            self._on_verdict(self._verdict([]))
            if self._in_time():
                self._on_progress(name.capitalize())
                try:
                    self._steps_left[name]()
                except Outage as outage:
                    self._outages.append(outage)
                    self._notes.append(f"The package index or the cache failed while {name}.")
                except BuildUnavailable:
                    pass
            else:
                self._notes.append(f"The time budget left no room for {name}.")
            del self._steps_left[name]
        verdict = self._verdict([])
        self._on_verdict(verdict)
        return verdict

    def _in_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _run_builds(self) -> None:
        matrix, planned = self._matrix, self._plan.builds
        for build, error in self._plan.unreachable.items():
            matrix.not_run(build, error)
        # A warm process gives its outcome in a moment, so those builds go first.
        builds = sorted(planned, key=lambda build: not self._pool.is_warm(self._observers.spec(build)))
        is_cold = planned and not self._pool.is_warm(self._observers.spec(planned[-1]))
        if is_cold and not any(check.claim == "leak" for check in self._observers.checks.claimed):
            matrix.start_fresh_process(planned[-1])
        for build in builds[1:]:
            matrix.in_background(partial(self._install, build))
        for position, build in enumerate(builds):
            if position and not self._in_time():
                self._notes.append("The time budget ran out before every version was run.")
                break
            self._observe(build, [later.version for later in builds[position + 1 :]])
        newest = matrix.builds()[-1]
        if (
            matrix.is_flaky()
            and newest in builds[:-1]
            and not matrix.seen[newest].failure
            and self._in_time()
        ):
            matrix.observe(newest)  # it was run before it was known that a few clean trials prove little
        matrix.confirm()
        matrix.check_the_heap()

    def _install(self, build: Build) -> None:
        """Its own turn will say what went wrong."""
        spec = self._observers.spec(build)
        with suppress(BuildUnavailable, Cancelled), self._pool.install(spec, cancelled=self._cancelled):
            pass

    def _observe(self, build: Build, later: list[str]) -> None:
        def publish() -> None:
            self._on_verdict(self._verdict([*later, "confirming"]))

        self._matrix.observe(build, on_failure=publish)
        run = self._matrix.run_of(build)
        self._on_progress(f"{label(run)}: {describe(run)}")
        if later:
            publish()

    def _find_switch(self) -> None:
        build = self._matrix.newest_failing()
        assert build
        failure = self._matrix.seen[build].failure
        if failure and failure.repeatable:  # a failure that comes and goes would seem cured by anything
            with self._observers.open(build, self._matrix.variants.get(build), self._cancelled) as observer:
                self._switch = find_switch(observer, failure, self._in_time)

    def _minimize(self) -> None:
        build = self._matrix.newest_failing()
        assert build
        if failure := self._matrix.seen[build].failure:
            with self._observers.open(build, self._matrix.variants.get(build), self._cancelled) as observer:
                self._minimized = minimize(observer, failure, self._in_time)
            if self._minimized is None and failure.check.allows_edits:
                self._notes.append("No shorter script gave the same failure in a fresh process.")

    def _bisect(self) -> None:
        def run_build(build: Build) -> bool:
            if not self._in_time():
                self._notes.append("The time budget ran out while bisecting.")
                return False
            self._observe(build, [])
            return True

        releases = self._pool.series(self._profile, self._options.device)
        self._changes = bisect(releases, self._matrix.runs, run_build)
        self._matrix.confirm()  # the newest failure may now be another
        options, profile = self._options, self._profile
        nightlies = self._pool.index(profile, options.device).nightlies() if options.bisect_nightlies else []
        narrower = Narrower(
            self._observers, self._matrix, profile, self._in_time, self._on_progress, self._cancelled
        )
        introduced, fixed = (change and narrower.narrow(change, nightlies) for change in self._changes)
        self._changes = introduced, fixed

    def _make_test(self) -> None:
        switch = self._profile.judging.switches.get(self._switch or "")
        self._test = make_test(self._observers, self._matrix, self._minimized, switch, self._cancelled)
        if self._test is None:
            self._notes.append("No regression test was found that tells this fault from its absence.")

    def _verdict(self, pending: list[str]) -> Verdict:
        runs, claims = self._matrix.runs(), self._judge.claims
        name, reason = self._judge.verdict(runs)
        failing = [run for run in runs if run.failed]
        claim = failing[-1].claim if failing else next(iter(claims.kinds), None)
        older = runs[: runs.index(failing[-1])] if failing else []
        switch = self._profile.judging.switches.get(self._switch or "")
        compared = claim in BY_OUTPUT and (failing or reason in {None, "output-changed"})
        verdict = Verdict(
            verdict=name,
            reason=reason,
            runs=runs,
            minimized=self._minimized,
            hardware=describe_hardware(self._options.device),
            repairs=self._repairs,
            memory_corruption=any(run.memory_corruption for run in runs),
            introduced=self._changes[0],
            fixed=self._changes[1],
            notes=[*self._notes, *(caveats(self._report, runs) if name == "not-reproduced" else ())],
            pending=[*pending, *(self._steps_left if failing else ())],
            claim=claim,
            outage=next((str(one) for one in (*self._outages, self._observers.outage) if one), None),
            test=self._test,
            switch=self._switch,
            switch_title=switch and switch.title,
            switch_path=switch and switch.path,
            regression=any(not (run.failed or run.reason) for run in older),
            quoted_output=pasted_output(claims) if compared and claim != "warning" else None,
        )
        return verdict.model_copy(update={"evidence": evidence_of(verdict)})
