"""Runs areas on builds. Each test gets a process of its own, so a crash takes no other test with it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.builds.index import Build, parse_version
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, InputError, Outage
from bot.findings import Device, SuiteRun, TestResult
from bot.reports.model import Report
from bot.repro.options import ReproOptions
from bot.repro.planning import plan_builds
from bot.suite.catalogue import SuiteTest, tests_in
from bot.suite.outcomes import excusing, result_of
from bot.suite.regressions import Regression, run_regression
from bot.trials import gpu
from bot.trials.pool import Pool, SessionSpec

NO_GPU = "this machine has no NVIDIA GPU"
CPU_ONLY = "it runs on the CPU only"
_NO_REPORT = Report("", "")

OnResult = Callable[[SuiteRun, TestResult], None]


@dataclass(frozen=True)
class SuiteOptions:
    areas: tuple[str, ...] = ()  # none means all but the regressions
    versions: tuple[str, ...] = ()  # none means the reported one, if there is a report, and the latest
    device: Device = "cpu"
    python: Path | None = None
    wheel: Path | None = None
    regressions: Sequence[Regression] = ()


class SuiteRunner:
    """Raises `InputError` for an area, version, Python or wheel that does not exist."""

    def __init__(
        self,
        pool: Pool,
        profile: Profile,
        options: SuiteOptions,
        on_progress: Progress = ignore,
        cancelled: IsCancelled = never,
    ) -> None:
        self._pool, self._profile, self._options = pool, profile, options
        self._on_progress = on_progress
        self._cancelled = lambda: pool.closed.is_set() or cancelled()
        self._tests = tests_in(profile, options.areas)
        self.tests_a_build = len(self._tests) + len(options.regressions)

    def run(self, report: Report = _NO_REPORT, on_result: OnResult = lambda *_: None) -> list[SuiteRun]:
        """Oldest build first. `on_result` gets each result as it comes, after the run that it is part of."""
        options = self._options
        if options.device == "gpu" and not gpu.gpu_present():
            if (own := options.python or options.wheel) and not own.exists():
                raise InputError(f"There is nothing at {own}.")
            return [self._without_gpu(word, on_result) for word in options.versions or ("latest",)]
        self._pool.require_sandbox()
        self._pool.require_cache()
        wanted = ReproOptions(options.versions, options.device, options.python, options.wheel, nightly=False)
        plan = plan_builds(self._pool, report, self._profile, wanted)
        runs = [self._run_build(build, on_result) for build in plan.builds]
        runs += (
            _not_run(SuiteRun(version=build.version, device=options.device), error)
            for build, error in plan.unreachable.items()
        )
        return [run.model_copy(update={"notes": plan.notes}) for run in runs]

    def _without_gpu(self, word: str, on_result: OnResult) -> SuiteRun:
        """Spares the download of a CUDA build that could run nothing."""
        version = word if word in {"latest", "nightly"} else str(parse_version(word))
        everything: list[SuiteTest | Regression] = [*self._tests, *self._options.regressions]
        results = [self._skipped(test, NO_GPU) for test in everything]
        run = SuiteRun(version=version, device="gpu", tests=results)
        for result in results:
            on_result(run, result)
        return run

    def _run_build(self, build: Build, on_result: OnResult) -> SuiteRun:
        options = self._options
        python, wheel = (options.python, options.wheel) if build.own else (None, None)
        spec = SessionSpec(self._profile, build, python=python, wheel=wheel, device=options.device)
        run = SuiteRun(
            version=build.version, device=options.device, hardware=gpu.describe_hardware(options.device)
        )
        try:
            with self._pool.install(spec, self._on_progress, self._cancelled) as installed:
                run = run.model_copy(update={"version": installed.version, "build": installed.build})
                for result in self._results(spec):
                    run.tests.append(result)
                    on_result(run, result)
        except BuildUnavailable as error:
            return _not_run(run, error)
        return run

    def _results(self, spec: SessionSpec) -> Iterator[TestResult]:
        suite, device = self._profile.suite, self._options.device
        if self._tests:
            with self._pool.open(spec, self._on_progress, self._cancelled) as session:
                for test in self._tests:
                    if device == "gpu" and not test.takes_device:
                        yield self._skipped(test, CPU_ONLY)
                        continue
                    trial = session.trial(test.source(suite.adapter, device), suite.timeout, fresh=test.fresh)
                    result = result_of(trial, session, test.id, test.area, device)
                    bug = suite.known_bugs.get(test.id)
                    yield (
                        excusing(bug, trial, result)
                        if bug and bug.is_in(session.installed.version)
                        else result
                    )
        for regression in self._options.regressions:
            if regression.crash.device == "gpu" and device == "cpu":
                yield self._skipped(regression, "it crashed on a GPU")
            else:
                yield run_regression(self._pool, spec, regression, self._cancelled)

    def _skipped(self, test: SuiteTest | Regression, reason: str) -> TestResult:
        device = self._options.device
        return TestResult(id=test.id, area=test.area, device=device, outcome="skipped", reason=reason)


def _not_run(run: SuiteRun, error: BuildUnavailable) -> SuiteRun:
    about = {"error": str(error), "reason": error.reason, "outage": isinstance(error, Outage)}
    return run.model_copy(update=about)
