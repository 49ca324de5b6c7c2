"""The runtime kills the process."""

from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.reach import ending, why_not_reached

_DOES = {"segfault": "segfaults", "abort": "aborts", "fpe": "dies of an arithmetic fault (SIGFPE)"}


class CrashCheck(Check):
    claim = "crash"
    allows_edits = True

    def failure(self, sample: Sample) -> Failure | None:
        trial, crash = sample.trial, sample.crash
        if not (trial.crashed and crash.in_runtime):
            return None
        evidence = _DOES.get(trial.outcome, "is killed by a signal") + (
            " in a child process" * trial.in_child
        )
        if crash.site and not crash.broken_heap:
            return Failure(self, sample, evidence, crash.site)
        if crash.generated:  # the script's call is only the compiler's entry, which all such crashes share
            return Failure(self, sample, evidence, None)
        # Where the stack names no culprit, the script's own call keeps different bugs apart.
        call = sample.script.call_on(trial.script_lines[-1]) if trial.script_lines else None
        what = "heap corruption" if crash.broken_heap else trial.outcome
        return Failure(self, sample, evidence, call and f"{what} in {call}")

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        """An ordinary exception from the call is what a crash should have been."""
        reason = why_not_reached(sample, failure, self.profile)
        return Ruling(reason, None if reason else ending(sample))
