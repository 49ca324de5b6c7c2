"""Stacks come out of the sandbox, so a script can make them say anything."""

import signal
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.builds.cache import own_build
from bot.config.profile import load_profile
from bot.trials.guest.tracing import SCRIPT
from bot.trials.stacks import Symboliser, plain_name
from bot.trials.trial import Fault, Trial

PROFILE = load_profile("tensorflow")
NAMES = st.lists(st.sampled_from(["ns", "Op", "Compute", "foo_1", "operators"]), min_size=1, max_size=4)
TYPES = st.recursive(
    st.sampled_from(["int", "float const*", "ns::Context&", "(anonymous namespace)::Cell", "3ul"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["ns::Map<{}, {} >", "void (*)({}, {})", "{} [{}]"]), inner, inner
    ),
    max_leaves=5,
)
MAPPED = sorted(
    {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/" in line}
)
LIBRARIES = [path for path in MAPPED if Path(path).name.startswith(("libc.", "libm."))]
NUMBERS = st.integers(-(2**63), 2**64 - 1) | st.integers(0, 2**21)
PLACES = st.lists(
    st.tuples(st.sampled_from([*LIBRARIES, __file__, "/usr/lib", "", "\x00", "../x"]), NUMBERS), max_size=12
)
OUTPUTS = st.lists(
    st.sampled_from(["F a.cc:1] Check failed: ", "free(): ", "terminate called", "\n", "what():"]) | st.text()
).map("".join)


@pytest.fixture(scope="module")
def symboliser(tmp_path_factory):
    profile = PROFILE.model_copy(update={"module": "yaml"})
    installed = own_build(Path(sys.executable), profile, tmp_path_factory.mktemp("symbols"))
    return Symboliser(installed, PROFILE.running.stacks)


@given(NAMES, TYPES, TYPES, st.sampled_from(["", " const", "::{lambda(long)#2}::operator()(long) const"]))
def test_a_name_is_the_same_whatever_its_types(names, argument, parameter, ending):
    templated = "::".join(f"{name}<{argument} >" for name in names)
    assert plain_name(f"void {templated}({parameter}){ending}") == "::".join(names)


@given(st.lists(st.tuples(st.sampled_from([SCRIPT, "lib.py"]), st.integers(1, 10**6)), max_size=8))
def test_the_scripts_lines_are_read_from_the_thread_that_crashed(frames):
    frames = [*frames, (SCRIPT, 1)]
    crashed = "".join(f'  File "{file}", line {line} in f\n' for file, line in frames)
    other = f'Thread 0x1 (most recent call first):\n  File "{SCRIPT}", line 7 in wait\n\n'
    trial = Trial(signal=signal.SIGSEGV, python_stack=f"{other}Current thread 0x2:\n{crashed}")
    assert trial.script_lines == [line for file, line in reversed(frames) if file == SCRIPT]


@given(
    st.builds(Fault, code=NUMBERS, address=NUMBERS, stack_pointer=NUMBERS, frames=PLACES, thrown=PLACES),
    OUTPUTS,
)
def test_a_forged_fault_gives_a_bounded_crash_that_blames_nobody(symboliser, fault, output):
    crash = symboliser.analyse(Trial(signal=signal.SIGSEGV, fault=fault, output=output))
    assert (crash.site, crash.source_path) == (None, None)
    assert len(crash.frames) <= len(fault.frames)
    assert len(crash.failed_check or "") <= 300
