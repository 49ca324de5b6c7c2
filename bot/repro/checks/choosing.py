"""Which checks a report gets."""

from dataclasses import dataclass

from bot.config.profile import Profile
from bot.config.values import Claim
from bot.reports.claims.model import Claims
from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.checks.crash import CrashCheck
from bot.repro.checks.exception import ExceptionCheck
from bot.repro.checks.hang import HangCheck
from bot.repro.checks.leak import LeakCheck
from bot.repro.checks.missing_error import MissingErrorCheck
from bot.repro.checks.out_of_memory import OutOfMemoryCheck
from bot.repro.checks.warning import WarningCheck
from bot.repro.checks.wrong_result import WrongResultCheck
from bot.repro.reach import stopped_by

_CHECKS = (
    *(CrashCheck, LeakCheck, HangCheck, OutOfMemoryCheck),
    *(ExceptionCheck, MissingErrorCheck, WarningCheck, WrongResultCheck),
)
BY_OUTPUT: frozenset[Claim] = frozenset({"wrong-result", "missing-error", "warning"})


@dataclass(frozen=True)
class Checks:
    claimed: tuple[Check, ...]  # the likeliest first
    unclaimed: tuple[Check, ...]  # what counts as a failure if it shows, though the report does not say it
    profile: Profile
    why_none: str  # the reason to give when nothing is claimed that can be tested here
    on_gpu: bool = False

    @property
    def all(self) -> tuple[Check, ...]:
        return *self.claimed, *self.unclaimed

    def failure(self, sample: Sample) -> Failure | None:
        if self.on_gpu and sample.trial.used_gpu is False and not sample.trial.crashed:
            return None  # what the CPU computed is not what was asked for
        return next(filter(None, (check.failure(sample) for check in self.all)), None)

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        """An all-clear needs the check that failed elsewhere, or else the likeliest, with no doubt from the others."""
        if self.on_gpu and not sample.trial.used_gpu and sample.trial.outcome in {"ok", "exception"}:
            return Ruling(stopped_by(sample, self.profile) or "gpu-unused")
        if failure:
            return failure.check.rule(sample, failure)
        if not self.claimed:
            return Ruling(stopped_by(sample, self.profile) or self.why_none)
        first, *others = (check.rule(sample, None) for check in self.claimed)
        doubts = (other for other in others if other.reason not in {None, "nothing-to-check"})
        return first if first.reason else next(doubts, first)


def checks_for(claims: Claims, profile: Profile, memory_cap: int, *, on_gpu: bool) -> Checks:
    kinds, why_none = list(claims.kinds), "nothing-to-check"
    if claims.needs_for_certain and not (on_gpu and claims.needs == "gpu"):
        # What this machine computes or prints is not what the report is about.
        kinds, unclaimed = [kind for kind in kinds if kind not in BY_OUTPUT], []
        why_none = f"needs-{claims.needs}"
    else:
        unclaimed = ["wrong-result"] if claims.bare or not kinds else []
    if not (claims.errors or any(quote.pasted for quote in claims.outputs)):  # nothing says that it survives
        unclaimed.append("crash")
    if "missing-error" not in claims.kinds and claims.outputs:
        unclaimed.append("exception")
    if claims.bare or "out-of-memory" in kinds:
        unclaimed.append("leak")
    made = {check.claim: check(claims, profile, memory_cap) for check in _CHECKS}
    others = (check for kind, check in made.items() if kind in unclaimed and kind not in kinds)
    return Checks(tuple(made[kind] for kind in kinds), tuple(others), profile, why_none, on_gpu)
