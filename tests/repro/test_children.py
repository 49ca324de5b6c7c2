"""Crashes in a script's child processes."""

import pytest

from bot.trials.pool import SessionSpec
from bot.trials.stacks import Symboliser
from tests.repro import toy

WORKERS = """import multiprocessing, toy
def work(_):
    toy.segfault()
if __name__ == "__main__":
    context = multiprocessing.get_context({method!r})
    {use}
"""
PROGRAM = """import subprocess, sys
subprocess.run([sys.executable, "-c", "import toy; toy.segfault()"], check={check})
"""
CRASHES = {
    "a forked pool": WORKERS.format(method="fork", use="context.Pool(3).map(work, range(3))"),
    "a spawned pool": WORKERS.format(method="spawn", use="context.Pool(2).map(work, range(2))"),
    "a process never joined": WORKERS.format(
        method="fork", use="context.Process(target=work, args=[0]).start()"
    ),
    "a program, ignored": PROGRAM.format(check=False),
    "a program, checked": PROGRAM.format(check=True),
}


@pytest.fixture
def session(toy_lab):
    with toy_lab.pool.open(
        SessionSpec(toy.PROFILE, toy_lab.pool.find(toy.PROFILE, "cpu", "1.4.0"))
    ) as session:
        yield session


@pytest.mark.parametrize("fresh", [False, True], ids=["forked", "fresh"])
@pytest.mark.parametrize("case", CRASHES)
def test_a_childs_crash_is_the_trials_with_its_stack(session, case, fresh):
    trial = session.trial(CRASHES[case], 3000, fresh=fresh, trace=True)
    assert (trial.outcome, trial.in_child) == ("segfault", True)
    frames = Symboliser(session.installed, toy.PROFILE.running.stacks).analyse(trial).frames
    assert any("ffi" in (frame.library or "") + frame.function for frame in frames)
    assert "in segfault" in trial.python_stack


@pytest.mark.parametrize(
    "ending", ["child.terminate()", "child.kill()", "os.kill(child.pid, signal.SIGABRT)"]
)
def test_ending_ones_own_child_is_no_crash(session, ending):
    source = f"""import multiprocessing, os, signal, toy
child = multiprocessing.get_context("fork").Process(target=toy.hang)
child.start()
{ending}
child.join()
assert child.exitcode < 0
"""
    assert session.trial(source, 30).outcome == "ok"
    crash = session.trial(source + "toy.segfault()", 30)
    assert (crash.outcome, crash.in_child, crash.script_lines) == ("segfault", False, [7])
