"""Real crashes on real TensorFlow wheels."""

import json
from pathlib import Path

import pytest

from bot.claims import leaks
from bot.claims.errors import obstacle
from bot.cli import main
from bot.config.profile import load_profile
from bot.reports.read import read_report
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings
from bot.trials.pool import SessionSpec
from bot.trials.session import HeapWatch
from bot.trials.stacks import Symboliser

CASES = Path(__file__).parent / "cases"
PROFILE = load_profile("tensorflow")
KERNELS = "tensorflow/core/kernels"


@pytest.fixture(scope="module")
def lab():
    with Lab(Settings().cache) as lab:
        yield lab


@pytest.fixture(scope="module")
def session(lab):
    with lab.pool.open(SessionSpec(PROFILE, lab.pool.find(PROFILE, "cpu", "2.17.0"))) as session:
        yield session


def run(session, code, **options):
    return session.trial(f"import tensorflow as tf\n{code}", 120, **options)


def crash_of(session, code):
    trial = run(session, code)
    return trial, Symboliser(session.installed, PROFILE.running.stacks).analyse(trial)


@pytest.mark.parametrize(
    ("code", "outcome", "site", "path", "check"),
    [
        pytest.param(
            "tf.transpose(tf.ones([2, 2]), perm=[-1, 0])",
            "abort",
            "tensorflow::TransposeOp::Compute",
            f"{KERNELS}/transpose_op.cc",
            "Check failed: d >= 0 (0 vs. -1)",
            id="a failed check in a helper",
        ),
        pytest.param(
            "tf.raw_ops.Transpose(x=tf.ones([2, 1]), perm=[-1, 0])",
            "abort",
            "tensorflow::TransposeOp::Compute",
            f"{KERNELS}/transpose_op.cc",
            "Check failed: d >= 0 (0 vs. -1)",
            id="the same through another API",
        ),
        pytest.param(
            "tf.nn.depth_to_space(tf.ones([1, 1, 1, 4]), 65536)",
            "fpe",
            "tensorflow::DepthToSpaceOp::Compute",
            f"{KERNELS}/depthtospace_op.cc",
            None,
            id="a division by zero",
        ),
        pytest.param(
            "tf.raw_ops.AudioSpectrogram(input=tf.ones([12, 4]), window_size=-94, stride=83)",
            "segfault",
            "tensorflow::Spectrogram::Initialize",
            f"{KERNELS}/spectrogram_op.cc",
            None,
            id="a C++ exception that escapes",
        ),
        pytest.param(
            "tf.signal.rfft([1.0, 2.0], [0])",
            "abort",
            "tensorflow::DuccFftImpl",
            f"{KERNELS}/fft_ops.cc",
            "Assertion failure axis length mismatch",
            id="an abort in another library",
        ),
    ],
)
def test_a_crash_is_traced_to_its_kernel(session, code, outcome, site, path, check):
    trial, crash = crash_of(session, code)
    assert (trial.outcome, trial.script_lines) == (outcome, [2])
    assert (crash.site, crash.source_path, crash.failed_check) == (site, path, check)
    assert not crash.memory_corruption


@pytest.mark.parametrize(
    ("code", "address", "corruption"),
    [
        ("ctypes.string_at(8, 4)", 8, False),
        ("ctypes.string_at(0x4000_0000_0000, 4)", 0x4000_0000_0000, True),
        ("ctypes.string_at(0x4141_4141_4141_4141, 4)", None, True),
        ("ctypes.CFUNCTYPE(None)(16)()", 16, False),
        ("libc = ctypes.CDLL(None); libc.free(ctypes.byref((ctypes.c_char * 999)(), 17))", None, True),
    ],
    ids=["near null", "wild", "not canonical", "a call through a bad pointer", "a bad free"],
)
def test_signs_of_memory_corruption(session, code, address, corruption):
    trial, crash = crash_of(session, f"import ctypes\n{code}")
    assert trial.crashed and len(crash.frames) > 5
    assert (crash.fault_address, crash.memory_corruption) == (address, corruption)


def test_a_stack_overflow_has_frames_and_is_no_corruption(session):
    code = "import sys, functools\nsys.setrecursionlimit(10**8)\nf = len\n"
    code += "for _ in range(10**6): f = functools.partial(type(f).__call__, f)\nf('')"
    trial, crash = crash_of(session, code)
    assert (trial.outcome, bool(crash.frames), crash.memory_corruption) == ("segfault", True, False)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (
            "tf.raw_ops.SparseMatrixZeros(dense_shape=tf.constant([[42]], tf.int64), type=tf.float64)",
            "needs-gpu",
        ),
        ("tf.raw_ops.Sin(x=tf.constant([1], tf.uint8))", None),
        ("tf.lite.Interpreter(model_path='model.tflite')", "needs-file"),
        ("tf.io.read_file('image.png')", "needs-file"),
        ("tf.saved_model.load('model')", "needs-file"),
        ("tf.contrib.layers", "missing-api"),
        ("tf.matmul(tf.ones([2, 3]), tf.ones([2, 3]))", None),
    ],
)
def test_what_a_script_lacks_is_read_from_its_exception(session, code, reason):
    assert obstacle(run(session, code).exception, PROFILE) == reason


@pytest.mark.parametrize(("setup", "leaking"), [("tf.random.set_seed(11)", True), ("", False)])
def test_the_heap_tells_a_leak_from_a_clean_loop(session, setup, leaking):
    trial = run(session, f"{setup}\nfor _ in range(600):\n    tf.random.uniform([8])", heap=HeapWatch(8))
    samples = [(turn, in_heap) for turn, in_heap, _ in leaks.main_loop(trial, 10).samples]
    assert leaks.growth(samples).rising == leaking


def test_forks_do_not_share_random_numbers(session):
    assert len({run(session, "import numpy; print(numpy.random.rand())").output for _ in range(2)}) == 2


def test_a_graph_op_that_is_now_refused_as_it_is_built_is_fixed(lab):
    body = f"It aborts.\n\n```python\n{(CASES / 'irfft-graph-single-bin.txt').read_text()}```"
    report = read_report("A transform of one bin aborts", body, PROFILE)
    verdict = lab.reproduce(report, PROFILE, ReproOptions(versions=("2.21.0", "2.22.0")))
    assert [(run.outcome, run.reason) for run in verdict.runs] == [("abort", None), ("exception", None)]
    assert (verdict.verdict, verdict.runs[0].signature) == ("fixed", "tensorflow::DuccFftImpl")


def test_the_command_reproduces_and_minimises_a_crash(tmp_path, capsys, session):
    script = tmp_path / "crash.py"
    script.write_text((CASES / "raggedtotensor-empty-values.txt").read_text())
    with pytest.raises(SystemExit) as exit:
        main(["repro", str(script), "--versions", "2.21.0", "--minimize", "--json"])
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    (found,) = result["runs"]
    assert (exit.value.code, result["verdict"], result["reason"]) == (0, "reproduced", None)
    assert (found["build"], found["outcome"], found["fault_address"]) == (
        "tensorflow-cpu 2.21.0",
        "segfault",
        0,
    )
    assert found["source_path"] == f"{KERNELS}/ragged_tensor_to_tensor_op.cc"
    assert "Minimising" in printed.err and result["minimized"] in result["comment"]
    assert len(result["minimized"].splitlines()) <= 8
    assert crash_of(session, result["minimized"])[1].site == found["signature"], "on another release"


def test_forks_draw_different_random_numbers(session):
    code = "import numpy; print(numpy.random.rand(), float(tf.random.uniform([])))"
    first, second = (run(session, code).output.splitlines()[-1].split() for _ in range(2))
    assert all(float(one) != float(other) for one, other in zip(first, second, strict=True))
