"""The runtime prints a warning that should not be there."""

from bot.reports.claims.errors import WARNING
from bot.repro.checks import wording
from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.reach import why_not_clean
from bot.trials.trial import Trial


class WarningCheck(Check):
    claim = "warning"
    allows_edits = True

    def failure(self, sample: Sample) -> Failure | None:
        printed = self._warnings(sample.trial)
        for quoted in self.claims.warnings:
            for words in wording.own_words(quoted, self.profile.judging.stock_wording)[:1]:
                if any(wording.is_among(words, [line]) for line in printed):
                    call = sample.script.call_in_question or "the script"
                    signature = f"warning in {call}: {wording.gist(words)}"
                    return Failure(self, sample, "prints the reported warning", signature)
        return None

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        if reason := why_not_clean(sample, failure, self.profile):
            return Ruling(reason)
        # Many warnings come only on some machines, or at the import, which a fork does not repeat.
        if failure is None or sample.trial.output_is_cut:
            return Ruling("nothing-to-check")
        before = self._warnings(failure.sample.trial)
        if not all(wording.is_among(line, before) for line in self._warnings(sample.trial)):
            return Ruling("output-changed")  # perhaps the same warning in new words
        return Ruling(evidence="runs to the end without the warning")

    def _warnings(self, trial: Trial) -> list[wording.Words]:
        judging = self.profile.judging
        lines = (line[:1000] for line in trial.output.splitlines())
        found = (
            WARNING.search(line) for line in lines if not any(p.search(line) for p in judging.setup_warnings)
        )
        return wording.own_words(
            "\n".join(match["text"][:300] for match in found if match), judging.stock_wording
        )
