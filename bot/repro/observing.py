"""Runs one script on one build, and gives the Records of its trials."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.callbacks import IsCancelled, never
from bot.claims.leaks import leak_in, main_loop
from bot.claims.reading import Reading
from bot.claims.record import Course, Crash, Record
from bot.claims.seen import Seen, ending_of
from bot.config.judging import Variant
from bot.findings import Device, Run
from bot.trials.session import HeapWatch, Session
from bot.trials.stacks import Symboliser

_TRIALS = 3
TRIALS_IF_FLAKY = 20  # a crash seen one time in four is then missed once in 300
_REPEAT_SECONDS = 0.2  # for each trial; a slow script gets fewer
_LONGEST_WATCH_SECONDS = 8  # for which a loop is sampled for a leak


@dataclass(frozen=True)
class Observer:
    session: Session
    reading: Reading
    device: Device
    timeout: float
    variant: Variant = Variant()  # noqa: RUF009 (it is frozen)
    origin: int = 0  # which of the build's imports the session forks

    @property
    def run(self) -> Run:
        """What a Run says before it is judged."""
        installed, variables = self.session.installed, {**self.session.variables, **self.variant.variables}
        return Run(
            version=installed.version,
            build=installed.build,
            nightly=installed.nightly,
            own=installed.own,
            python=installed.interpreter.version,
            device=self.device,
            settings={
                name: variables[name]
                for name in (*self.reading.profile.running.pinned, *self.variant.variables)
            },
            outcome="ok",
        )

    def edited(self, source: str) -> "Observer":
        return replace(self, reading=self.reading.edited(source))

    def switched(self, switch: Variant) -> "Observer":
        before, variables = (
            f"{self.variant.before}\n{switch.before}",
            self.variant.variables | switch.variables,
        )
        return replace(self, variant=Variant(before=before, variables=variables))

    def record(
        self, *, fresh: bool = False, heap: HeapWatch | None = None, cancelled: IsCancelled = never
    ) -> Record:
        profile, script, files = self.reading.profile, self.reading.script, self.reading.report.script
        trial = self.session.trial(
            script.source,
            self.timeout,
            fresh=fresh or script.sets_variables_before(profile.module, profile.judging.harmless_variables),
            trace=True,
            heap=heap,
            before=self.variant.before,
            files=dict(files.files if files else ()),
            variables=self.variant.variables,
            cancelled=cancelled,
        )
        symboliser = Symboliser(self.session.installed, profile.running.stacks)
        deferred = profile.running.deferred_calls
        return Record(
            **{name: getattr(trial, name) for name in Course.model_fields},
            outcome=trial.outcome,
            origin=self.origin,
            stack=trial.script_lines,
            crash=symboliser.analyse(trial) if trial.crashed or trial.timed_out else Crash(),
            deferred=any(pattern.search(file) for file, _, _ in trial.python_frames for pattern in deferred),
        )

    def observe(
        self,
        in_time: Callable[[], bool] = lambda: True,
        on_first: Callable[[Seen], None] = lambda _: None,
        *,
        thorough: bool = False,
        steady: bool = False,
    ) -> Seen:
        """Enough trials to tell noise. The failure may be known to come and go (`thorough`), or to be `steady`."""
        reading = self.reading
        records = (
            self._measure_the_heap() if reading.may_leak and reading.script.has_loop else [self.record()]
        )
        if records[-1].stopped_early:
            return Seen(records, reading.script)
        on_first(Seen(records, reading.script))
        first, spent = records[0], 0.0
        while in_time() and records[-1].outcome not in {"timeout", "oom", "error"}:
            is_flaky = thorough or len(set(map(ending_of, records))) > 1
            may_hide = "crash" in reading.fatal and first.outcome == "ok" and not steady
            wanted = (
                (_TRIALS if is_flaky else 1)
                if first.fresh
                else TRIALS_IF_FLAKY
                if is_flaky or may_hide
                else _TRIALS
            )
            is_slow = not is_flaky and max(spent, first.seconds) > wanted * _REPEAT_SECONDS
            is_enough = len(records) >= wanted or is_slow or spent + first.seconds > self.timeout
            if is_enough and len(records) > bool(
                first.shown and first.survived
            ):  # only a second shows the noise
                break
            records.append(self.record())
            spent += records[-1].seconds
        return Seen(records, reading.script)

    def like(self, earlier: Record, *, fresh: bool) -> Record:
        """One more trial, which stops where an earlier one did."""
        return self.record(fresh=fresh, heap=self._watch_as(earlier) if earlier.stopped_early else None)

    def _measure_the_heap(self) -> list[Record]:
        first = self.record(heap=HeapWatch(min(self.timeout / 4, _LONGEST_WATCH_SECONDS)))
        if leak_in(first, self.reading.fewest_turns):  # the script itself may be what gathers the memory
            second = self.record(fresh=True, heap=self._watch_as(first))
            if leak_in(second, self.reading.fewest_turns):
                return [first, second]
            first = second
        is_cut_short = first.stopped_early and "leak" not in self.reading.fatal
        return [self.record()] if is_cut_short else [first]

    def _watch_as(self, earlier: Record) -> HeapWatch | None:
        """It stops at the same turn, and there lets go of what the script itself has gathered."""
        loop = main_loop(earlier, 0)
        return HeapWatch(self.timeout, (*loop.place, loop.samples[-1][0])) if loop else None
