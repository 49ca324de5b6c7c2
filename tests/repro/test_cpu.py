"""The cap on CPU use, and time limits on a busy machine."""

import os
import subprocess
from contextlib import closing

import pytest

from bot.sandbox import cpu
from bot.trials.pool import Pool, SessionSpec
from tests.repro import toy

SPIN = "import time\nwhile time.process_time() < {seconds}: pass\n"
BRIEF_THREADS = """import threading, time
def spin():
    while time.thread_time() < 0.012: pass
while time.process_time() < 0.4:
    thread = threading.Thread(target=spin); thread.start(); thread.join()
"""


@pytest.fixture
def trial(toy_lab, toy_settings):
    def trial(source, timeout, cores=None):
        settings = toy_settings.model_copy(update={"sandbox_cores": cores})
        spec = SessionSpec(toy.PROFILE, toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0"))
        with closing(Pool(toy_lab.pool.uv.cache, settings)) as pool, pool.open(spec) as session:
            return session.trial(source, timeout)

    return trial


def test_a_script_over_its_share_is_paused_and_then_goes_on(trial, monkeypatch):
    monkeypatch.setattr(cpu, "_BURST_SECONDS", 0)
    done = trial(SPIN.format(seconds=0.8), 30, cores=0.25)
    assert done.outcome == "ok"
    assert done.seconds > 2


@pytest.mark.parametrize(
    "script", [SPIN.format(seconds=0.4), BRIEF_THREADS], ids=["one thread", "brief ones"]
)
def test_waiting_for_a_processor_is_not_charged(trial, script):
    core = min(os.sched_getaffinity(0))
    # A session each, since the kernel may share a core between sessions first.
    spin = ["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]
    hogs = [subprocess.Popen(spin, start_new_session=True) for _ in range(5)]
    try:
        done = trial(f"import os; os.sched_setaffinity(0, [{core}])\n" + script, 1)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert done.outcome == "ok"
    assert done.seconds > 1


def test_lowering_a_priority_writes_through_no_link(tmp_path):
    (ours := tmp_path / "ours").write_text("kept")
    (tmp_path / "proc/1").mkdir(parents=True)
    (tmp_path / "proc/1/autogroup").symlink_to(ours)
    cpu.CpuMeter(str(tmp_path / "proc"), 1).lower_sessions(10)
    assert ours.read_text() == "kept"


def test_processes_that_keep_each_other_waiting_still_run_out_of_time(trial):
    assert trial("import os\nfor _ in range(3): os.fork()\nwhile True: pass", 0.5).outcome == "timeout"
