"""The runtime accepts what it should refuse."""

from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.checks.quoted_output import compare
from bot.repro.obstacles import obstacle
from bot.repro.reach import stopped_by, why_not_clean
from bot.trials.trial import Raised


class MissingErrorCheck(Check):
    claim = "missing-error"

    def failure(self, sample: Sample) -> Failure | None:
        trial, call = sample.trial, sample.script.call_in_question
        signature = call and f"missing error in {call}"
        quoted = compare(sample, self.claims, self.profile)
        # Another result than the quoted one may be the fix that the reporter would accept too.
        if not (trial.caught or quoted.differs or why_not_clean(sample, None, self.profile)):
            return Failure(self, sample, "runs without the expected error", signature)
        # A script often shows the error too, on a variant that works. Then only its output tells which raised.
        if quoted.shows_it:
            return Failure(self, sample, "prints the quoted output in place of an error", signature)
        return None

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        if reason := stopped_by(sample, self.profile):
            return Ruling(reason)
        if failure is None:  # the error may be that of the variant that works
            return Ruling(why_not_clean(sample, None, self.profile) or "nothing-to-check")
        before = {(error.site[0], error.type) for error in failure.sample.trial.errors}
        new = [error for error in sample.trial.errors if (error.site[0], error.type) not in before]
        if new and self._is_wished(new[0], sample):
            return Ruling(evidence="raises an error, as the report asks")
        return Ruling("output-changed")

    def _is_wished(self, error: Raised, sample: Sample) -> bool:
        skips = sample.script.skips_work(error, caught=error is not sample.trial.exception)
        is_own = sample.script.is_own_check(error.site[0]) and error.type == "AssertionError"
        return not (skips or is_own or obstacle(error, self.profile))
