"""Tells whether a loop leaks, by glibc's own count. Resident memory is far too noisy for this."""

from __future__ import annotations

import ctypes
import gc
import sys
from statistics import median
from typing import Callable
from unittest import SkipTest

_ROUNDS = 5  # the median of these ignores a cache that fills once
_MOST_BYTES = 16  # for each iteration: half of the least that malloc hands out
_SMALL_OBJECT_BYTES = 48  # Python keeps small objects outside malloc, and tells only their number


class _Mallinfo2(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


def heap_bytes() -> int:
    mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None)
    if mallinfo is None:
        raise SkipTest("measuring the heap needs glibc 2.33 or later")
    mallinfo.restype = _Mallinfo2
    sys._clear_type_cache()  # it fills slowly with the names of attributes
    gc.collect()
    counts = mallinfo().counts
    mapped, in_use = counts[4], counts[7]
    return int(mapped + in_use) + sys.getallocatedblocks() * _SMALL_OBJECT_BYTES


def _fastest_growth(
    step: Callable[[], object], iterations: int, meters: dict[str, Callable[[], int]]
) -> tuple[float, str]:
    readings: dict[str, list[int]] = {name: [] for name in meters}
    for _ in range(_ROUNDS + 1):  # the first warms up
        for _ in range(iterations):
            step()
        for name, meter in meters.items():
            readings[name].append(meter())
    return max(
        (median(after - before for before, after in zip(sizes, sizes[1:])) / iterations, name)
        for name, sizes in readings.items()
    )


def stays_flat(
    step: Callable[[], object], iterations: int = 100, gpu_bytes: Callable[[], int] | None = None
) -> None:
    meters = {"the heap": heap_bytes, **({"GPU memory": gpu_bytes} if gpu_bytes else {})}
    rate, name = _fastest_growth(step, iterations, meters)
    if rate > _MOST_BYTES:  # each of the runtime's threads fills a cache of its own, but only for a while
        rate, name = _fastest_growth(step, 4 * iterations, meters)
    assert rate <= _MOST_BYTES, f"leak: {name} grows by {rate:,.0f} bytes an iteration"
