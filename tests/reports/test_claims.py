"""What a report's words suggest, and what it quotes."""

import pytest

from bot.claims.quotes import Lean
from bot.claims.reading import Reading
from bot.claims.values import values_in
from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.reports.read import read_report, report_from_script
from bot.reports.suggestions import with_suggestions

PROFILE, CONFIG = load_profile("tensorflow"), load_config(None, "")


def report(prose="", log="", script="tf.ones(1)", title="A bug in ones"):
    body = (
        f"### Issue type\n\nBug\n\n### GPU model and memory\n\nTesla T4 GPU\n\n### Current behavior?\n\n{prose}\n\n"
        f"### Standalone code to reproduce the issue\n\n```shell\nimport tensorflow as tf\n{script}\n```\n\n"
        f"### Relevant log output\n\n```shell\n{log}\n```\n"
    )
    return read_report(title, body, PROFILE)


def claims(*parts, **named):
    return with_suggestions(report(*parts, **named), CONFIG, PROFILE).claims


def quotes(*parts, **named):
    return Reading.of(with_suggestions(report(*parts, **named), CONFIG, PROFILE), PROFILE, 2**31).quotes


@pytest.mark.parametrize(
    ("parts", "on_gpu"),
    [
        ({"prose": "It aborts when a GPU is available."}, True),
        ({"prose": "It works on the CPU but aborts with CUDA."}, True),
        ({"script": "with tf.device('/GPU:0'):\n    tf.ones(1)"}, True),
        ({"log": "F tensorflow/core/kernels/split_lib_gpu.cu.cc:12] Check failed: size > 0"}, True),
        (
            {"log": "2023-01-01 10:00:00.1: F stream_executor/cuda/cuda_dnn.cc:535] Check failed: status"},
            True,
        ),
        (
            {"log": "2023-01-01 10:00:00.1: E stream_executor/cuda/cuda_dnn.cc:92] Unable to register cuDNN"},
            False,
        ),
        ({"prose": "The result differs between CPU and GPU."}, True),
        ({"log": "I gpu_device.cc:20] Created device /job:localhost/task:0/device:GPU:0 with 950 MB"}, True),
        ({"prose": "It aborts."}, False),
        ({"prose": "It aborts on both CPU and GPU."}, False),
        ({"prose": "I have no GPU."}, False),
        ({"prose": "It aborts on the CPU. On the GPU it works."}, False),
        ({"prose": "I installed tensorflow-gpu."}, False),
        (
            {
                "log": "I cudart_stub.cc:28] Could not find cuda drivers on your machine, GPU will not be used."
            },
            False,
        ),
    ],
)
def test_whether_a_report_puts_its_failure_on_a_gpu(parts, on_gpu):
    assert (claims(**parts).needs == "gpu") == on_gpu


@pytest.mark.parametrize(
    ("parts", "kinds"),
    [
        ({"prose": "The second call freezes."}, ("hang",)),
        ({"prose": "I freeze the first layers."}, ()),
        ({"prose": "I am stuck. It does not hang."}, ()),
        ({"prose": "RSS keeps increasing."}, ("leak",)),
        ({"prose": "Memory is never released."}, ("leak",)),
        ({"prose": "I have enabled memory growth."}, ()),
        ({"prose": "I suspect data leakage."}, ()),
        ({"prose": "The kernel kills Python."}, ("out-of-memory",)),
        ({"prose": "There is no segfault, it raises ValueError."}, ("exception",)),
        ({"prose": "It segfaults, where InvalidArgumentError is right."}, ("crash",)),
        ({"prose": "Memory corruption gives a wrong gradient."}, ("crash", "wrong-result")),
        ({"prose": "It is a double free."}, ("crash",)),
        ({"prose": "It crashes.", "log": "input shape (3, 4)"}, ("crash",)),
        ({"prose": "It crashes."}, ("crash",)),
        ({"prose": "It returns 3, but should raise InvalidArgumentError."}, ("missing-error", "exception")),
        ({"title": "ones doesn't raise an error"}, ("missing-error", "exception")),
        ({"prose": "It doesn't raise an error, but the result is wrong."}, ("wrong-result", "exception")),
        ({"prose": "The result is wrong."}, ("wrong-result",)),
        ({"prose": "I get a warning.", "log": "a.py:3: UserWarning: the mask was lost"}, ("warning",)),
    ],
)
def test_which_faults_a_reports_words_suggest(parts, kinds):
    assert claims(**parts).kinds == kinds


def test_a_scripts_file_name_claims_nothing():
    script = report_from_script("import tensorflow\n", PROFILE, "gpu.hangs.py")
    alone = with_suggestions(script, CONFIG, PROFILE).claims
    assert (alone.kinds, alone.needs, alone.bare) == (("crash",), None, True)


def test_a_repository_changes_the_words():
    config = load_config("claims: {wrong-result: {keywords: [bogus]}}", "config")
    assert with_suggestions(report("It is bogus."), config, PROFILE).claims.kinds == ("wrong-result",)
    assert claims("It is bogus.").kinds == ()


def test_an_error_that_is_wished_for_is_not_one_that_was_met():
    said = quotes("It returns `3`. It should raise, as it does eagerly:\n\n```\nValueError: too large\n```")
    assert [(error.message, error.lean) for error in said.errors] == [("too large", Lean.WISHED)]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"prose": "It returns `[1 2]` instead of `[2 1]`."}, [("[1 2]", False), ("[2 1]", True)]),
        ({"prose": "NumPy gives `nan`, but this gives `0.0`."}, [("nan", True), ("0.0", False)]),
        ({"prose": "Wrong.", "script": "print(tf.ones(1))  # 3, should be 4"}, [("3", False), ("4", True)]),
        ({"prose": "Wrong. Expected output:\n\n```\n[4 5]\n```"}, [("[4 5]", True)]),
        (
            {"prose": "Wrong.", "script": "print(tf.ones(1))\n# [[1 2]\n#  [3 4]]"},
            [("[[1 2]\n[3 4]]", False)],
        ),
    ],
)
def test_a_few_words_give_a_quote_its_lean(parts, expected):
    leans = {one.value.text: one.lean is Lean.WISHED for one in quotes(**parts).values if one.value.array}
    assert list(leans.items()) == expected


@pytest.mark.parametrize(
    ("output", "label", "values"),
    [
        ("jit: tf.Tensor([1.  nan], shape=(2,), dtype=float32)", ("jit",), ("1.0", "nan")),
        ("<tf.Tensor: shape=(), dtype=int32, numpy=-7>", (), ("-7",)),
        ("tensor([[1, 2],\n        [3, 4]], device='cuda:0')", (), ("1", "2", "3", "4")),
        ("[inf +0.j nan+nanj 1.5e-07-2.j]", (), ("inf", "0.0", "nan", "nan", "1.5e-07", "-2.0")),
        ("np.float32(0.5)", (), ("0.5",)),
        ("float16 <Model at 0x7f12> True", ("float16",), ("True",)),
    ],
)
def test_values_are_read_apart_from_their_formatting(output, label, values):
    found = [value for _, value in values_in(output.splitlines())]
    assert [(value.words, value.elements) for value in found] == [(set(label), values)]


def test_log_lines_are_no_output():
    assert not list(values_in(["Epoch 1/3", "2024-01-01 10:00:00.1: I a.cc:1] 5", "src/cuda/status.cc:50"]))
