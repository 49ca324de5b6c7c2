"""A call takes far more memory than the script's data explains."""

from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.reach import ending, why_not_reached

_BYTES_AN_ELEMENT = 32  # eight, and room for a few honest copies


class OutOfMemoryCheck(Check):
    claim = "out-of-memory"

    def failure(self, sample: Sample) -> Failure | None:
        """Our cap is smaller than most machines, so a script that asks for a large array proves nothing."""
        if sample.trial.outcome != "oom" or sample.script.largest_size * _BYTES_AN_ELEMENT >= self.memory_cap:
            return None
        call = sample.script.call_in_question
        return Failure(self, sample, "runs out of memory", call and f"out of memory in {call}")

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        reason = why_not_reached(sample, failure, self.profile)
        return Ruling(reason, None if reason else ending(sample))
