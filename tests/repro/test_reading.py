"""What a report claims, and how native names are read."""

import pytest

from bot.config.profile import load_profile
from bot.reports.read import read_report, report_from_script
from bot.repro.claims import Claims, variables_set_by
from bot.trials.elf_symbols import demangle
from bot.trials.stacks import plain_name
from bot.trials.trial import Raised

PROFILE = load_profile("tensorflow")


def report(prose="", log="", script="tf.ones(1)"):
    body = (
        f"### GPU model and memory\n\nTesla T4 GPU\n\n### Current behavior?\n\n{prose}\n\n"
        f"### Standalone code to reproduce the issue\n\n```shell\nimport tensorflow as tf\n{script}\n```\n\n"
        f"### Relevant log output\n\n```shell\n{log}\n```\n"
    )
    return read_report("Something is wrong", body, PROFILE)


def claims(*parts, **named):
    return Claims.of(report(*parts, **named), PROFILE.running)


def raised(kind, message):
    return Raised(type=kind, message=message, site=(0, 0, 0, 0), lines=[], functions=[])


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
    assert claims(**parts).gpu == on_gpu


@pytest.mark.parametrize(
    ("prose", "claimed"),
    [
        ("The second call freezes.", {"hang"}),
        ("I freeze the first layers.", set()),
        ("RSS keeps increasing.", {"leak"}),
        ("Memory is never released.", {"leak"}),
        ("I have enabled memory growth.", set()),
        ("The kernel kills Python.", {"out_of_memory"}),
    ],
)
def test_which_failures_a_report_claims(prose, claimed):
    assert {kind for kind in ("hang", "leak", "out_of_memory") if getattr(claims(prose), kind)} == claimed


def test_a_scripts_file_name_claims_nothing():
    assert not Claims.of(
        report_from_script("import tensorflow\n", PROFILE, "gpu.hang.py"), PROFILE.running
    ).hang


def test_an_exception_that_the_reporter_wishes_for_is_not_the_failure():
    refusal = raised("InvalidArgumentError", "rank must be 2")
    assert not claims("It segfaults, where InvalidArgumentError is right.").describes(refusal)
    assert not claims("It returns garbage, but should raise InvalidArgumentError.").describes(refusal)
    assert claims("It raises InvalidArgumentError on valid input.").describes(refusal)


def test_a_reported_exception_matches_by_type_and_most_of_its_words():
    said = claims(log="errors_impl.InvalidArgumentError: Expected dimension in the range [-2, 2), but got 7")
    assert said.describes(
        raised("InvalidArgumentError", "Expected dimension in the range [-2, 2), but got 91 [Op:X]")
    )
    assert not said.describes(raised("InvalidArgumentError", "Matrix size-incompatible"))
    assert not said.describes(raised("ValueError", "Expected dimension in a range"))


@pytest.mark.parametrize(
    ("parts", "value"),
    [
        ({"script": "import os\nos.environ['TF_ENABLE_ONEDNN_OPTS'] = '0'"}, "0"),
        ({"log": "$ TF_ENABLE_ONEDNN_OPTS=0 python crash.py"}, "0"),
        ({"log": "To turn them off, set the environment variable `TF_ENABLE_ONEDNN_OPTS=0`."}, None),
        ({"prose": "With TF_ENABLE_ONEDNN_OPTS=0 it works."}, None),
        ({"log": "$ TF_ENABLE_ONEDNN_OPTS=0 python a.py\n$ TF_ENABLE_ONEDNN_OPTS=1 python a.py"}, None),
    ],
)
def test_only_a_command_or_the_script_sets_a_pinned_variable(parts, value):
    assert variables_set_by(report(**parts), PROFILE.running.pinned).get("TF_ENABLE_ONEDNN_OPTS") == value


@pytest.mark.parametrize(
    ("function", "plain"),
    [
        ("ns::Op<Eigen::Device, std::complex<float> >::Compute(ns::Context*)", "ns::Op::Compute"),
        ("void ns::(anonymous namespace)::Fill<int>(int const*) const", "ns::Fill"),
        (
            "ns::Op::Compute(ns::Context*)::{lambda(long, long)#1}::operator()(long, long) const",
            "ns::Op::Compute",
        ),
        ("ns::Op::Run()::$_12::operator()() const", "ns::Op::Run"),
        ("ns::Less<int>::operator<(ns::Less<int> const&)", "ns::Less::operator<"),
        ("std::vector<int> const& ns::Get[abi:cxx11]()", "ns::Get"),
        ("operator new(unsigned long)", "operator new"),
        ("cfree", "cfree"),
    ],
)
def test_names_lose_what_changes_between_builds(function, plain):
    assert plain_name(function) == plain


def test_a_symbol_too_long_to_demangle_keeps_its_namespace():
    assert demangle("_ZN2ns2Op7ComputeEv.cold") == "ns::Op::Compute()"
    assert demangle("_ZN5Eigen8internal4EvalI" + "N2ns1AE" * 500 + "E3runEv").startswith(
        "Eigen::internal::Eval"
    )
