"""Runs one script on one build often enough to say what it does there."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bot.findings import Device, Leak, Outcome, Run
from bot.repro import leaks
from bot.repro.claims import Claims
from bot.repro.obstacles import lack
from bot.repro.script_facts import ScriptFacts
from bot.trials.session import Session
from bot.trials.stacks import Crash, Symboliser
from bot.trials.trial import Raised, Trial

_TRIALS = 5
_TRIALS_IF_FLAKY = 20  # a crash seen one time in four is then missed once in 300
_FRESH_TRIALS = 3
_REPEAT_SECONDS = 0.2  # for each trial; a slow script gets fewer


@dataclass(frozen=True)
class Observation:
    run: Run  # not yet compared with other builds
    trial: Trial | None = None  # the most telling one


@dataclass(frozen=True)
class Observer:
    session: Session
    symboliser: Symboliser
    script: ScriptFacts
    claims: Claims
    device: Device
    timeout: float

    def observe(
        self, *, thorough: bool, in_time: Callable[[], bool], on_first: Callable[[Observation], None]
    ) -> Observation:
        """`thorough` is for a failure known to be flaky, which a few clean trials do not rule out."""
        source, claims = self.script.source, self.claims
        must_be_fresh = self.script.sets_variables_before(self.session.profile.module)
        measured = self.script.has_loop and (claims.leak or not claims.crash)
        watch = leaks.first_watch(self.timeout) if measured else None
        trials = [self.session.trial(source, self.timeout, fresh=must_be_fresh, trace=True, heap=watch)]
        loop = leaks.main_loop(trials[0], leaks.FEWEST_ITERATIONS if claims.leak else leaks.FEWEST_UNCLAIMED)
        heap_flat = False
        if loop and not trials[0].crashed:
            leak, again = leaks.confirm_leak(self.session, source, loop, self.timeout)
            if leak and again:
                return self._summarise([trials[0], again], leak=leak)
            heap_flat = again.stopped_early if again else not leaks.growth(loop.samples).rising
        if trials[0].stopped_early:
            trials = [self.session.trial(source, self.timeout, fresh=True, trace=True)]
        on_first(self._summarise(trials, heap_flat=heap_flat))
        if not trials[0].fresh:
            trials = self._confirm(trials[0], in_time)
        self._repeat(trials, thorough, in_time)
        return self._summarise(trials, heap_flat=heap_flat)

    def _confirm(self, forked: Trial, in_time: Callable[[], bool]) -> list[Trial]:
        """A fresh process overrules a fork, unless the crash is one that comes and goes anyway."""
        caught_one = self._reported_and_caught(forked) is not None  # which only a trace shows
        fresh = self.session.trial(self.script.source, self.timeout, fresh=True, trace=caught_one)
        if fresh.outcome == forked.outcome or (forked.crashed and self._crash(forked).memory_corruption):
            return [forked, fresh]
        if not in_time():
            return [fresh]
        if forked.crashed and forked.seconds * _TRIALS < self.timeout:
            more = [self.session.trial(self.script.source, self.timeout, trace=True) for _ in range(_TRIALS)]
            if not all(trial.crashed for trial in more):
                return [forked, fresh, *more]
        return [self.session.trial(self.script.source, self.timeout, fresh=True, trace=True), fresh]

    def _repeat(self, trials: list[Trial], thorough: bool, in_time: Callable[[], bool]) -> None:
        fresh = all(trial.fresh for trial in trials)
        spent = 0.0
        while in_time() and trials[-1].outcome not in {"timeout", "oom", "error"}:
            flaky = len({trial.crashed for trial in trials}) > 1 or (thorough and not trials[0].crashed)
            unconfirmed = self.claims.crash and not trials[0].crashed
            wanted = _TRIALS_IF_FLAKY if flaky or unconfirmed else _TRIALS
            if fresh:
                done = len(trials) >= (_FRESH_TRIALS if flaky else 2)
            else:
                done = len(trials) >= wanted or (not flaky and spent > wanted * _REPEAT_SECONDS)
                done |= spent + trials[0].seconds > self.timeout
            if done:
                return
            trials.append(self.session.trial(self.script.source, self.timeout, fresh=fresh, trace=True))
            spent += trials[-1].seconds

    def _crash(self, trial: Trial) -> Crash:
        return self.symboliser.analyse(trial)

    def signature(self, trial: Trial, script: ScriptFacts) -> str | None:
        """Where the stack names no culprit, the script's own call keeps different bugs apart."""
        if not trial.crashed:
            return None
        crash = self._crash(trial)
        if crash.site and not crash.broken_heap:
            return crash.site
        calls = script.calls_at(trial.script_lines[-1]) if trial.script_lines else []
        names = script.names_for(self.session.profile.module)
        calls.sort(key=lambda call: call.partition(".")[0] not in names)  # not the `results.append` around it
        what = "heap corruption" if crash.broken_heap else trial.outcome
        return f"{what} in {calls[0].rpartition('.')[2][:100]}" if calls else None

    def _is_reported(self, error: Raised) -> bool:
        return self.claims.describes(error) and not lack(error, self.session.profile)

    def _reported_and_caught(self, trial: Trial) -> Raised | None:
        return next(filter(self._is_reported, trial.caught), None) if trial.outcome == "ok" else None

    def _fails(self, trial: Trial) -> bool:
        if trial.outcome == "exception" and trial.exception:
            return self._is_reported(trial.exception)
        return (
            trial.crashed
            or self._reported_and_caught(trial) is not None
            or (trial.outcome == "timeout" and self.claims.hang)
            or (trial.outcome == "oom" and (self.claims.out_of_memory or self.claims.leak))
        )

    def _summarise(
        self, trials: list[Trial], leak: Leak | None = None, heap_flat: bool = False
    ) -> Observation:
        failing = [trial for trial in trials if leak or self._fails(trial)]
        commonest = Counter(trial.outcome for trial in failing or trials).most_common(1)[0][0]
        alike = [trial for trial in failing or trials if trial.outcome == commonest]
        trial = alike[0]
        outcome: Outcome = "leak" if leak else commonest
        crash = self._crash(trial) if trial.crashed or (failing and trial.timed_out) else Crash()
        exception = trial.exception or (f"exit status {trial.exit_code}" if outcome == "exception" else None)
        swallowed = trial.caught[-1] if trial.caught else None
        if not leak and (reported := self._reported_and_caught(trial)):  # judged as if it had escaped
            trial, swallowed = trial.model_copy(update={"exception": reported, "exit_code": 1}), reported
        line = trial.script_lines[-1] if trial.script_lines else None
        installed = self.session.installed
        run = Run(
            version=installed.version,
            build=installed.build,
            nightly=installed.nightly,
            own=installed.own,
            python=installed.interpreter.version,
            device=self.device,
            settings={name: self.session.variables[name] for name in self.session.profile.running.pinned},
            outcome=outcome,
            failed=bool(failing),
            hits=len(failing or alike),
            attempts=len(trials),
            output=trial.output,
            exception=str(exception) if exception else None,
            swallowed=str(swallowed) if swallowed else None,
            python_line=line,
            python_code=self.script.code_at(line) if line else None,
            signature=self.signature(trial, self.script),
            frames=crash.frames,
            source_path=crash.source_path,
            failed_check=crash.failed_check,
            fault_address=crash.fault_address,
            memory_corruption=any(self._crash(other).memory_corruption for other in failing if other.crashed),
            leak=leak,
            heap_flat=heap_flat,
        )
        return Observation(run, trial)
