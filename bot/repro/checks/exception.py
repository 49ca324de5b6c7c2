"""The runtime raises an error that it should not."""

import re
from pathlib import PureWindowsPath

from bot.reports.claims.model import QuotedError
from bot.repro.checks import wording
from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.checks.quoted_output import compare
from bot.repro.obstacles import lack, obstacle
from bot.repro.reach import stopped_by, why_not_reached
from bot.trials.trial import Raised

_TELLING_WEIGHT = 8  # of words that identify an error by themselves
_TRACEBACK = re.compile(r'(?m)^\s*(File "|at \S+:\d|\S+\.py:\d+).*(\n {4,}\S.*)?')


class ExceptionCheck(Check):
    claim = "exception"
    allows_edits = True

    def failure(self, sample: Sample) -> Failure | None:
        trial = sample.trial
        if trial.outcome not in {"ok", "exception"}:
            return None
        for error in filter(None, [trial.exception, *trial.caught]):
            if lack(error, self.profile) or sample.script.is_own_check(error.site[0]):
                continue
            # One that the script catches may be a control, beside output that is no longer as quoted.
            if (evidence := self._evidence(error, sample)) and (
                error is trial.exception or not compare(sample, self.claims, self.profile).changed
            ):
                caught = "" if error is trial.exception else " inside a `try`"
                return Failure(self, sample, evidence + caught, self._signature(error, sample), error)
        return None

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        trial = sample.trial
        if not (failure or self.claims.errors):  # "it does not work" can mean more than an exception
            return Ruling(stopped_by(sample, self.profile) or "nothing-to-check")
        lacked = (
            trial.exception
            if trial.exception and lack(trial.exception, self.profile) == "needs-file"
            else None
        )
        if lacked and any(self._is_quoted(lacked, quoted) for quoted in self.claims.errors):
            return Ruling("nothing-to-check")  # the missing file may be the point, or a lack of ours
        if reason := why_not_reached(sample, failure, self.profile):
            return Ruling(reason)
        line = failure.lines[-1] if failure and failure.lines else None
        errors = [
            error
            for error in trial.caught
            if line is None or sample.script.same_statement(error.site[0], line)
        ]
        errors += filter(None, [trial.exception])
        if not errors:
            return Ruling(evidence="runs to the end without the error")
        reported = (
            [failure.raised.message]
            if failure and failure.raised
            else [e.message for e in self.claims.errors]
        )
        if any(map(self._place, reported)) and not any(self._place(error.message) for error in errors):
            return Ruling(evidence="raises an ordinary error in place of the internal assertion")
        return Ruling("output-changed" if failure else "other-error")

    def _evidence(self, error: Raised, sample: Sample) -> str | None:
        if any(self._is_quoted(error, quoted) for quoted in self.claims.errors) or self._is_pasted(error):
            return "raises the reported error"
        if self.claim not in self.claims.kinds or self.claims.needs_for_certain:
            return None  # what follows is too weak to tell our error from one of another device
        if self.claims.errors and any(self._words(quoted.message) for quoted in self.claims.errors):
            return None
        if error is not sample.trial.exception or not error.functions:  # no sign that it is the runtime's
            return None
        if any(quoted.type == error.type for quoted in self.claims.errors) and not obstacle(
            error, self.profile
        ):
            return "raises the type of error that the report names"
        is_named = bool(wording.names_in(self._words(error.message)[:2]) & sample.script.names_in_prose)
        names_the_api = any(name in error.message[:600] for name in sample.script.long_names_in_title)
        is_named = is_named or (names_the_api and not obstacle(error, self.profile))
        return "raises an error about what the report describes" if is_named else None

    def _is_quoted(self, error: Raised, quoted: QuotedError) -> bool:
        if (place := self._place(quoted.message)) or self._place(error.message):
            return place == self._place(error.message) and self._says(error, quoted, least=0.5)
        # A runtime may wrap the error, and name its type inside the message.
        same_type = quoted.type == error.type or f"{quoted.type}:" in error.message
        theirs = self._words(quoted.message)
        if not theirs:
            return same_type and not error.message
        ours = self._words(error.message)
        if wording.is_among(theirs[0], ours):
            return same_type or _is_telling(theirs[0])
        # Another release may lead with what the reporter's said further down.
        return same_type and bool(ours) and _is_telling(ours[0]) and wording.is_among(ours[0], theirs)

    def _is_pasted(self, error: Raised) -> bool:
        """A script that catches an error often prints its message without its type."""
        ours = self._words(error.message)
        if not (ours and _is_telling(ours[0])) or self._place(error.message):
            return False
        pasted = (quote.text for quote in self.claims.outputs if quote.pasted and not quote.wished)
        return any(wording.is_among(ours[0], self._words(text)) for text in pasted)

    def _says(self, error: Raised, quoted: QuotedError, least: float) -> bool:
        """One file can hold many assertions, and line numbers change between releases."""
        theirs = self._words(quoted.message)
        return not theirs or wording.share_found(theirs[0], self._words(error.message)) >= least

    def _words(self, message: str) -> list[wording.Words]:
        return wording.own_words(_TRACEBACK.sub("", message[:8000]), self.profile.judging.stock_wording)

    def _place(self, message: str) -> str | None:
        """The source file of an internal assertion."""
        found = (pattern.search(message[:2000]) for pattern in self.profile.judging.internal_errors)
        return next((PureWindowsPath(match["place"]).name for match in found if match), None)

    def _signature(self, error: Raised, sample: Sample) -> str:
        place, words = self._place(error.message), self._words(error.message)
        what = f"internal assertion in {place}" if place else error.type
        call = None if place else sample.script.call_on(error.site[0])
        return ": ".join([f"{what} in {call}" if call else what, *map(wording.gist, words[:1])])


def _is_telling(words: wording.Words) -> bool:
    return sum(words.values()) >= _TELLING_WEIGHT
