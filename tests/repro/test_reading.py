"""Which pinned variables a report sets, and how native names are read."""

import pytest

from bot.config.profile import load_profile
from bot.reports.read import read_report
from bot.repro.variables import variables_set_by
from bot.trials.elf_symbols import demangle
from bot.trials.stacks import plain_name

PROFILE = load_profile("tensorflow")


def report(prose="", log="", script="tf.ones(1)"):
    body = (
        f"### GPU model and memory\n\nTesla T4 GPU\n\n### Current behavior?\n\n{prose}\n\n"
        f"### Standalone code to reproduce the issue\n\n```shell\nimport tensorflow as tf\n{script}\n```\n\n"
        f"### Relevant log output\n\n```shell\n{log}\n```\n"
    )
    return read_report("Something is wrong", body, PROFILE)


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
