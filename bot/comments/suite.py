"""The runtime suite's part of a comment: counts and failures. It passes no judgement on the report."""

from collections import Counter
from collections.abc import Sequence

from bot.comments.reasons import explain
from bot.comments.render import render
from bot.findings import SuiteRun

MAX_FAILURES = 10
MAX_RUNS = 12


def render_suite(runs: Sequence[SuiteRun], runtime_title: str) -> str:
    if not runs:
        return ""
    shown = runs[-MAX_RUNS:]
    tests = [(run, test) for run in shown for test in run.tests]
    failures = [(run, test) for run, test in tests if test.outcome in {"failed", "crashed"}]
    return render(
        "suite.md",
        title=runtime_title,
        areas=sorted({test.area for run in shown for test in run.tests})[:30],
        rows=[(run, Counter(test.outcome for test in run.tests)) for run in shown if run.tests],
        errors=[(run, explain(run.reason or "install-failed")) for run in shown if run.error],
        known_bugs=list({test.id: test for _, test in tests if test.known_bug}.values())[:MAX_FAILURES],
        notes=list(dict.fromkeys(note for run in shown for note in run.notes)),
        failures=failures[:MAX_FAILURES],
        more=len(failures[MAX_FAILURES:]),
    )
