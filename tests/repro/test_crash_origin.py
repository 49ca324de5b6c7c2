"""Whose crash it is: the runtime's, or the script's own."""

import pytest

from bot.trials.pool import SessionSpec
from bot.trials.stacks import Symboliser
from tests.repro import toy

IMPORTS = "import ctypes, faulthandler, os, signal, toy\n"
DOUBLE_FREE = """
toy.libc.malloc.restype = ctypes.c_void_p
block = ctypes.c_void_p(toy.libc.malloc(24))
toy.libc.free(block); toy.libc.free(block)
"""


@pytest.fixture(scope="module")
def crash_of(toy_lab):
    pool = toy_lab.pool
    with pool.open(SessionSpec(toy.PROFILE, pool.find(toy.PROFILE, "cpu", "0.6.0"))) as session:

        def crash_of(source):
            trial = session.trial(IMPORTS + source, 30)
            assert trial.crashed
            return Symboliser(session.installed, toy.PROFILE.running.stacks).analyse(trial)

        yield crash_of


@pytest.mark.parametrize(
    "source",
    [
        "toy.add(1, 2); os.abort()",
        "os.kill(os.getpid(), signal.SIGSEGV)",
        "os.kill(os.getpid(), signal.SIGTERM)",
        "signal.raise_signal(signal.SIGFPE)",
        "faulthandler._sigsegv()",
        "ctypes.string_at(0)",
        "toy.libc.abort()",
        "class Own:\n    def __add__(self, other): os.abort()\ntoy.add(Own(), 1)",
        DOUBLE_FREE,
    ],
)
def test_a_script_that_brings_itself_down_is_not_the_runtimes_crash(crash_of, source):
    assert not crash_of(source).in_runtime


@pytest.mark.parametrize(
    "source",
    [
        "toy.segfault()",
        "toy.reshape(-1)",
        "import threading; threading.Thread(target=toy.segfault).start(); toy.hang()",
    ],
)
def test_a_crash_under_the_runtimes_code_is_the_runtimes(crash_of, source):
    assert crash_of(source).in_runtime


@pytest.mark.parametrize("ending", ["os.abort()", "toy.reshape(-1)", "toy.segfault()"])
def test_printing_the_allocators_words_breaks_no_heap(crash_of, ending):
    crash = crash_of(f"print('free(): invalid pointer'); {ending}")
    assert (crash.broken_heap, crash.memory_corruption, crash.failed_check) == (False, False, None)


def test_the_allocators_own_abort_is_a_broken_heap(crash_of):
    crash = crash_of(DOUBLE_FREE)
    assert crash.broken_heap and crash.failed_check.startswith("free(): double free")
