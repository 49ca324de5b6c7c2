"""How many reports a machine runs at once."""

import os

import pytest

from bot.sandbox import machine
from bot.settings import ReproSettings
from bot.trials.pool import default_jobs

GB = 1 << 30


@pytest.mark.parametrize(
    ("groups", "files", "jobs"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 16),
        ("0::/a/b", {"a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"memory.max": 8 * GB}, 2),
        ("0::/", {"memory.max": GB}, 1),
        ("2:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": 400000, "cpu/cpu.cfs_period_us": 100000}, 4),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 16),
        ("4:memory:/x", {"memory/x/memory.limit_in_bytes": 20 * GB}, 5),
    ],
)
def test_jobs_fit_the_limits_of_the_control_groups(groups, files, jobs, tmp_path, monkeypatch):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": groups}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)))
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 128, "SC_PAGE_SIZE": GB}.get)
    assert default_jobs(ReproSettings(_env_file=None, sandbox_memory_mb=2048)) == jobs
