"""The runtime computes a wrong value."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from bot.reports.values import Printed, distance, printed_in
from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.checks.quoted_output import Comparison, apart, compare, is_a_difference, prints_of, random_in
from bot.repro.reach import why_not_clean, why_not_reached
from bot.trials.trial import Raised

_PLAINLY_DIFFERENT = 1e-2  # more than any order of summing explains, also in half precision
_EQUAL = 1e-6


class WrongResultCheck(Check):
    claim = "wrong-result"

    def failure(self, sample: Sample) -> Failure | None:
        if sample.trial.outcome not in {"ok", "exception"}:
            return None
        call = sample.script.call_in_question
        signature = call and f"wrong result in {call}"
        if error := self._failed_check(sample):
            return Failure(self, sample, "fails its own check", signature, error)
        if self.claim not in self.claims.kinds:
            return None
        quoted = compare(sample, self.claims, self.profile)
        if quoted.shows_it:
            return Failure(self, sample, "prints the output that the report quotes as wrong", signature)
        if "false" in self._printed_checks(sample, quoted):
            return Failure(self, sample, "prints `False` for its own comparison", signature)
        # Where the report pastes its output, it has said which difference it means, and how large that is.
        pasted = quoted.same or quoted.changed
        reported = [one for quote in self.claims.outputs if quote.pasted for one in printed_in(quote.text)]
        theirs = list(self._gaps(reported, lambda _: False)) if pasted else [0]
        gaps = self._gaps(prints_of(sample.trial), random_in(sample))
        if theirs and any(gap > _PLAINLY_DIFFERENT and gap >= max(theirs) / 2 for gap in gaps):
            return Failure(
                self, sample, "prints different values for two results that should agree", signature
            )
        return None

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        if failure and failure.raised:
            reason = why_not_reached(sample, failure, self.profile)
            if reason or sample.trial.errors:
                return Ruling(reason or "output-changed")
            return Ruling(evidence="passes its own check")
        if reason := why_not_clean(sample, failure, self.profile):
            return Ruling(reason)
        quoted = compare(sample, self.claims, self.profile)
        checks = self._printed_checks(sample, quoted)
        was_false = failure and "false" in self._printed_checks(failure.sample, Comparison())
        was_false = was_false or any("false" in theirs.values for _, theirs in quoted.changed)
        if checks == {"true"} and (was_false or not (failure or self.claims.outputs)):
            return Ruling(evidence="prints `True` for its own comparison")
        changes = quoted.changed or self._changes(sample, failure)
        if evidence := self._mended(changes, sample):
            return Ruling(evidence=evidence)
        has_failed = any(error.type == "AssertionError" for error in self.claims.errors)
        if not failure and sample.script.ends_in_own_check and (has_failed or not self.claims.outputs):
            return Ruling(evidence="passes its own check")
        return Ruling("output-changed" if failure or quoted.changed else "nothing-to-check")

    def _failed_check(self, sample: Sample) -> Raised | None:
        """An assert, or a `raise` or an exit status under an `if`."""
        for error in sample.trial.errors:
            is_check = error.type in {"AssertionError", "SystemExit"} or not error.functions
            if is_check and sample.script.is_own_check(error.site[0], error.type):
                return error
        return None

    def _printed_checks(self, sample: Sample, quoted: Comparison) -> set[str]:
        """What the script's printed comparisons gave. One that the report quotes as `True` is only a control."""
        controls = [mine for mine, theirs in quoted.changed if theirs.values == ("true",)]
        return {
            printed.values[-1]
            for printed in prints_of(sample.trial)
            if printed.values[-1:] in {("true",), ("false",)} and printed not in controls
            if len(printed.values) == 1 or printed.label
            if sample.script.prints_comparison(printed.label)
        }

    def _gaps(self, prints: list[Printed], is_random: Callable[[Printed], bool]) -> Iterator[float]:
        """Between prints in a row that are labelled as a reference and as its subject, such as `eager` and `jit`."""
        judging, prints = self.profile.judging, [printed for printed in prints if printed.values]
        taken = None
        for pair in pairwise(prints if self.claims.disagreement else ()):
            references = [not judging.all_references.isdisjoint(one.label) for one in pair]
            subjects = [not judging.all_subjects.isdisjoint(one.label) for one in pair]
            rests = {frozenset(one.label) - judging.all_references - judging.all_subjects for one in pair}
            is_pair = sum(references) == 1 and subjects[references.index(False)] and len(rests) == 1
            if is_pair and pair[0] is not taken:
                taken = pair[1]
                # With random inputs, each side may have drawn its own. A long array is printed only in part.
                if not any(is_random(one) or "..." in one.text for one in pair):
                    yield apart(*pair)

    def _changes(self, sample: Sample, failure: Failure | None) -> list[tuple[Printed, Printed]]:
        """What is printed otherwise than where it failed."""
        now, before = prints_of(sample.trial), prints_of(failure.sample.trial) if failure else []
        now, before = ([one for one in prints if one.has_values] for prints in (now, before))
        if [one.label for one in now] != [one.label for one in before]:
            return []
        is_random = random_in(sample)
        pairs = zip(now, before, strict=True)
        return [(mine, old) for mine, old in pairs if apart(mine, old) > _EQUAL and not is_random(mine)]

    def _mended(self, changes: list[tuple[Printed, Printed]], sample: Sample) -> str | None:
        """Every value that changed must now be the wished one, or equal the one that it disagreed with."""
        references, tolerance = self.profile.judging.all_references, 0 if self.claims.precision else _EQUAL
        wished = [one for quote in self.claims.outputs if quote.wished for one in printed_in(quote.text)]
        prints = [one for one in prints_of(sample.trial) if one.has_values]
        steady = [one for one in prints if all(one != mine for mine, _ in changes)]

        def is_wished(mine: Printed, old: Printed) -> bool:
            return any(
                _equals(mine, one) <= tolerance < _equals(old, one) for one in wished if one.has_values
            )

        def now_agrees(mine: Printed, old: Printed) -> bool:
            if is_a_difference(old) and distance(mine.values, ("0",)) == 0:
                return True
            at = prints.index(mine)
            partners = (one for one in prints[max(at - 1, 0) : at + 2] if one in steady)
            return references.isdisjoint(mine.label) and any(
                apart(mine, one) <= tolerance < apart(old, one)
                for one in partners
                if self.claims.disagreement or not references.isdisjoint(one.label)
            )

        if changes and all(is_wished(*change) for change in changes):
            return "prints the output that the report asks for"
        if changes and all(is_wished(*change) or now_agrees(*change) for change in changes):
            return "prints equal values for the results that disagreed"
        return None


def _equals(printed: Printed, wished: Printed) -> float:
    """How far a print is from a wished value. "It should be 0" is said of a whole array too."""
    if len(wished.values) == 1 and printed.values:
        return distance(printed.values, wished.values * len(printed.values))
    return apart(printed, wished) if printed.has_values else math.inf
