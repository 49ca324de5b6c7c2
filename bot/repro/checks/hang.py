"""A call never returns."""

from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.reach import ending, why_not_reached

_LEAST_IDLE_SHARE = 0.5  # of the time limit


class HangCheck(Check):
    claim = "hang"

    def failure(self, sample: Sample) -> Failure | None:
        """A script that was still making calls at the time limit is only slow."""
        trial = sample.trial
        if trial.outcome != "timeout" or trial.last_progress > trial.time_limit * (1 - _LEAST_IDLE_SHARE):
            return None
        call = sample.script.call_on(trial.script_lines[-1]) if trial.script_lines else None
        if trial.script_lines and sample.script.sleeps_on(trial.script_lines[-1]):
            return None
        return Failure(self, sample, "hangs", call and f"hang in {call}")

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        reason = why_not_reached(sample, failure, self.profile)
        return Ruling(reason, None if reason else ending(sample))
