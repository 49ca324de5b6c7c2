"""The cores and memory that this process may use, within the limits of its control groups."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def cores() -> int:
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([len(os.sched_getaffinity(0)), *(math.ceil(quota / period) for quota, period in quotas)])


def has_idle_core(seconds: float) -> bool:
    """Watches for that long. A quarter of a core counts as one."""
    before = _busy_seconds()
    time.sleep(seconds)
    return (_busy_seconds() - before) / seconds < cores() - 0.25


def _busy_seconds() -> float:
    ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
    rows = [row for row in map(str.split, (ROOT / "proc/stat").read_text().splitlines()) if row[0] in ours]
    # Columns 4 and 5 are idle time, and those after 8 repeat earlier ones.
    return sum(int(ticks) for row in rows for ticks in (*row[1:4], *row[6:9])) / os.sysconf("SC_CLK_TCK")


def memory() -> int:
    """In bytes."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(size for (size,) in limits)])


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for our group and each above it that sets a limit. Version 2 names no controller."""
    for line in (ROOT / "proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = ROOT / "sys/fs/cgroup" / controller / level
            with suppress(OSError, ValueError):  # no such file, or "max"
                numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
                if numbers[0] > 0:
                    yield numbers
