"""`reprobot suite`, in a real sandbox, on a runtime that is quick to start."""

import ast
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bot import resources
from bot.comments.suite import render_suite
from bot.config.profile import load_profile
from bot.findings import SuiteRun
from bot.suite import catalogue

TESTS = """
import os, sys, toy
from unittest import SkipTest
from runtime_tests.support.harness import fresh_interpreter

def test_segfaults(): toy.segfault()
def test_passes(device): assert device == "cpu"
def test_fails(): print("\\x1b[2J<b>"); assert toy.add(1, 1) == 3, "the sum is <wrong> \\x07"
def test_skips(): raise SkipTest("this release has no wings")
def test_leaves_quietly(): os._exit(0)
def test_hangs(): toy.hang()
def test_forked(): assert toy.pid_at_import != os.getpid()
@fresh_interpreter
def test_fresh(): assert toy.pid_at_import == os.getpid()
def helper(): raise RuntimeError("not a test")
"""
RESHAPE = """
import contextlib, toy

def test_refuses():
    with contextlib.suppress(ValueError):
        toy.reshape(-1)
"""
OUTCOMES = {
    "segfaults": "crashed",
    "passes": "passed",
    "fails": "failed",
    "skips": "skipped",
    "leaves_quietly": "crashed",
    "hangs": "failed",
    "forked": "passed",
    "fresh": "passed",
}


@pytest.fixture
def install(planted, toy_runtime):
    (planted / "test_all.py").write_text(TESTS)
    (planted / "test_reshape.py").write_text(RESHAPE)
    areas = {"mixed": {"tests": "test_all"}, "shapes": {"tests": "test_reshape"}}
    return lambda **more: toy_runtime(areas=areas, **more)


def test_each_ending_has_its_outcome_in_json_and_junit(install, suite, tmp_path):
    install(timeout=2)
    junit = tmp_path / "reports" / "junit.xml"
    code, tests, progress = suite("--runtime", "toy", "--area", "mixed", "--json", "--junit", junit)
    assert code == 1
    assert {test["id"]: test["outcome"] for test in tests} == {
        f"mixed/all/{k}": v for k, v in OUTCOMES.items()
    }
    assert {(test["area"], test["device"], test["version"]) for test in tests} == {("mixed", "cpu", "1.5.0")}
    reasons = [test["reason"] for test in tests]
    assert reasons[0].startswith("SIGSEGV")
    assert reasons[1:5] == [
        None,
        "the sum is <wrong> \x07",
        "this release has no wings",
        "its process exited with status 0",
    ]
    assert reasons[5].startswith("it did not end in time")
    assert "[1/8] mixed" in progress

    (written,) = ElementTree.parse(junit).getroot()
    assert [written.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["8", "2", "2", "1"]
    assert written.find("testcase[@name='all/fails']/failure").get("message") == "the sum is <wrong> "
    assert "in test_segfaults" in written.find("testcase[@name='all/segfaults']/error").text


def test_people_get_counts_and_stacks_for_each_version(install, suite):
    install()
    code, text, _ = suite("--runtime", "Toy", "--area", " SHAPES", "--version", "1.5.0,1.4.0")
    assert code == 1
    old, new = text.split("toy 1.5.0")
    assert "crashed shapes/reshape/refuses: SIGSEGV" in old
    assert "in test_refuses" in old
    assert "1 passed" in new


def test_a_known_bug_is_skipped_with_its_reason_only_where_it_is_known(install, suite):
    install(known_bugs={"shapes/reshape/refuses": {"what": "negative sizes", "versions": ">=1.4"}})
    words = ("--runtime", "toy", "--area", "shapes", "--json", "--version")
    code, (known, mended), _ = suite(*words, "1.4.0,1.5.0")
    assert (code, known["outcome"], mended["outcome"]) == (0, "skipped", "passed")
    assert known["reason"].startswith("expected failure (known bug: negative sizes): SIGSEGV")
    assert "expected to fail" in mended["reason"]
    code, (older,), _ = suite(*words, "1.3.0")
    assert (code, older["outcome"]) == (1, "crashed")
    comment = render_suite([SuiteRun(version="1.4.0", tests=[known])], "Toy")
    assert "shows a known bug: `negative sizes`" in comment


def test_a_known_bug_excuses_no_other_failure(install, suite):
    install(known_bugs={"shapes/reshape/refuses": {"what": "a wrong value", "outcome": "failed"}})
    code, (test,), _ = suite("--runtime", "toy", "--area", "shapes", "--json", "--version", "1.4.0")
    assert (code, test["outcome"]) == (1, "crashed")


def test_a_comment_does_not_quote_the_installer():
    run = SuiteRun(version="1", error="no /srv/mirror", reason="install-failed", notes=["Left out."])
    comment = render_suite([run], "Toy")
    assert "mirror" not in comment and "could not be installed" in comment and "Left out." in comment


def test_own_builds(install, suite, tmp_path):
    wheel = install() / "toy-1.4.0-py3-none-any.whl"
    words = ("--runtime", "toy", "--area", "shapes", "--json")
    _, (from_wheel,), _ = suite(*words, "--wheel", wheel)
    environment = next(Path(os.environ["REPROBOT_CACHE"]).glob("environments/toy-1.4.0-*"))
    _, (from_python,), _ = suite(*words, "--python", environment)
    assert {(test["version"], test["outcome"]) for test in (from_wheel, from_python)} == {
        ("1.4.0", "crashed")
    }


def test_a_build_that_fails_its_control_is_no_pass(install, suite, tmp_path):
    install()
    junit = tmp_path / "junit.xml"
    code, tests, error = suite("--runtime", "toy", "--version", "0.4.0", "--json", "--junit", junit)
    assert (code, tests) == (1, [])
    assert "could not run on 0.4.0. The control failed: AssertionError: the sum is wrong" in error
    assert ElementTree.parse(junit).getroot()[0].get("errors") == "1"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--area", "shape"], "Did you mean 'shapes'"),
        (["--area", ","], "--area is empty"),
        (["--version", "soon"], "is not a version"),
        (["--version", "soon", "--device", "gpu"], "is not a version"),
        (["--version", "9.9"], "9.9"),
        (["--python", "no-such-python"], "not a working Python"),
        (["--wheel", "no-such.whl"], "There is no wheel"),
        (["--junit", "."], "Cannot write"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(install, suite, words, complaint):
    install()
    code, _, error = suite("--runtime", "toy", *words)
    assert code == 2
    assert complaint in error


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({}, "lists no test suite"),
        ({"areas": {"one": {"tests": "no.such"}}}, "has no module 'no.such'"),
        ({"areas": {"regressions": {"tests": "smoke.test_matmul"}}}, "area of stored crashes"),
        ({"known_bugs": {"a/b/c": {"what": "x", "versions": "old"}}}, "specifier"),
    ],
)
def test_a_bad_profile_exits_2(toy_runtime, suite, keys, complaint):
    toy_runtime(**keys)
    code, _, error = suite("--runtime", "toy")
    assert code == 2
    assert complaint in error


def test_every_shipped_test_is_in_an_area_once_and_every_known_bug_names_one():
    profile = load_profile("tensorflow")
    tests = catalogue.tests_in(profile, ())
    files = resources.RUNTIME_TESTS.rglob("test_*.py")
    shipped = {".".join(path.relative_to(resources.RUNTIME_TESTS).with_suffix("").parts) for path in files}
    assert {test.module for test in tests} == shipped
    assert len({test.id for test in tests}) == len(tests)
    assert set(profile.suite.known_bugs) <= {test.id for test in tests}


def test_the_generic_tests_name_no_runtime_and_each_adapter_is_whole():
    def names(path):
        tree = ast.parse(path.read_text(), feature_version=(3, 8))
        functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        return functions | {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

    root = resources.RUNTIME_TESTS
    generic = [path.read_text() for path in root.glob("generic/*.py")]
    assert not any(word in text for text in generic for word in ("tensorflow", "torch", "c_api"))
    used = {
        node.attr
        for text in generic
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "runtime"
    }
    for runtime in ("tensorflow", "pytorch"):
        adapter = root.joinpath(*load_profile(runtime).suite.adapter.split(".")).with_suffix(".py")
        assert used | {"prepare"} <= names(adapter)
