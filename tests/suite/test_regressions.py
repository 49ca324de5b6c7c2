"""Minimised crashes as tests: stored ones, and the download."""

import ast
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.findings import Run, Verdict
from bot.store.tables import IssueRow
from bot.suite.download import regression_test
from tests.support import samples

RESHAPE = "import toy\ntoy.reshape(-1)\n"
ALWAYS = "import toy\ntoy.always()\n"


def minimised(source, name="reproduced", signature="reshape", **more):
    crash = Run(version="1.4.0", outcome="segfault", failed=True, signature=signature, **more)
    later = [Run(version="1.5.0", outcome="ok")] if name == "fixed" else []
    return Verdict(verdict=name, runs=[crash, *later], minimized=source)


@pytest.fixture
def store(bot, repo, toy_runtime, monkeypatch):
    toy_runtime()
    monkeypatch.setenv("REPROBOT_HOME", str(bot.context.settings.home))

    def store(verdict, *, is_open=True, runtime="toy"):
        issue = repo.open_issue(*samples.crash_report())
        bot.settle()
        bot.finish_run(issue, verdict)
        with bot.database.writing() as session:
            row = session.get_one(IssueRow, bot.row(issue).id)
            row.open, row.runtime = is_open, runtime
        return f"regressions/acme/tensors#{issue.number}"

    return store


def test_open_bugs_are_expected_failures_and_a_closed_one_that_returns_fails(store, suite):
    expected = {
        store(minimised(ALWAYS)): ("skipped", "expected failure (the issue is open): SIGSEGV"),
        store(minimised(RESHAPE)): ("passed", "passes, though it was expected to fail"),
        store(minimised(RESHAPE), is_open=False): ("passed", ""),
        store(minimised(ALWAYS), is_open=False): ("crashed", "SIGSEGV"),
        store(minimised(ALWAYS, "fixed")): ("crashed", "SIGSEGV"),
        store(minimised("import toy\ntoy.gone()\n"), is_open=False): ("skipped", "missing-api"),
    }
    store(minimised(None))
    store(minimised(ALWAYS), runtime="tensorflow")
    code, tests, _ = suite("--runtime", "toy", "--area", "regressions", "--json")
    assert code == 1
    assert [test["id"] for test in tests] == list(expected)
    for test, (outcome, reason) in zip(tests, expected.values(), strict=True):
        assert (test["outcome"], (test["reason"] or "")[: len(reason)]) == (outcome, reason)


def test_each_has_its_own_sandbox_and_the_settings_that_it_crashed_with(store, suite):
    source = "import os, toy\nprint(os.environ['TOY_FAST'], os.getpid(), flush=True)\ntoy.always()\n"
    for fast in "01":
        store(minimised(source, settings={"TOY_FAST": fast}))
    _, tests, _ = suite("--runtime", "toy", "--area", "regressions", "--json")
    first, second = (test["output"].split()[:2] for test in tests)
    assert (first[0], second[0]) == ("0", "1")
    assert first[1] == second[1]  # within one sandbox, process ids only rise


def test_the_area_is_opt_in(store, suite, planted, toy_runtime):
    (planted / "test_one.py").write_text("def test_passes(): pass\n")
    toy_runtime(areas={"one": {"tests": "test_one"}})
    store(minimised(ALWAYS), is_open=False)
    code, tests, _ = suite("--runtime", "toy", "--json")
    assert (code, [test["area"] for test in tests]) == (0, ["one"])


def test_only_a_minimised_crash_can_be_downloaded_and_it_opens_with_the_warning():
    assert regression_test("acme/tensors", 7, minimised(None)) is None
    download = regression_test('acme/Ten"sors.io\r\n', 7, minimised(RESHAPE))
    assert download.filename == "test_ten_sors_io__7.py"
    assert download.text.startswith("# WARNING: SCRIPT below is a stranger's code")
    assert RESHAPE in download.text


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ("import os\nos.environ['FAST'] == '0' and os.abort()", False),
        ("raise ValueError('refused')", True),
        ("import no_such_runtime", False),
    ],
)
def test_the_download_fails_until_the_crash_is_mended(tmp_path, source, passes):
    download = regression_test("acme/tensors", 7, minimised(source, settings={"FAST": "0"}))
    (tmp_path / download.filename).write_text(download.text)
    done = subprocess.run([sys.executable, download.filename], cwd=tmp_path, capture_output=True)
    assert b"Ran 1 test" in done.stderr
    assert (done.returncode == 0) == passes


AWKWARD = st.lists(
    st.sampled_from(['"', '"""', "\\", "\n", "\r", "\0", "\u202e", "{x}", "é"]) | st.text()
).map("".join)


@given(AWKWARD, AWKWARD)
def test_whatever_came_from_the_report_stays_inside_its_string(source, signature):
    text = regression_test("acme/tensors", 7, minimised(f"{source}#\n", signature=f"f{signature}")).text
    plain = ast.parse(regression_test("acme/tensors", 7, minimised("pass\n")).text)
    tree = ast.parse(text)
    assert [type(node) for node in ast.walk(tree)] == [type(node) for node in ast.walk(plain)]
    assigned = {
        ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)
    }
    assert assigned["SCRIPT"].value == f"{source}#\n"
    assert text.replace("\n", "").isprintable()
