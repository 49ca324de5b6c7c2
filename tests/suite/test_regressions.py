"""Stored minimised crashes as an area of the suite."""

import pytest

from bot.findings import RegressionTest, Run, Verdict
from bot.store.tables import IssueRow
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
    early = "import toy\nint('a')\ntoy.always()\n"
    test = RegressionTest(case={"script": early, "lines": [3]}, fails_on="1.4.0")
    expected = {
        store(minimised(early).model_copy(update={"test": test}), is_open=False): (
            "skipped",
            "earlier-error",
        ),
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
