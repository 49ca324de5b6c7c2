"""What a crash is named after, on small libraries that are built for the purpose."""

import subprocess
import zipfile

import pytest

from bot.builds.cache import wheel_build
from bot.config.stacks import Stacks
from bot.trials.pool import SessionSpec
from bot.trials.stacks import Symboliser
from tests.repro import toy

LIBRARY = r"""
#include <cstdio>
#include <cstdlib>
namespace toy {
void Check(const char* what) { fprintf(stderr, "Check failed: %s (1 vs. 2)\n", what); abort(); }
void Dispatch(void (*code)()) { code(); }
static void Divide() { puts("/home/mytoy/mytoy/toy/ops/divide.cpp"); Check("divisor != 0"); }
}
extern "C" {
void kernel() { toy::Dispatch(toy::Divide); }
void first() { toy::Dispatch([] { toy::Check("rank >= 0"); }); }
void second() { toy::Dispatch([] { toy::Check("size > 0"); }); }
void evaluate(void (*python)()) { python(); }
}
"""
MODULE = """
native = ctypes.CDLL(os.path.dirname(__file__) + "/native.so")
def op_gather(): native.first()
def op_scatter(): native.first()
def generated():
    import shutil
    return ctypes.CDLL(shutil.copy(native._name, "/tmp/generated.so")).first
"""
RULES = Stacks(
    namespaces=("toy::",),
    source_roots=("toy",),
    ignore=("toy::Check", "first|second"),
    dispatchers={"kernel": ("toy::Dispatch",)},
    operations=(r"\.py:op_(\w+)",),
    failed_checks=("Check failed.*",),
)


@pytest.fixture(scope="module")
def crash_of(toy_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    (folder / "divide.cpp.AVX2.cpp").write_text(LIBRARY)
    subprocess.run(
        ["g++", "-shared", "-fPIC", "-o", "native.so", "divide.cpp.AVX2.cpp"], cwd=folder, check=True
    )
    wheel = toy.build_wheel(folder, "toy", "3.0", toy.COMMON + MODULE)
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.write(folder / "native.so", "toy/native.so")
    with toy_lab.pool.open(SessionSpec(toy.PROFILE, wheel_build(wheel), wheel=wheel)) as session:
        symboliser = Symboliser(session.installed, RULES)
        yield lambda code: symboliser.analyse(session.trial(f"import ctypes, toy\n{code}", 30))


def test_a_kernel_is_named_with_its_path_in_the_repository(crash_of):
    crash = crash_of("toy.native.kernel()")
    assert (crash.site, crash.source_path) == ("toy::Divide", "toy/ops/divide.cpp")
    assert crash.in_runtime and not crash.generated


@pytest.mark.parametrize(
    ("code", "site"),
    [
        ("toy.op_gather()", "kernel of gather"),
        ("toy.op_scatter()", "kernel of scatter"),
        ("toy.native.first()", "kernel: rank >= 0"),
        ("toy.native.second()", "kernel: size > 0"),
    ],
)
def test_checks_under_one_dispatcher_are_told_apart(crash_of, code, site):
    assert crash_of(code).site == site


def test_generated_code_is_not_blamed_on_what_ran_the_python_around_it(crash_of):
    crash = crash_of("toy.native.evaluate(ctypes.CFUNCTYPE(None)(lambda: toy.generated()()))")
    assert (crash.site, crash.source_path, crash.generated, crash.in_runtime) == (None, None, True, True)
