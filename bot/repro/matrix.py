"""What one report's script does on each build: forks first, and then the trials that the judge asks for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Self

from bot.builds.index import Build
from bot.callbacks import ignore
from bot.claims.account import account
from bot.claims.anchor import Symptom
from bot.claims.certainty import MOST_TRIALS, next_trial
from bot.claims.record import Record
from bot.claims.ruling import Ruling
from bot.claims.seen import Seen
from bot.claims.verdict import Judgement, Tried, judge, release_order
from bot.config.judging import Fallback, Variant
from bot.errors import BuildUnavailable, Cancelled
from bot.findings import Run, Verdict
from bot.repro.observers import Observers
from bot.repro.observing import Observer

# glibc then checks the end of each block as it is freed, and spoils what was freed.
CHECKING_ALLOCATOR = Variant(
    variables={"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": "3", "MALLOC_PERTURB_": "165"}
)


class Matrix:
    def __init__(self, observers: Observers, reported: Build | None, fallback: Fallback | None) -> None:
        self.observers, self._reported, self._fallback = observers, reported, fallback
        self._in_time, self._say = observers.oversight.in_time, observers.oversight.say
        self.reading = observers.reading
        self.tried: dict[Build, Tried] = {}
        self.variants: dict[Build, Variant] = {}
        self.cut_short: dict[Build, str] = {}  # the reason why a further trial could not be made
        self._threads = ThreadPoolExecutor(2, "ahead")
        self._ahead: dict[Build, Future[Record]] = {}
        self._not_needed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._not_needed.set()
        self._threads.shutdown(cancel_futures=True)

    def builds(self) -> list[Build]:
        """Oldest first. A maintainer's own build is the newest, whatever its number."""
        return sorted(self.tried, key=lambda build: (build.own, release_order(self.tried[build].run.version)))

    def in_order(self) -> list[Tried]:
        return [self.tried[build] for build in self.builds()]

    @cached_property
    def judgement(self) -> Judgement:
        return judge(self.reading, self.in_order())

    def verdict(self) -> Verdict:
        return account(self.reading, self.in_order(), self.judgement)

    def runs(self) -> list[Run]:
        return self.verdict().runs

    def run_of(self, build: Build) -> Run:
        return self.runs()[self.builds().index(build)]

    def ruling_on(self, build: Build) -> Ruling:
        return self.judgement.rulings[self.builds().index(build)]

    def newest_failing(self) -> tuple[Build, Symptom] | None:
        failing = ((build, self.ruling_on(build).symptom) for build in reversed(self.builds()))
        return next(((build, symptom) for build, symptom in failing if symptom), None)

    def is_flaky(self) -> bool:
        return _is_flaky(self.runs())

    def is_settled(self) -> bool:
        return next_trial(self.reading, self.in_order(), self.judgement) is None

    def open(self, build: Build, origin: int = 0) -> AbstractContextManager[Observer]:
        """Opens a build in the way that it was judged."""
        return self.observers.open(build, self.variants.get(build), origin=origin)

    def run_aside(self, build: Build) -> Run:
        """Judges a build among the others, and keeps it out of the verdict. Raises `BuildUnavailable`."""
        builds = [*self.in_order(), self._observed(build, None, ignore)]
        return account(self.reading, builds, judge(self.reading, builds)).runs[-1]

    def start_fresh_process(self, build: Build) -> None:
        """Beside the forks, on the build whose result will most likely have to be confirmed."""

        def stopped() -> bool:
            return self._not_needed.is_set() or self.observers.oversight.cancelled()

        def record() -> Record:
            with self.observers.open(build, cancelled=stopped) as observer:
                return observer.record(fresh=True, cancelled=stopped)

        self._ahead[build] = self._threads.submit(record)

    def in_background(self, task: Callable[[], None]) -> None:
        self._threads.submit(task)

    def keep(self, build: Build, tried: Tried) -> None:
        self.tried[build] = tried
        vars(self).pop("judgement", None)

    def add_earlier(self, build: Build, earlier: Tried | None) -> None:
        """Puts back an earlier run's trials if the build could not be run now, or if only they show the fault."""
        now = self.tried.get(build)
        if earlier and earlier.seen and not (now and self.ruling_on(build).symptom):
            self.keep(build, earlier)
            if now and now.seen:
                records = [*earlier.seen.tried, *now.seen.tried]
                both = replace(now, seen=Seen(records, self.reading.script))
                self.keep(build, both if self.ruling_on(build).symptom else now)

    def not_run(self, build: Build, error: BuildUnavailable) -> None:
        run = Run(
            version=build.version,
            build=f"{build.name} {build.version}",
            own=build.own,
            nightly=build.version == "nightly" or ".dev" in build.version,
            device=self.observers.options.device,
            outcome="error",
            hits=0,
            attempts=0,
            reason=error.reason,
            detail=str(error),
        )
        self.keep(build, Tried(run, None, self._is_reported(build, run)))

    def observe(self, build: Build, on_failure: Callable[[], None] = lambda: None) -> None:
        """`on_failure` is called if the very first trial crashes."""

        def on_first(first: Tried) -> None:
            if first.seen and first.seen.record.crashed:
                self.keep(build, first)
                if self.ruling_on(build).symptom:
                    on_failure()

        try:
            self.keep(build, self._observed(build, None, on_first))
        except BuildUnavailable as error:
            self.not_run(build, error)
        if self._fallback and self._needs_fallback(build):
            with suppress(BuildUnavailable):
                self._try_variant(build, self._fallback)

    def settle(self, *, always_confirm: bool = False) -> None:
        """Makes the trials that the judge asks for, while there is time."""
        while self._in_time() and (
            wanted := next_trial(self.reading, self.in_order(), self.judgement, always_confirm=always_confirm)
        ):
            build = self.builds()[wanted.build]
            tried = self.tried[build]
            if tried.seen is None or len(tried.seen.tried) >= MOST_TRIALS:
                break
            if build not in self._ahead and self.judgement.verdict == "reproduced":
                self._not_needed.set()
            try:
                fresh = wanted.origin is None
                if not (record := fresh and self._take_ahead(build)):
                    with self.open(build, wanted.origin or 0) as observer:
                        record = observer.like(tried.seen.tried[-1], fresh=fresh)
                self.keep(build, replace(tried, seen=Seen([*tried.seen.tried, record], self.reading.script)))
            except BuildUnavailable as error:
                if (
                    error.reason == "no-such-version" or self.ruling_on(build).symptom
                ):  # its trials still count
                    self.cut_short[build] = error.reason
                    break
                self.not_run(build, error)

    def check_the_heap(self) -> None:
        """An overflow that hits nothing looks like a clean run, unless the allocator checks."""
        build, runs = self.builds()[-1], self.runs()
        corrupt = self.reading.words.corrupt_heap or any(run.memory_corruption for run in runs)
        if corrupt and runs[-1].outcome == "ok" and runs[-1].passed and not runs[-1].swallowed:
            self._say(f"Running it on {runs[-1].build} under a checking allocator")
            with suppress(BuildUnavailable):
                self._try_variant(build, CHECKING_ALLOCATOR)

    def try_out(self, build: Build, variant: Variant) -> tuple[Tried, Ruling]:
        """Runs a build in another way, and says what that would be worth. Raises `BuildUnavailable`."""
        plain, tried = self.tried[build], self._observed(build, variant, ignore)
        self.keep(build, tried)
        ruling = self.ruling_on(build)
        self.keep(build, plain)
        return tried, ruling

    def _is_reported(self, build: Build, run: Run) -> bool:
        environment = self.reading.report.environment
        named = release_order((environment.version or "?")[:40]).base_version
        is_named = release_order(release_order(run.version).base_version) == release_order(named)
        return (
            bool(environment.version)
            and not (environment.nightly or run.nightly)
            and (build == self._reported or (is_named and (not build.own or self._reported is None)))
        )

    def _observed(self, build: Build, variant: Variant | None, on_first: Callable[[Tried], None]) -> Tried:
        with self.observers.open(build, variant, is_quiet=False) as observer:
            self._say(f"Running the script on {observer.session.installed.build}")
            run = observer.run.model_copy(update={"variant": _note(variant)})
            tried = Tried(run, None, self._is_reported(build, run))
            # A failed check comes every time, whereas a stray pointer may by luck hit nothing.
            failures = [one for one in self.runs() if one.failed] if self.tried else []
            steady = bool(failures) and all(one.failed_check for one in failures)
            seen = observer.observe(
                self._in_time,
                lambda one: on_first(replace(tried, seen=one)),
                # The allocator's guard byte comes from an address, and may be the very byte that is spilled.
                thorough=_is_flaky(failures) or variant is CHECKING_ALLOCATOR,
                steady=steady,
            )
            if variant is CHECKING_ALLOCATOR and any(record.crashed for record in seen.records):
                profile = self.reading.profile  # the runtime itself may not bear it
                if (
                    observer.edited(f"import {profile.module}\n{profile.running.control}").record().outcome
                    != "ok"
                ):
                    return self.tried[build]
            return replace(tried, seen=seen)

    def _try_variant(self, build: Build, variant: Variant) -> None:
        """Its run counts if it fails, or passes where another build fails. It is not the reporter's set-up."""
        tried, ruling = self.try_out(build, variant)
        if ruling.symptom or (isinstance(variant, Fallback) and self.judgement.claim and ruling.is_clear):
            self.keep(build, tried)
            self.variants[build] = variant

    def _needs_fallback(self, build: Build) -> bool:
        fallback, seen, reason = self._fallback, self.tried[build].seen, self.ruling_on(build).reason
        if not (fallback and seen and seen.record.exception and reason and self._in_time()):
            return False
        traceback = seen.record.output.partition("Traceback (most recent call last)")[2]
        is_own_fault = reason.startswith("needs-") or seen.record.exception.type == "NameError"
        is_new = release_order(self.tried[build].run.version) >= release_order(fallback.since)
        return is_new and not is_own_fault and any(pattern.search(traceback) for pattern in fallback.when)

    def _take_ahead(self, build: Build) -> Record | None:
        ahead = self._ahead.pop(build, None)
        if ahead and build not in self.variants and not self._not_needed.is_set():
            with suppress(Cancelled):
                return ahead.result()
        return None


def _is_flaky(runs: list[Run]) -> bool:
    return any(run.failed and (run.hits < run.attempts or run.memory_corruption) for run in runs)


def _note(variant: Variant | None) -> str | None:
    if isinstance(variant, Fallback):
        return variant.note
    return "under a checking allocator" if variant else None
