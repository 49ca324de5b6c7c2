"""Runs one script on one build often enough to say what it does there."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.callbacks import IsCancelled, never
from bot.config.judging import Variant
from bot.findings import Device, Outcome, Run
from bot.repro.checks.base import Failure, Sample
from bot.repro.checks.choosing import BY_OUTPUT, Checks
from bot.repro.script_flow import ScriptFlow
from bot.trials.guest.trial import ECHO
from bot.trials.session import HeapWatch, Session
from bot.trials.stacks import Crash, Symboliser

_TRIALS = 3
TRIALS_IF_FLAKY = 20  # a crash seen one time in four is then missed once in 300
_FRESH_TRIALS_IF_FLAKY = 3
_REPEAT_SECONDS = 0.2  # for each trial; a slow script gets fewer


@dataclass(frozen=True)
class Observation:
    run: Run  # not yet compared with other builds
    sample: Sample | None = None  # the most telling one
    failure: Failure | None = None
    samples: tuple[Sample, ...] = ()

    @property
    def is_confirmed(self) -> bool:
        """Whether a fresh process has had its say."""
        return self.sample is None or any(sample.trial.fresh for sample in self.samples)


@dataclass(frozen=True)
class Observer:
    session: Session
    checks: Checks
    script: ScriptFlow
    files: dict[str, str]
    device: Device
    timeout: float
    variant: Variant = Variant()  # noqa: RUF009 (it is frozen)

    def sample(
        self,
        *,
        fresh: bool = False,
        trace: bool = True,
        earlier: Sample | None = None,
        watch_heap: bool = True,
        cancelled: IsCancelled = never,
    ) -> Sample:
        profile, kinds = self.session.profile, {check.claim for check in self.checks.claimed}
        sets_variables = self.script.sets_variables_before(profile.module, profile.judging.harmless_variables)
        before = [
            # A fresh process imports the runtime before the tracing starts, which would slow that down.
            f"import {profile.module}" if fresh and trace and not sets_variables else "",
            ECHO if kinds & BY_OUTPUT else "",
            self.variant.before,
        ]
        trial = self.session.trial(
            self.script.source,
            self.timeout,
            fresh=fresh or sets_variables,
            trace=trace,
            heap=self._heap_watch(earlier) if watch_heap and trace else None,
            before="\n".join(before),
            files=self.files,
            variables=self.variant.variables,
            cancelled=cancelled,
        )
        trial.time_limit = self.timeout
        symboliser = Symboliser(self.session.installed, profile.running.stacks)
        return Sample(
            trial, self.script, symboliser.analyse(trial) if trial.crashed or trial.timed_out else Crash()
        )

    def fresh_sample(self, earlier: Sample | None = None, cancelled: IsCancelled = never) -> Sample:
        """As `python script.py` would run it, unless a check needs the trace."""
        measured = (
            earlier is not None and (failure := self.checks.failure(earlier)) is not None and failure.leak
        )
        trace = bool(measured) or any(check.claim != "crash" for check in self.checks.claimed)
        return self.sample(fresh=True, trace=trace, earlier=earlier, cancelled=cancelled)

    def observe(
        self, *, thorough: bool, in_time: Callable[[], bool], on_first: Callable[[Observation], None]
    ) -> Observation:
        """`thorough` is for a failure known to be flaky, which a few clean trials do not rule out."""
        samples = [self.sample()]
        failure = self.checks.failure(samples[0])
        if failure and failure.leak:  # measured again, since the script itself may be what gathers the memory
            samples = [self.sample(fresh=True, earlier=samples[0])]
            if self.checks.failure(samples[0]):
                return self.summarise([failure.sample, *samples])
        if samples[0].trial.stopped_early:
            if any(check.claim == "leak" for check in self.checks.claimed):
                return self.summarise(samples)
            samples = [self.sample(watch_heap=False)]
        on_first(self.summarise(samples))
        self._repeat(samples, thorough, in_time)
        return self.summarise(samples)

    def confirm(self, seen: Observation, fresh: Sample, in_time: Callable[[], bool]) -> Observation:
        """A fresh process overrules the forks, unless their failure is one that comes and goes anyway."""
        samples = [*seen.samples, fresh]
        together = self.summarise(samples)
        fails = together.run.hits > seen.run.hits if seen.failure else together.failure is not None
        agrees = fails if seen.failure else not fails and fresh.trial.outcome == seen.run.outcome
        if agrees or (seen.failure and not seen.failure.repeatable):
            return together
        return self.summarise([*([self.sample(fresh=True)] if in_time() else []), fresh])

    def _heap_watch(self, earlier: Sample | None) -> HeapWatch | None:
        watches = (check.heap_watch(self.script, self.timeout, earlier) for check in self.checks.all)
        return next(filter(None, watches), None)

    def _repeat(self, samples: list[Sample], thorough: bool, in_time: Callable[[], bool]) -> None:
        first, spent = samples[0].trial, 0.0
        kinds = {check.claim for check in self.checks.claimed}
        while (
            in_time() and samples[-1].trial.outcome not in {"timeout", "oom", "error"} and "leak" not in kinds
        ):
            failing = {self.checks.failure(sample) is not None for sample in samples}
            flaky = (len(failing) > 1 and not kinds & BY_OUTPUT) or (thorough and failing == {False})
            hidden = "crash" in kinds and first.outcome == "ok"
            wanted = TRIALS_IF_FLAKY if flaky or hidden else _TRIALS
            if first.fresh:
                done = len(samples) >= (_FRESH_TRIALS_IF_FLAKY if flaky else 2 if kinds & BY_OUTPUT else 1)
            else:
                # Only a second trial shows which values are random.
                is_slow = max(spent, first.seconds) > wanted * _REPEAT_SECONDS and len(samples) > bool(
                    kinds & BY_OUTPUT
                )
                done = (
                    len(samples) >= wanted or (not flaky and is_slow) or spent + first.seconds > self.timeout
                )
            if done:
                return
            samples.append(self.sample(watch_heap=False))
            spent += samples[-1].trial.seconds

    def summarise(self, samples: list[Sample]) -> Observation:
        trials = tuple(sample.trial for sample in samples)
        samples = [replace(sample, repeats=trials) for sample in samples]
        failures = list(filter(None, map(self.checks.failure, samples)))
        telling = [failure.sample for failure in failures] or samples
        commonest = Counter(sample.trial.outcome for sample in telling).most_common(1)[0][0]
        alike = [sample for sample in telling if sample.trial.outcome == commonest]
        sample, trial = alike[0], alike[0].trial
        corrupt = any(other.trial.crashed and other.crash.memory_corruption for other in samples)
        failure = next((failure for failure in failures if failure.sample is sample), None)
        if failure:
            failure = replace(failure, repeatable=len(failures) == len(samples) and not corrupt)
        outcome: Outcome = "leak" if failure and failure.leak else commonest
        exception = trial.exception or (f"exit status {trial.exit_code}" if outcome == "exception" else None)
        swallowed = (
            failure.raised
            if failure and failure.raised in trial.caught
            else next(reversed(trial.caught), None)
        )
        line = next(reversed(failure.lines if failure else trial.script_lines), None)
        installed, profile = self.session.installed, self.session.profile
        variables = {**self.session.variables, **self.variant.variables}
        run = Run(
            version=installed.version,
            build=installed.build,
            nightly=installed.nightly,
            own=installed.own,
            python=installed.interpreter.version,
            device=self.device,
            settings={name: variables[name] for name in (*profile.running.pinned, *self.variant.variables)},
            outcome=outcome,
            failed=failure is not None,
            claim=failure and failure.check.claim,
            evidence=failure and failure.evidence,
            hits=len(failures or alike),
            attempts=len(samples),
            output=trial.output,
            exception=str(exception) if exception else None,
            swallowed=str(swallowed) if swallowed else None,
            python_line=line,
            python_code=self.script.code_at(line) if line else None,
            signature=failure and failure.signature,
            frames=sample.crash.frames if failure or trial.crashed else [],
            source_path=sample.crash.source_path if failure and trial.crashed else None,
            failed_check=sample.crash.failed_check if trial.crashed else None,
            fault_address=sample.crash.fault_address,
            memory_corruption=corrupt
            and any(other.crash.in_runtime for other in samples if other.trial.crashed),
            leak=failure and failure.leak,
        )
        return Observation(run, sample, failure, tuple(samples))
