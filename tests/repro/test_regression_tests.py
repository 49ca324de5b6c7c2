"""The regression test of each kind of claim, made on the tiny runtime and then run as a maintainer would."""

import ast
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.comments.inert import fence
from bot.findings import RegressionTest, Verdict
from bot.reports.read import read_report
from bot.repro import regression_test as making
from bot.repro.lab import ReproOptions
from bot.suite.download import regression_test
from tests.repro import toy

BAD = toy.COMMON + toy.CRASHES + toy.FAULTY
GOOD = toy.COMMON + toy.REFUSES + toy.MENDED + "def leak(size): pass\ndef hang(): pass\ndef devour(): pass\n"
WRONG = "The result is wrong."
NO_KERNEL = "KeyError: \"no kernel is registered for 'join_strings'\""


@pytest.fixture
def make(toy_lab, tmp_path):
    def make(source, says="It segfaults.", output="", *, on="1.4.0", good=GOOD, **options):
        body = f"### Issue type\n\nBug\n\n### Current behavior?\n\n{says}\n\n```python\nimport toy\n{source}\n```\n"
        report = read_report("A bug", body + (f"\n```\n{output}\n```\n" if output else ""), toy.PROFILE)
        wheel = toy.build_wheel(tmp_path, "toy", "2.0", good) if good else None
        options = ReproOptions(tuple(on.split()), wheel=wheel, regression_test=True, **options)
        return toy_lab.reproduce(report, toy.PROFILE, options)

    return make


@pytest.fixture
def passes(tmp_path):
    """Runs the download with no Reprobot around it, on a runtime with this source in a relative path."""

    def passes(verdict, runtime):
        download = regression_test("acme/toy", 7, verdict)
        (tmp_path / "src").mkdir(exist_ok=True)
        (tmp_path / "src" / "toy.py").write_text(runtime)
        (tmp_path / download.filename).write_text(download.text)
        variables = os.environ | {"PYTHONPATH": "src", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-S", download.filename]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True)
        assert b"Ran 1 test" in done.stderr and b"(errors=" not in done.stderr
        return done.returncode == 0

    return passes


@pytest.mark.parametrize(
    ("claim", "source", "says", "output"),
    [
        ("crash", "toy.reshape(-1)", "It segfaults.", ""),
        (
            "crash",
            "try:\n    toy.reshape(-1)\nexcept Exception as error:\n    print(error)",
            "It segfaults.",
            "",
        ),
        ("leak", "for _ in range(2000):\n    toy.leak(4000)", "It has a memory leak.", ""),
        ("hang", "toy.hang()", "It hangs forever.", ""),
        ("out-of-memory", "toy.devour()", "It runs out of memory.", ""),
        ("exception", "toy.join(1)", "It fails.", NO_KERNEL),
        (
            "exception",
            "toy.pick(1)",
            "It fails.",
            "RuntimeError: ASSERT FAILED at ../pick.cc:99: index < size",
        ),
        ("wrong-result", "assert toy.halve(8) == 4", WRONG, ""),
        ("wrong-result", "toy.halve(8)", "It should be 4.", "5.0"),
        ("missing-error", "toy.root(-1)", "It should raise ValueError.", ""),
        (
            "warning",
            "toy.pad(1)",
            "Why this warning?",
            "a.py:2: UserWarning: the padding mode was not understood",
        ),
    ],
)
def test_each_claims_test_tells_the_fix_from_the_fault_and_from_a_broken_build(
    make, passes, claim, source, says, output
):
    verdict = make(source, says, output, timeout=1 if claim == "hang" else 60)
    assert (verdict.claim, verdict.test.fails_on, verdict.test.passes_on) == (claim, "1.4.0", "own build 2.0")
    broken = "def __getattr__(name):\n    return lambda *_: 1 / 0\n"
    assert [passes(verdict, runtime) for runtime in (BAD, GOOD, broken, "")] == [False, True, False, False]


def test_a_script_that_needs_its_own_source_still_crashes(make, passes):
    source = "import inspect\ndef step(): pass\ntoy.reshape(-len(inspect.getsource(step)))"
    verdict = make(source)
    assert (passes(verdict, BAD), passes(verdict, GOOD)) == (False, True)


def test_with_no_good_build_it_says_so_and_only_a_refusal_by_the_call_passes(make, passes):
    verdict = make("size = toy.scale(-1)\ntoy.reshape(size)", good=None)
    assert "has not been seen to pass" in regression_test("acme/toy", 7, verdict).checked
    earlier, renamed = "def scale(x): raise ValueError", "def reshape(size, order): pass"
    results = [passes(verdict, runtime) for runtime in (GOOD, BAD, BAD + earlier, BAD + renamed)]
    assert results == [True, False, False, False]


def test_an_older_release_or_the_curing_switch_is_the_good_build(make, passes):
    assert make("toy.reshape(-1)", on="1.1.0 1.4.0", good=None).test.passes_on == "1.1.0"
    verdict = make("print(toy.halve(8))", "It prints `5.0` instead of `4`.", good=None, switches=True)
    assert verdict.test.passes_on == "1.4.0 without the fast path"
    otherwise_wrong = BAD + "def halve(x): return 6.0"
    assert [passes(verdict, runtime) for runtime in (BAD, GOOD, otherwise_wrong)] == [False, True, False]


def test_the_minimised_script_is_the_one_tested(make):
    verdict = make("print('a long preamble')\ntoy.reshape(-1)", minimize=True)
    assert verdict.test.case["script"] == verdict.minimized and "preamble" not in verdict.minimized


@pytest.mark.parametrize("script", ["pass", "raise OSError", "import toy; toy.always()"])
def test_none_is_offered_that_passes_on_the_bad_build_or_fails_for_another_reason(make, monkeypatch, script):
    how = making._how_to_run
    monkeypatch.setattr(making, "_how_to_run", lambda *given: how(*given) | {"script": script})
    verdict = make("toy.reshape(-1)")
    assert (verdict.verdict, regression_test("acme/toy", 7, verdict)) == ("fixed", None)


def download_of(script, word=""):
    test = RegressionTest(case={"script": script, "bad_words": [word]}, fails_on="1.4.0")
    return regression_test('acme/Ten"sors.io\r\n', 7, Verdict(verdict="reproduced", test=test))


def test_the_download_opens_with_the_warning():
    download = download_of("pass\n")
    assert download.filename == "test_ten_sors_io__7.py"
    assert download.text.startswith("# WARNING: SCRIPT below is a stranger's code")


AWKWARD = st.lists(
    st.sampled_from(['"', '"""', "\\", "\n", "\r", "\0", "\u202e", "{x}", "é", "<!--"]) | st.text()
).map("".join)


@given(AWKWARD, AWKWARD)
def test_whatever_came_from_the_report_stays_inside_its_string(source, word):
    text = download_of(f"{source}#\n", word).text
    head, plain = (
        ast.parse(one.rpartition("\nimport ast\n")[0]) for one in (text, download_of("pass\n").text)
    )
    assert [type(node) for node in ast.walk(head)] == [type(node) for node in ast.walk(plain)]
    assigned = {
        ast.unparse(node.targets[0]): node.value for node in head.body if isinstance(node, ast.Assign)
    }
    assert assigned["SCRIPT"].value == f"{source}#\n"
    assert text.replace("\n", "").isprintable() and text in fence(text, "python", len(text))
