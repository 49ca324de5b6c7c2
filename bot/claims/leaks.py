"""Whether a loop leaks memory, as samples of the heap show."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from bot.claims.record import Loop, Record
from bot.claims.seen import Seen
from bot.findings import Leak

# Clean loops drift by about 10 bytes an iteration, and a cache that warms up late by some tens of kB in all.
_LEAST_RATE = 64  # bytes an iteration, for a leak
_LEAST_GROWTH = 100_000  # bytes in all, for a leak
_LEAST_MAPPED_GROWTH = 8_000_000  # allocators take and return pages by the megabyte
_SHARE_OF_A_LEAK = 0.05  # of the rate on a release that leaks, below which a short loop has stopped leaking


@dataclass(frozen=True)
class Growth:
    rate: float  # bytes an iteration
    total: int
    rising: bool  # in each quarter, and faster than a clean loop drifts
    samples: list[tuple[int, int]]


def main_loop(record: Record, fewest: int) -> Loop | None:
    """Of the loops that took most of the time, the outermost."""
    loops = [loop for loop in record.loops if len(loop.samples) >= 8 and loop.samples[-1][0] >= fewest]
    longest = max((loop.seconds for loop in loops), default=0)
    long_ones = (loop for loop in loops if loop.seconds >= longest / 2)
    return min(long_ones, key=lambda loop: loop.samples[-1][0], default=None)


def growth(samples: list[tuple[int, int]]) -> Growth:
    """The first half is warm-up. A leak grows in each quarter of the rest, where a cache grows in steps."""
    later = samples[len(samples) // 2 - 1 :]
    marks = [later[round(quarter * (len(later) - 1) / 4)] for quarter in range(5)]
    slopes = [(after[1] - before[1]) / max(after[0] - before[0], 1) for before, after in pairwise(marks)]
    rate, total = median(slopes), later[-1][1] - later[0][1]
    return Growth(rate, total, rate >= _LEAST_RATE and min(slopes) >= rate / 4, samples)


def leak_in(record: Record, fewest: int) -> Leak | None:
    measured = _growth_in(record, fewest)
    if measured and measured.rising and measured.total >= max(_LEAST_GROWTH, 2 * record.released):
        return Leak(bytes_per_iteration=round(measured.rate, 1), samples=measured.samples)
    return None


def stays_flat(seen: Seen, fewest: int, leak: Leak | None = None) -> bool:
    """Whether the script raised nothing, and its last measurement shows no leak."""
    return not seen.record.exception and any(is_flat(one, fewest, leak) for one in seen.measured[:1])


def is_flat(record: Record, fewest: int, leak: Leak | None = None) -> bool:
    """Whether a loop was measured, and does not leak. `leak` is that of another build."""
    measured = _growth_in(record, fewest)
    if measured is None:
        return False
    if measured.total >= _LEAST_GROWTH and _has_an_outer_loop(record, fewest):
        return False
    is_slight = leak is not None and measured.rate < leak.bytes_per_iteration * _SHARE_OF_A_LEAK
    return not measured.rising or is_slight or _LEAST_GROWTH <= measured.total < 2 * record.released


def _has_an_outer_loop(record: Record, fewest: int) -> bool:
    """One that turned too seldom to be measured may leak at each turn, which the main loop sees as steps."""
    loop = main_loop(record, fewest)
    return loop is not None and any(
        one.samples and 1 < one.samples[-1][0] < loop.samples[-1][0] and one.seconds >= loop.seconds / 2
        for one in record.loops
    )


def _growth_in(record: Record, fewest: int) -> Growth | None:
    loop = main_loop(record, fewest) if record.survived else None
    if loop is None:
        return None
    heap = growth([(turn, in_heap) for turn, in_heap, _ in loop.samples])
    mapped = growth([(turn, past_it) for turn, _, past_it in loop.samples])
    is_large = mapped.rising and mapped.total >= _LEAST_MAPPED_GROWTH
    return mapped if is_large and not (heap.rising and 4 * heap.total > mapped.total) else heap
