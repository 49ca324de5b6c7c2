"""How many reports a machine runs at once."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bot.jobs.sweep.turns import Turns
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


@pytest.mark.parametrize(("busy_ticks", "joins"), [(100, True), (200, False)])
def test_a_further_report_starts_only_while_a_core_is_idle(busy_ticks, joins, tmp_path, monkeypatch):
    watched = []

    def sleep(seconds):
        watched.append(seconds)
        ticks = round(sum(watched) * busy_ticks / 2)
        (tmp_path / "proc/stat").write_text("".join(f"cpu{n} {ticks} 0 0 9 9 0 0 0 0 0\n" for n in range(3)))

    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text("0::/\n")
    sleep(0)
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(machine, "time", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    turns = Turns(1, stopped=lambda: len(watched) > 5)
    with turns.take(), ThreadPoolExecutor(1) as other:
        other.submit(lambda: turns.take().__enter__()).result()
    assert (len(watched) == 2) == joins
