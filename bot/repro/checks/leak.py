"""A loop leaks memory, as samples of the heap show."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from bot.findings import Leak
from bot.repro.checks.base import Check, Failure, Ruling, Sample
from bot.repro.reach import stopped_by
from bot.repro.script_flow import ScriptFlow
from bot.trials.session import HeapWatch
from bot.trials.trial import Loop, Trial

# Clean loops drift by about 10 bytes an iteration, and a cache that warms up late by some tens of kB in all.
_LEAST_RATE = 64
_LEAST_GROWTH = 100_000
_FEWEST_ITERATIONS = 10
# Where nobody spoke of a leak, a short loop that grows is more likely building something.
_FEWEST_UNCLAIMED = 200
_LONGEST_WATCH_SECONDS = 8
_SHARE_OF_A_LEAK = 0.05  # of the rate on a release that leaks, below which a short loop has stopped leaking
HEAP_FLAT = "keeps its heap flat in the loop"


@dataclass(frozen=True)
class Growth:
    rate: float  # bytes an iteration
    total: int
    rising: bool  # in each quarter, and faster than a clean loop drifts

    @property
    def steady(self) -> bool:
        return self.rising and self.total >= _LEAST_GROWTH


class LeakCheck(Check):
    claim = "leak"

    def heap_watch(self, script: ScriptFlow, timeout: float, earlier: Sample | None) -> HeapWatch | None:
        """The second measurement stops where the first did, and lets go of what the script itself has gathered."""
        if earlier and (loop := self._loop(earlier.trial)):
            return HeapWatch(timeout, (*loop.place, loop.samples[-1][0]))
        return HeapWatch(min(timeout / 4, _LONGEST_WATCH_SECONDS)) if script.has_loop else None

    def failure(self, sample: Sample) -> Failure | None:
        loop = self._loop(sample.trial)
        if not (
            loop and (measured := growth(loop.samples)).steady and sample.trial.released < measured.total / 2
        ):
            return None
        leak, call = (
            Leak(bytes_per_iteration=round(measured.rate, 1), samples=loop.samples),
            sample.script.call_in_question,
        )
        return Failure(self, sample, "leaks memory", call and f"leak in {call}", leak=leak)

    def rule(self, sample: Sample, failure: Failure | None) -> Ruling:
        trial, loop = sample.trial, self._loop(sample.trial)
        if loop and not trial.exception:
            measured = growth(loop.samples)
            slight = (
                failure
                and failure.leak
                and measured.rate < failure.leak.bytes_per_iteration * _SHARE_OF_A_LEAK
            )
            if not measured.rising or slight or (measured.steady and trial.released >= measured.total / 2):
                return Ruling(evidence=HEAP_FLAT)
        reason = stopped_by(sample, self.profile)
        if reason is None and trial.exception:
            reason = "earlier-error"
        return Ruling(reason or "leak-not-measured")

    def _loop(self, trial: Trial) -> Loop | None:
        claimed = self.claim in self.claims.kinds
        return (
            None if trial.crashed else main_loop(trial, _FEWEST_ITERATIONS if claimed else _FEWEST_UNCLAIMED)
        )


def main_loop(trial: Trial, fewest: int) -> Loop | None:
    """Of the loops that took most of the time, the outermost."""
    loops = [loop for loop in trial.loops if len(loop.samples) >= 8 and loop.samples[-1][0] >= fewest]
    longest = max((loop.seconds for loop in loops), default=0)
    return min(
        (loop for loop in loops if loop.seconds >= longest / 2),
        key=lambda loop: loop.samples[-1][0],
        default=None,
    )


def growth(samples: list[tuple[int, int]]) -> Growth:
    """The first half is warm-up. A leak grows in each quarter of the rest, where a cache grows in steps."""
    later = samples[len(samples) // 2 - 1 :]
    marks = [later[round(quarter * (len(later) - 1) / 4)] for quarter in range(5)]
    slopes = [(after[1] - before[1]) / max(after[0] - before[0], 1) for before, after in pairwise(marks)]
    rate, total = median(slopes), later[-1][1] - later[0][1]
    return Growth(rate, total, rate >= _LEAST_RATE and min(slopes) >= rate / 4)
