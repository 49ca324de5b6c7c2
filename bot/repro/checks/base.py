"""The interface that judging, minimising, bisecting and the switches use."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from bot.config.profile import Profile
from bot.config.values import Claim
from bot.findings import Leak
from bot.reports.claims.model import Claims
from bot.repro.script_flow import ScriptFlow
from bot.trials.session import HeapWatch
from bot.trials.stacks import Crash
from bot.trials.trial import Raised, Trial


@dataclass(frozen=True)
class Sample:
    """A trial, with what is needed to read it."""

    trial: Trial
    script: ScriptFlow
    crash: Crash = field(default_factory=Crash)  # where it died, or where it was stopped
    repeats: tuple[Trial, ...] = ()  # of the same script on the same build, which show what is random


@dataclass(frozen=True)
class Failure:
    """A sample that shows a claim."""

    check: "Check"
    sample: Sample
    evidence: str  # our own words, which follow "the script"
    signature: str | None  # the same for the same fault, also on another release or in another report
    raised: Raised | None = None  # the exception that is the failure
    leak: Leak | None = None
    repeatable: bool = True  # every trial showed it

    @property
    def lines(self) -> list[int]:
        """Where the script was, outermost first. Empty for a failure that has no one place."""
        return self.raised.lines if self.raised else self.sample.trial.script_lines


@dataclass(frozen=True)
class Ruling:
    """What a sample that does not show a claim is worth: an all-clear with its evidence, or else a reason."""

    reason: str | None = None
    evidence: str | None = None


@dataclass(frozen=True)
class Check(ABC):
    claim: ClassVar[Claim]
    # Whether the signature alone shows that an edited script still has the same fault. A wrong value does not.
    allows_edits: ClassVar[bool] = False

    claims: Claims
    profile: Profile
    memory_cap: int

    @abstractmethod
    def failure(self, sample: Sample) -> Failure | None:
        """None unless the sample shows the claim."""

    @abstractmethod
    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        """For a sample that does not show the claim. `failure` is this check's, on another build or set-up."""

    def heap_watch(self, script: ScriptFlow, timeout: float, earlier: Sample | None) -> HeapWatch | None:
        """How a trial should sample the heap, if this check needs that. `earlier` is the sample to confirm."""
        return None
