"""One report, from its first trial to its last finding."""

from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from bot.builds.index import Build
from bot.claims.account import pack
from bot.claims.anchor import Symptom
from bot.claims.compare import compare
from bot.claims.verdict import release_order
from bot.comments.reasons import explain
from bot.comments.verdict import describe, evidence_of, label
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, Outage
from bot.findings import CONFIRMING, Change, RegressionTest, Verdict
from bot.reports.model import Report
from bot.repro.bisect import bisect
from bot.repro.caveats import caveats
from bot.repro.commits import comparison
from bot.repro.dependencies import Dependencies
from bot.repro.earlier import earlier_builds
from bot.repro.matrix import Matrix
from bot.repro.minimize.shrinker import can_be_edited, minimize
from bot.repro.observers import Observers
from bot.repro.options import ReproOptions
from bot.repro.oversight import Oversight
from bot.repro.planning import allowed_packages, plan_builds
from bot.repro.regression_test import make_test
from bot.repro.repairs import Attempt, Repair, on_the_cpu, repairs_for
from bot.repro.reporters_python import rests_on_another_python
from bot.repro.switches import find_switch
from bot.trials.gpu import describe_hardware
from bot.trials.pool import Pool


class Investigation:
    def __init__(
        self,
        pool: Pool,
        report: Report,
        profile: Profile,
        options: ReproOptions,
        earlier: Sequence[Verdict],
        oversight: Oversight,
        on_verdict: Callable[[Verdict], None],
        is_a_guess: bool = False,
    ) -> None:
        """The script `is_a_guess` if we have filled in names that its reporter left out."""
        assert report.script
        self._pool, self._report, self._profile, self._options = pool, report, profile, options
        self._earlier, self._on_verdict = earlier, on_verdict
        self._oversight, self._in_time = oversight, oversight.in_time
        self._observers = Observers(pool, report, profile, options, oversight)
        self._plan = plan_builds(pool, report, profile, options)
        fallback, reported = profile.judging.fallback, report.environment.version
        if fallback and reported and release_order(reported) >= release_order(fallback.since):
            fallback = None
        self._matrix = Matrix(self._observers, self._plan.reported, fallback)
        self._script, self._is_a_guess = report.script, is_a_guess
        self._dependencies = Dependencies(self._matrix)
        steps = {
            "trying it on the CPU": (options.device == "gpu", self._try_the_cpu),
            "trying switches": (options.switches and bool(profile.judging.switches), self._find_switch),
            "minimising": (options.minimize, self._minimize),
            "bisecting": (options.bisect, self._bisect),
            "checking a regression test": (options.regression_test, self._make_test),
        }
        self._steps_left = {name: step for name, (wanted, step) in steps.items() if wanted}
        self._notes = list(self._plan.notes)
        self._outages = [error for error in self._plan.unreachable.values() if isinstance(error, Outage)]
        self._minimized: str | None = None
        self._switch: str | None = None
        self._only_on_gpu: bool | None = None
        self._test: RegressionTest | None = None
        self._changes: tuple[Change | None, Change | None] = (None, None)

    def start(self) -> Self:
        """Runs the builds, which gives the `first_verdict`."""
        with self._matrix:
            self._run_builds()
        self.first_verdict = self._verdict([])
        return self

    def repairs(self) -> Iterator[Repair]:
        """Yields changes to the script that may get its runs further."""
        matrix, claim = self._matrix, self._matrix.judgement.claim
        reported = (
            {(one.error.line, one.error.type) for one in claim.symptoms if one.error} if claim else set()
        )

        def output_of(build: Build, source: str) -> str:
            return answer.output if (answer := self._observers.ask(build, source)) else ""

        attempts = [
            Attempt(
                seen,
                [one for one in seen.told_errors if (one.line, one.type) not in reported],
                partial(output_of, build),
            )
            for build in sorted(matrix.builds(), key=lambda build: not matrix.tried[build].is_reported)
            if (seen := matrix.tried[build].seen)
        ]
        allowed = allowed_packages(self._profile, self._pool.settings)
        for repair in repairs_for(self._script, matrix.reading, attempts, allowed):
            if not self._in_time():
                return
            if not (claim and repair.kind == "if-any-fails"):
                yield repair

    def finish(self) -> Verdict:
        """Takes the further steps."""
        for name in self._steps_to_take():
            self._on_verdict(self._verdict([]))
            # A failure that depends on the import would seem cured by whatever is changed next.
            self._matrix.settle(always_confirm=True)
            if name not in self._steps_to_take():
                continue
            if self._in_time():
                self._oversight.say(name[0].upper() + name[1:])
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
        return self._verdict([])

    def _steps_to_take(self) -> list[str]:
        if self._matrix.newest_failing():
            return list(self._steps_left)
        return [
            name
            for name in self._steps_left
            if name == "bisecting" and self._matrix.judgement.reason == "output-changed"
        ]

    def _run_builds(self) -> None:
        matrix, asked = self._matrix, self._plan.builds
        known = earlier_builds(self._pool, self._earlier, matrix.reading, self._options.device, asked)
        for build, tried in known.items():
            if tried and (self._options.reuse or build not in asked):
                matrix.keep(build, tried)
        planned = [build for build in dict.fromkeys([*known, *asked]) if build not in matrix.tried]
        planned.sort(key=lambda build: (build.own, release_order(build.version)))
        for build, error in self._plan.unreachable.items():
            matrix.not_run(build, error)
        # A warm process gives its outcome in a moment, so those builds go first.
        builds = sorted(planned, key=lambda build: not self._pool.is_warm(self._observers.spec(build)))
        # It may not be needed, so it must not take a core from another report.
        if (
            planned
            and self._pool.is_idle()
            and not (matrix.reading.may_leak and matrix.reading.script.has_loop)
        ):
            matrix.start_fresh_process(planned[-1])
        for build in builds[1:]:
            matrix.in_background(partial(self._install, build))
        for position, build in enumerate(builds):
            if position and not self._in_time():
                self._notes.append("The time budget ran out before every version was run.")
                break
            self._observe(build, [later.version for later in builds[position + 1 :]])
        for build in planned:
            matrix.add_earlier(build, known.get(build))
        self._dependencies.try_the_reporters()
        matrix.settle()
        self._dependencies.tell_apart()
        matrix.settle()
        matrix.check_the_heap()

    def _install(self, build: Build) -> None:
        """Its own turn will say what went wrong."""
        spec = self._observers.spec(build)
        with (
            suppress(BuildUnavailable, Cancelled),
            self._pool.install(spec, cancelled=self._oversight.cancelled),
        ):
            pass

    def _observe(self, build: Build, later: list[str]) -> None:
        def publish() -> None:
            self._on_verdict(self._verdict([*later, CONFIRMING]))

        self._matrix.observe(build, on_failure=publish)
        run = self._matrix.run_of(build)
        self._oversight.say(f"{label(run)}: {describe(run)}")
        if later:
            publish()

    def _failing(self) -> tuple[Build, Symptom]:
        failing = self._matrix.newest_failing()
        assert failing
        return failing

    def _try_the_cpu(self) -> None:
        """The same build, with no GPU in its sandbox, is the control."""
        (build, _), claim = self._failing(), self._matrix.judgement.claim
        if claim is None or self._matrix.is_flaky():
            return
        report = replace(self._report, script=replace(self._script, source=on_the_cpu(self._script.source)))
        observers = Observers(
            self._pool, report, self._profile, replace(self._options, device="cpu"), self._oversight
        )
        with observers.open(build, self._matrix.variants.get(build)) as observer:
            ruling = compare(observers.reading, claim, observer.observe(self._in_time))
        if ruling.symptom:
            self._only_on_gpu = False
            self._notes.append("It fails on the CPU too.")
        elif ruling.is_clear:
            self._only_on_gpu = True
            self._notes.append(f"Only the GPU shows the fault. On the CPU, the script {ruling.evidence}.")

    def _find_switch(self) -> None:
        (build, symptom), claim = self._failing(), self._matrix.judgement.claim
        # A failure that comes and goes would seem cured by anything.
        if claim and not self._matrix.is_flaky():
            with self._matrix.open(build) as observer:
                fresh = all(record.fresh for record in symptom.records)
                self._switch = find_switch(observer, claim, fresh=fresh, in_time=self._in_time)

    def _minimize(self) -> None:
        build, symptom = self._failing()
        with self._matrix.open(build) as observer:
            self._minimized = minimize(observer, self._matrix.tried[build], symptom, self._in_time)
        if self._minimized is None and can_be_edited(symptom):
            self._notes.append("No shorter script gave the same failure in a fresh process.")

    def _bisect(self) -> None:
        def run_build(build: Build) -> bool:
            if not self._in_time():
                self._notes.append("The time budget ran out while bisecting.")
                return False
            self._observe(build, [])
            return True

        index = self._pool.index(self._profile, self._options.device)
        self._changes = bisect(index.series(), self._matrix.runs, run_build)
        self._matrix.settle()  # the newest failure may now be another
        is_steady = not self._matrix.is_flaky()  # or one lucky trial would send the search the wrong way
        nightlies = index.nightlies() if self._options.bisect_nightlies and is_steady else []
        began, ended = (change and self._narrowed(change, nightlies) for change in self._changes)
        self._changes = began, ended

    def _narrowed(self, change: Change, nightlies: list[Build]) -> Change:
        """Bisects the nightlies within a change, and links its commits.

        Their runs stay out of the verdict: they place a change, and say nothing of what users have.
        """
        matrix = self._matrix
        builds = {matrix.tried[build].run.version: build for build in reversed(matrix.builds())}
        ends = builds[change.before], builds[change.after]
        if change.before == change.after or any(build.own for build in ends):
            return change
        runs = [matrix.run_of(build) for build in ends]
        first, last = (release_order(build.version) for build in ends)
        within = [build for build in nightlies if first < release_order(build.version) < last]
        builds |= {build.version: build for build in within}
        turns = iter(range(self._profile.running.history.most_nightlies, 0, -1))

        def run_nightly(build: Build) -> bool:
            if not (next(turns, 0) and self._in_time()):
                return False
            insort(runs, matrix.run_aside(build), key=lambda run: release_order(run.version))
            return True

        found = next(filter(None, bisect([ends[0], *within, ends[1]], lambda: runs, run_nightly)), change)
        before, after = builds[found.before], builds[found.after]
        narrowed = None if (before, after) == ends else (found.before, found.after)
        commits = comparison(self._observers, before, after, self._notes.append)
        return change.model_copy(update={"narrowed": narrowed, "commits": commits})

    def _make_test(self) -> None:
        switch = self._profile.judging.switches.get(self._switch or "")
        self._test = make_test(self._matrix, self._failing()[0], self._minimized, switch)
        if self._test is None:
            self._notes.append("No regression test was found that tells this fault from its absence.")

    def _verdict(self, pending: list[str]) -> Verdict:
        matrix, (began, ended) = self._matrix, self._changes
        verdict, switch = matrix.verdict(), self._profile.judging.switches.get(self._switch or "")
        is_all_clear = verdict.verdict in {"fixed", "not-reproduced"}
        is_fix = ended is not None and any(run.passed and run.version == ended.after for run in verdict.runs)
        pending = [*pending, *self._steps_to_take()]
        cut_short = [
            f"A further trial on {label(matrix.run_of(build))} could not be made: {explain(reason)}."
            for build, reason in matrix.cut_short.items()
        ]
        found = {
            "minimized": self._minimized,
            "hardware": describe_hardware(self._options.device),
            "repairs": list(self._script.repairs),
            "script": self._script.source if self._script.repairs else None,
            "dependency": self._dependencies.blamed,
            "introduced": began,
            "fixed" if is_fix else "changed": ended,
            "notes": [
                *self._dependencies.notes,
                *self._notes,
                *cut_short,
                *(caveats(self._report, verdict) if is_all_clear else ()),
            ],
            "pending": pending,
            "outage": next((str(one) for one in (*self._outages, self._observers.outage) if one), None),
            "test": self._test,
            "only_on_gpu": self._only_on_gpu,
            "switch": self._switch,
            "switch_title": switch and switch.title,
            "switch_path": switch and switch.path,
        }
        if CONFIRMING not in pending:
            found["records"] = pack(matrix.reading, matrix.in_order())
            if is_all_clear and not matrix.is_settled():
                found |= {"verdict": "cannot-run", "reason": "too-few-trials"}
        if is_all_clear and rests_on_another_python(self._report, verdict):
            found |= {"verdict": "cannot-run", "reason": "other-python"}
        if verdict.verdict == "not-reproduced" and self._is_a_guess:
            found |= {"verdict": "cannot-run", "reason": "no-anchor"}
        verdict = verdict.model_copy(update=found)
        return verdict.model_copy(update={"evidence": evidence_of(verdict)})
