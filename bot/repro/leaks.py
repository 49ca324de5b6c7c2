"""Decides from heap samples whether a loop leaks."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from bot.findings import Leak
from bot.trials.session import HeapWatch, Session
from bot.trials.trial import Loop, Trial

# Clean loops drift by about 10 bytes an iteration, and a cache that warms up late by some tens of kB in all.
_LEAST_RATE = 64
_LEAST_GROWTH = 100_000
FEWEST_ITERATIONS = 10
# Where nobody spoke of a leak, a short loop that grows is more likely building something.
FEWEST_UNCLAIMED = 200
_LONGEST_WATCH_SECONDS = 8


@dataclass(frozen=True)
class Growth:
    rate: float  # bytes an iteration
    total: int
    rising: bool  # in each quarter, and faster than a clean loop drifts

    @property
    def steady(self) -> bool:
        return self.rising and self.total >= _LEAST_GROWTH


def first_watch(timeout: float) -> HeapWatch:
    return HeapWatch(min(timeout / 4, _LONGEST_WATCH_SECONDS))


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


def confirm_leak(
    session: Session, source: str, loop: Loop, timeout: float
) -> tuple[Leak | None, Trial | None]:
    """Measures again in a fresh process, and there lets go of what the script itself has gathered.

    The trial is None if the first measurement showed no leak already.
    """
    if not growth(loop.samples).steady:
        return None, None
    watch = HeapWatch(timeout, (*loop.place, loop.samples[-1][0]))
    trial = session.trial(source, timeout, fresh=True, heap=watch)
    again = next(
        (other for other in trial.loops if other.place == loop.place and len(other.samples) >= 8), None
    )
    if again and (measured := growth(again.samples)).steady and trial.released < measured.total / 2:
        return Leak(bytes_per_iteration=round(measured.rate, 1), samples=again.samples), trial
    return None, trial
