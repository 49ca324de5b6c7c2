"""What one report's script does on each build: forks first, and a fresh process where that decides something."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Self

from bot.builds.index import Build
from bot.callbacks import IsCancelled, Progress
from bot.config.judging import Fallback, Variant
from bot.errors import BuildUnavailable, Cancelled
from bot.findings import Device, Run
from bot.repro.bisect import release_order
from bot.repro.checks.base import Sample
from bot.repro.judging import Judge
from bot.repro.observers import Observers
from bot.repro.observing import Observation

# glibc then checks the end of each block as it is freed, and spoils what was freed.
CHECKING_ALLOCATOR = Variant(
    variables={"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": "3", "MALLOC_PERTURB_": "165"}
)


class Matrix:
    def __init__(
        self,
        observers: Observers,
        judge: Judge,
        fallback: Fallback | None,
        device: Device,
        in_time: Callable[[], bool],
        on_progress: Progress,
        cancelled: IsCancelled,
    ) -> None:
        self._observers, self._judge, self._fallback, self._device = observers, judge, fallback, device
        self._in_time, self._on_progress, self._cancelled = in_time, on_progress, cancelled
        self.seen: dict[Build, Observation] = {}
        self.variants: dict[Build, Variant] = {}
        self._threads = ThreadPoolExecutor(2, "ahead")
        self._ahead: dict[Build, Future[Sample]] = {}
        self._not_needed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._not_needed.set()
        self._threads.shutdown(cancel_futures=True)

    def builds(self) -> list[Build]:
        """Oldest first. A maintainer's own build is the newest, whatever its number."""
        return sorted(self.seen, key=lambda build: (build.own, release_order(self.seen[build].run.version)))

    def runs(self) -> list[Run]:
        runs = self._judge.runs([self.seen[build] for build in self.builds()])
        notes = (_note(self.variants.get(build)) for build in self.builds())
        return [run.model_copy(update={"variant": note}) for run, note in zip(runs, notes, strict=True)]

    def run_of(self, build: Build) -> Run:
        return self.runs()[self.builds().index(build)]

    def newest_failing(self) -> Build | None:
        return next((build for build in reversed(self.builds()) if self.seen[build].failure), None)

    def is_flaky(self) -> bool:
        return any(seen.failure and not seen.failure.repeatable for seen in self.seen.values())

    def start_fresh_process(self, build: Build) -> None:
        """Beside the import for the forks, on the build whose result will most likely have to be confirmed."""

        def stopped() -> bool:
            return self._not_needed.is_set() or self._cancelled()

        def sample() -> Sample:
            with self._observers.open(build, None, stopped) as observer:
                return observer.fresh_sample(cancelled=stopped)

        self._ahead[build] = self._threads.submit(sample)

    def in_background(self, task: Callable[[], None]) -> None:
        self._threads.submit(task)

    def not_run(self, build: Build, error: BuildUnavailable) -> None:
        run = Run(
            version=build.version,
            build=f"{build.name} {build.version}",
            own=build.own,
            nightly=build.version == "nightly" or ".dev" in build.version,
            device=self._device,
            outcome="error",
            hits=0,
            attempts=0,
            reason=error.reason,
            detail=str(error),
        )
        self.seen[build] = Observation(run)

    def observe(
        self, build: Build, on_failure: Callable[[], None] = lambda: None, *, may_repair: bool = True
    ) -> None:
        """`on_failure` is called if the very first trial fails."""

        def on_first(first: Observation) -> None:
            if first.failure and build not in self.seen:
                self.seen[build] = first
                on_failure()

        try:
            self.seen[build] = self._observed(build, None, on_first)
        except BuildUnavailable as error:
            self.not_run(build, error)
        run = self.run_of(build)
        # A truncated module lacks an API, and a truncated library crashes. Neither is the script's doing.
        if may_repair and (run.outcome != "ok" or run.swallowed) and self._observers.is_damaged(build):
            self._ahead.pop(build, None)
            del self.seen[build]
            self.observe(build, on_failure, may_repair=False)
            return
        if build in self._ahead and run.reason:
            self._not_needed.set()
        if self._needs_fallback(build):
            with suppress(BuildUnavailable):
                self._try_variant(build, self._fallback)

    def confirm(self) -> None:
        """Confirms the failure that would be published, or else the all-clear. One surprise, and no fork is trusted."""
        trusted = True
        if self._next_to_confirm(trusted) not in self._ahead:
            self._not_needed.set()
        while self._in_time() and (build := self._next_to_confirm(trusted)):
            before = self.seen[build].run
            try:
                with self._observers.open(build, self.variants.get(build), self._cancelled) as observer:
                    fresh = self._take_ahead(build) or observer.fresh_sample(self.seen[build].sample)
                    after = self.seen[build] = observer.confirm(self.seen[build], fresh, self._in_time)
            except BuildUnavailable as error:
                self.not_run(build, error)
            else:
                trusted &= (before.failed, before.outcome) == (after.run.failed, after.run.outcome)

    def check_the_heap(self) -> None:
        """An overflow that hits nothing looks like a clean run, unless the allocator checks."""
        build = self.builds()[-1]
        corrupt = self._judge.claims.corrupt_heap or any(
            seen.run.memory_corruption for seen in self.seen.values()
        )
        run = self.run_of(build)
        if corrupt and run.outcome == "ok" and not (run.failed or run.reason or run.swallowed):
            self._on_progress(f"Running it on {run.build} under a checking allocator")
            with suppress(BuildUnavailable):
                self._try_variant(build, CHECKING_ALLOCATOR)

    def _observed(
        self, build: Build, variant: Variant | None, on_first: Callable[[Observation], None]
    ) -> Observation:
        with self._observers.open(build, variant, self._cancelled, self._on_progress) as observer:
            self._on_progress(f"Running the script on {observer.session.installed.build}")
            seen = observer.observe(thorough=self.is_flaky(), in_time=self._in_time, on_first=on_first)
            if variant is CHECKING_ALLOCATOR and seen.failure:  # the runtime itself may not bear it
                profile = observer.session.profile
                control = observer.script.edited(f"import {profile.module}\n{profile.running.control}")
                if replace(observer, script=control).sample().trial.outcome != "ok":
                    return self.seen[build]
            return seen

    def _try_variant(self, build: Build, variant: Variant | None) -> None:
        """Its run counts if it fails, or passes where another build fails. It is not the reporter's set-up."""
        plain, seen = self.seen[build], self._observed(build, variant, lambda _: None)
        self.seen[build] = seen
        passes = isinstance(variant, Fallback) and self.newest_failing() and not self.run_of(build).reason
        if variant and (seen.failure or passes):
            self.variants[build] = variant
        else:
            self.seen[build] = plain

    def _needs_fallback(self, build: Build) -> bool:
        fallback, sample = self._fallback, self.seen[build].sample
        reason = self.run_of(build).reason
        if not (fallback and sample and sample.trial.exception and reason and self._in_time()):
            return False
        traceback = sample.trial.output.rpartition("Traceback (most recent call last)")[2]
        is_own_fault = reason.startswith("needs-") or sample.trial.exception.type == "NameError"
        is_new = release_order(self.seen[build].run.version) >= release_order(fallback.since)
        return is_new and not is_own_fault and any(pattern.search(traceback) for pattern in fallback.when)

    def _next_to_confirm(self, trusted: bool) -> Build | None:
        builds, runs = self.builds(), self.runs()
        judged = [build for build, run in zip(builds, runs, strict=True) if not run.reason]
        failing = self.newest_failing()
        failure = self.seen[failing].failure if failing else None
        if not trusted:
            deciding = judged[::-1]
        elif failing and failure and failure.repeatable:  # it shows that forks tell the truth of this script
            deciding = [failing]
        else:  # with no failure at all, the reported release may be the one that crashes only as it exits
            deciding = [*judged[-1:], *([failing] if failing else judged[:1])]
        return next((build for build in deciding if not self.seen[build].is_confirmed), None)

    def _take_ahead(self, build: Build) -> Sample | None:
        ahead = self._ahead.pop(build, None)
        if ahead and build not in self.variants and not self._not_needed.is_set():
            with suppress(Cancelled):
                return ahead.result()
        return None


def _note(variant: Variant | None) -> str | None:
    if isinstance(variant, Fallback):
        return variant.note
    return "under a checking allocator" if variant else None
