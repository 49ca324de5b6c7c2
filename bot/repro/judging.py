"""From what each build did to a verdict. It never claims more than was seen."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.config.profile import Profile
from bot.findings import Run, VerdictName
from bot.repro.claims import Claims
from bot.repro.observing import Observation
from bot.repro.obstacles import obstacle
from bot.repro.script_facts import ScriptFacts
from bot.trials.trial import Raised, Site, Trial

_HOPELESS = frozenset({"script-error", "missing-api", "never-called"})  # a GPU would not help


@dataclass(frozen=True)
class Judge:
    script: ScriptFacts
    claims: Claims
    profile: Profile

    def runs(self, observations: list[Observation]) -> list[Run]:
        """Gives each run that does not fail the reason, if any, why that proves nothing. Oldest first."""
        runs, failure = [], None
        for seen in observations:
            run = seen.run
            if run.failed:
                failure = seen
            elif seen.trial:
                run = run.model_copy(update={"reason": self._reason(run, seen.trial, failure)})
            runs.append(run)
        return runs

    def verdict(self, runs: list[Run]) -> tuple[VerdictName, str | None]:
        judged = [run for run in runs if not run.reason]
        if any(run.failed for run in judged):
            if (
                runs[-1].own and runs[-1].reason and not judged[-1].failed
            ):  # "does my fix work?" has no answer
                return "cannot-run", runs[-1].reason
            return ("reproduced" if judged[-1].failed else "fixed"), None
        reasons = [run.reason for run in reversed(runs) if run.reason]
        lacks = [reason for reason in reasons if reason.startswith("needs-")]
        ran = [run for run in runs if run.outcome != "error"]
        runnable = judged or (not lacks and any(run.reason not in _HOPELESS for run in ran))
        if self.claims.gpu and runnable and ran[-1].device == "cpu":
            return "cannot-run", "needs-gpu"
        if judged:
            return "not-reproduced", None
        return "cannot-run", next(iter([*lacks, *(run.reason for run in reversed(ran)), *reasons]))

    def _reason(self, run: Run, trial: Trial, failure: Observation | None) -> str | None:
        if trial.outcome == "error":
            return f"{trial.limit}-limit" if trial.limit else "sandbox-lost"
        if run.heap_flat and (self.claims.leak or (failure and failure.run.leak)):
            return None
        if trial.outcome in {"timeout", "oom"}:
            return "time-limit" if trial.outcome == "timeout" else "memory-limit"
        if trial.outcome == "exception" and (not trial.exception or self._wants_input(trial.exception)):
            return "script-error"
        if failure and failure.trial and failure.run.python_line and not failure.run.leak:
            return self._why_no_fix(trial, failure.run, failure.trial)
        if trial.exception and (reason := obstacle(trial.exception, self.profile)):
            return reason
        if reason := self._swallowed_obstacle(trial):
            return reason
        if trial.outcome == "ok" and self.script.only_defines and not failure:
            return "never-called"
        if trial.exception and failure and failure.trial and failure.trial.crashed:
            return "earlier-error"  # it crashed at exit, or at least nowhere known
        if (self.claims.leak and not self.claims.crash) or (failure and failure.run.leak):
            return "leak-not-measured"
        return "other-error" if trial.exception and self.claims.errors else None

    def _swallowed_obstacle(self, trial: Trial) -> str | None:
        """Catching a failed import is how a script does without an optional package."""
        reasons = (
            obstacle(raised, self.profile)
            for raised in trial.caught
            if "Module" not in raised.type
            or self.script.error_skips_a_call(raised.site[0], self.profile.module)
        )
        return next(filter(None, reasons), None)

    def _wants_input(self, error: Raised) -> bool:
        """It was meant to be given arguments or variables."""
        code = self.script.code_at(error.site[0]) or ""
        return error.type in {"IndexError", "KeyError"} and bool(re.search(r"\b(argv|environ)\[", code))

    def _why_no_fix(self, trial: Trial, failed: Run, failure: Trial) -> str | None:
        line = failure.script_lines[-1]
        site = failure.last_site if failure.last_site[0] == line else (line, 0, 0, 0)
        if failure.outcome == "exception" and failure.exception:
            site = failure.exception.site
        raised = [*trial.caught, *filter(None, [trial.exception])]
        at_the_call = [error for error in raised if self._same_call(error.site, site)]
        if any(
            self._in_another_call(error, failure) for error in at_the_call if not (site[2] and error.site[2])
        ):
            return "earlier-error"
        if at_the_call:
            reason = next(filter(None, (obstacle(error, self.profile) for error in at_the_call)), None)
            changed = failure.outcome == "exception"
            counted = trial.reached is not None
            early = counted and self._visits(trial, site) < self._needed(failed, failure)
            return reason or ("other-error" if changed else "earlier-error" if early else None)
        ended_later = not trial.exception or (
            trial.exception.lines
            and self.script.comes_after(trial.exception.lines[0], failure.script_lines[0])
        )
        if ended_later and self._visits(trial, site):
            return None
        for error in raised:
            if reason := obstacle(error, self.profile):
                return reason
        if any(self._refuses_the_culprit(error, failed, failure) for error in raised):
            return None
        return "earlier-error" if raised else "call-not-reached"

    def _same_call(self, one: Site, other: Site) -> bool:
        """Columns tell a call from its arguments, where both Pythons give them."""
        return one == other if one[2] and other[2] else self.script.same_statement(one[0], other[0])

    def _in_another_call(self, error: Raised, failure: Trial) -> bool:
        """Without columns, the functions' names may still show that an argument raised, and not the call."""
        calls = {_bare(name) for name in self.script.calls_at(failure.script_lines[-1])}
        crashed = calls & {_bare(function) for _, _, function in failure.python_frames}
        raised = calls & set(map(_bare, error.functions))
        return bool(crashed and raised) and not crashed & raised

    def _visits(self, trial: Trial, site: Site) -> float:
        if trial.reached is None:  # too long to trace
            return 0 if trial.caught else float("inf")
        return max((visits for other, visits in trial.reached if self._same_call(other, site)), default=0)

    def _needed(self, failed: Run, failure: Trial) -> int:
        """A loop that crashed on its third call, and now ends on its first, has not been put to the test."""
        repeatable = failed.hits == failed.attempts and not failed.memory_corruption
        return failure.last_site_visits if repeatable and failure.last_site[0] == failed.python_line else 0

    def _refuses_the_culprit(self, error: Raised, failed: Run, failure: Trial) -> bool:
        """A graph crashes when it is run, and a broken heap when next used, but a fix refuses the op itself.

        That op is the one that the title names, or that the crashed kernel's file is named after.
        """
        deferred = self.profile.running.deferred_calls
        late = failed.memory_corruption or any(
            pattern.search(file) for file, _, _ in failure.python_frames for pattern in deferred
        )
        called = [*error.functions, *(name for line in error.lines for name in self.script.calls_at(line))]
        named = {_bare(word) for word in re.findall(r"\w{3,}", self.claims.title)}
        kernel = re.sub(r"_ops?$", "", PurePosixPath(failed.source_path or "?").stem)
        return late and any(
            _bare(name) in {*named, _bare(kernel)} or f"_{kernel}_" in f"_{name}_" for name in called
        )


def _bare(name: str) -> str:
    return name.rpartition(".")[2].replace("_", "").lower()
