"""The cores and memory that this process may use, within the limits of its control groups."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def cores() -> int:
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([len(os.sched_getaffinity(0)), *(math.ceil(quota / period) for quota, period in quotas)])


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
