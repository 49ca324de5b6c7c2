"""Samples the heap at the top of the script's loops. Resident memory is far too noisy for this."""

from __future__ import annotations

import ast
import collections
import ctypes
import gc
import os
import sys
import time
from types import FrameType
from typing import Any, Iterator

from .cuda import has_used_gpu
from .record import Record

_MOST_SAMPLES = 64
_MOST_LOOPS = 30
_FEWEST_TO_STOP = 12
_GROWTH_TO_STOP = 500 << 20  # a fast leak is measured before it meets the memory cap
_SMALL_OBJECT_BYTES = 48  # Python keeps small objects outside malloc, and tells only their number
_CONTAINERS = (list, dict, set, collections.deque, bytearray)


class _Mallinfo2(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


class _Loop:
    def __init__(self) -> None:
        self.iterations, self.stride = 0, 1
        self.samples: list[tuple[int, int, int]] = []
        self.started = self.sampled = time.monotonic()


class HeapWatch:
    """Ends the trial once a loop has run for `seconds`, or has come to `stop_at`: line, offset and count."""

    def __init__(
        self, record: Record, source: str, seconds: float, stop_at: list[int] | None, gpu_memory: str
    ) -> None:
        self._gpu_memory = gpu_memory
        self._record, self._seconds, self._stop_at = record, seconds, stop_at
        loops = (node for node in ast.walk(ast.parse(source)) if isinstance(node, (ast.For, ast.While)))
        self._lines = {loop.body[0].lineno for loop in loops}
        self._loops: dict[tuple[int, int], _Loop] = {}
        self._lengths: dict[int, int] = {}
        self._mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None)  # glibc 2.33 and later
        if self._mallinfo:
            self._mallinfo.restype = _Mallinfo2

    def on_line(self, frame: FrameType) -> None:
        if frame.f_lineno not in self._lines or not self._mallinfo:
            return
        place = (frame.f_lineno, frame.f_lasti)
        if place not in self._loops:
            gc.collect()
            gc.freeze()  # or each sample would walk all that the imports made
            self._loops[place] = _Loop()
        loop = self._loops[place]
        loop.iterations += 1
        if self._stop_at and place == tuple(self._stop_at[:2]):
            if loop.iterations == self._stop_at[2] // 2:
                self._lengths = {id(held): len(held) for held in _containers(frame)}
            if loop.iterations == self._stop_at[2]:
                self._sample(loop)
                self._finish(released=self._release(frame))
        if loop.iterations % loop.stride == 0:
            self._sample(loop)
            long_enough = loop.sampled - loop.started > self._seconds
            large_enough = sum(loop.samples[-1][1:]) - sum(loop.samples[0][1:]) > _GROWTH_TO_STOP
            if not self._stop_at and loop.iterations >= _FEWEST_TO_STOP and (long_enough or large_enough):
                self._finish(released=0)

    def report(self) -> None:
        if has_used_gpu() and not self._gpu_memory:  # a flat heap would say nothing of the device
            return
        longest = sorted(self._loops.items(), key=lambda item: item[1].started - item[1].sampled)
        self._record.note(
            loops=[
                {"place": place, "seconds": loop.sampled - loop.started, "samples": loop.samples}
                for place, loop in longest[:_MOST_LOOPS]
            ]
        )

    def _bytes(self) -> tuple[int, int]:
        """Those in the heap or on the GPU, and those that were mapped past malloc."""
        assert self._mallinfo
        gc.collect()
        counts = self._mallinfo().counts
        arenas, large_blocks, in_use = counts[0], counts[4], counts[7]
        with open("/proc/self/status") as status:
            mapped = sum(
                int(line.split()[1]) << 10 for line in status if line.startswith(("VmData", "RssShmem"))
            )
        small_objects = sys.getallocatedblocks() * _SMALL_OBJECT_BYTES
        on_gpu = eval(self._gpu_memory, {}) if self._gpu_memory and has_used_gpu() else 0
        return large_blocks + in_use + small_objects + on_gpu, mapped - arenas - large_blocks

    def _sample(self, loop: _Loop) -> None:
        if len(loop.samples) == _MOST_SAMPLES:
            loop.samples, loop.stride = loop.samples[1::2], loop.stride * 2
            if loop.iterations % loop.stride and not self._stop_at:
                return
        loop.samples.append((loop.iterations, *self._bytes()))
        loop.sampled = time.monotonic()

    def _release(self, frame: FrameType) -> int:
        """What the script itself has gathered since the halfway mark is no leak of the runtime's."""
        before = sum(self._bytes())
        for held in _containers(frame):
            length = self._lengths.get(id(held), len(held))
            while len(held) > length:
                held.popitem() if isinstance(held, dict) else held.pop()
        return before - sum(self._bytes())

    def _finish(self, released: int) -> None:
        self.report()
        self._record.note(stopped_early=True, released=released, used_gpu=has_used_gpu())
        os._exit(0)


def _containers(frame: FrameType) -> list[Any]:
    """The containers that the script's variables hold, directly or inside its own objects."""

    def within(values: list[Any], depth: int) -> Iterator[Any]:
        for value in values:
            if type(value).__module__ == "__main__" and depth:
                yield from within(list(getattr(value, "__dict__", {}).values()), depth - 1)
            elif isinstance(value, _CONTAINERS):
                yield value
                if depth and len(value) <= 100:
                    yield from within(list(value.values() if isinstance(value, dict) else value), depth - 1)

    variables = dict(frame.f_globals)
    caller: FrameType | None = frame
    values = []
    while caller and caller.f_globals is frame.f_globals:
        values += list(caller.f_locals.values()) if caller.f_locals is not frame.f_globals else []
        caller = caller.f_back
    values += [value for name, value in variables.items() if not name.startswith("__")]
    return list(within(values, 3))
