"""Makes a failure's regression test, and runs it on a bad build and a good one before it is offered.

The test needs nothing but the runtime. What the judge found on the two builds becomes its `CASE`, which
`templates/regression_test.py.txt` reads.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from bot.builds.index import Build
from bot.claims.anchor import Claim, Symptom
from bot.claims.changes import changed_items
from bot.claims.errors import gist
from bot.claims.leaks import main_loop
from bot.claims.reading import Reading
from bot.claims.ruling import Ruling
from bot.claims.seen import Item, Seen
from bot.claims.values import NOISE
from bot.claims.verdict import Tried, judge
from bot.comments.regression_test import FAULT_IS_THERE, file_text
from bot.comments.verdict import label
from bot.config.judging import Switch, Variant
from bot.findings import RegressionTest
from bot.repro.matrix import Matrix
from bot.repro.observing import Observer
from bot.trials.trial import Trial

_TRIALS_IF_FLAKY = 10
_PATIENT_SECONDS = 600  # for a script that is not about a hang, on a machine that may be slower than ours
_IMPORT_SECONDS = 120
_SHARE_OF_THE_LEAK = 0.25
_SHARE_OF_THE_CAP = 0.6  # the test must stop a greedy script before the sandbox does
_FATAL = frozenset({"crash", "hang", "out-of-memory"})


@dataclass(frozen=True)
class _Side:
    """The bad build or the good one."""

    name: str
    observer: Observer
    seen: Seen | None  # of the observer's script, if it has been run there
    variant: Variant

    def observe(self) -> Seen:
        return self.seen or self.observer.observe()

    def with_script(self, source: str) -> "_Side":
        return replace(self, observer=self.observer.edited(source), seen=None)

    def run(self, case: dict[str, Any]) -> Trial:
        case = case | {
            "before": f"{self.variant.before}\n{case['before']}",
            "variables": case["variables"] | self.variant.variables,
        }
        text = file_text(RegressionTest(case=case, fails_on=self.name))
        seconds = (self.observer.timeout + _IMPORT_SECONDS) * case["trials"]
        return self.observer.session.trial(text, seconds, fresh=True)


def make_test(
    matrix: Matrix, failing: Build, minimized: str | None, switch: Switch | None
) -> RegressionTest | None:
    """None unless it fails on the bad build, and passes on a good one where any is known."""
    with ExitStack() as opened:

        def side(build: Build) -> _Side:
            observer = opened.enter_context(matrix.open(build))
            return _Side(label(matrix.run_of(build)), observer, matrix.tried[build].seen, Variant())

        bad, good = side(failing), None
        if passing := _good_build(matrix, failing):
            good = side(passing)
        elif switch:
            good = _Side(f"{bad.name} without {switch.title}", bad.observer.switched(switch), None, switch)
        pairs = [(bad.with_script(minimized), good and good.with_script(minimized))] if minimized else []
        variables = matrix.variants.get(failing, Variant()).variables
        return next(filter(None, (_checked(*pair, variables) for pair in (*pairs, (bad, good)))), None)


def _good_build(matrix: Matrix, failing: Build) -> Build | None:
    """The one that has the fix, or else the last before the fault."""
    builds = matrix.builds()
    at = builds.index(failing)
    return next(
        (build for build in (*builds[at:], *builds[:at][::-1]) if matrix.ruling_on(build).is_clear), None
    )


def _checked(bad: _Side, good: _Side | None, variables: dict[str, str]) -> RegressionTest | None:
    reading, run, passing = bad.observer.reading, bad.observer.run, good.observe() if good else None
    judged = judge(reading, [Tried(run, bad.observe(), True), *([Tried(run, passing)] if passing else [])])
    claim, cure = judged.claim, judged.rulings[-1] if passing else None
    if claim is None or judged.anchor or (cure and not cure.is_clear):
        return None
    case = _how_to_run(bad.observer, claim) | {"variables": run.settings | variables}
    case |= _what_may_raise(reading, claim, cure) | dict(_signs(reading, claim, passing))
    failed, ending = bad.run(case), claim.symptoms[0].records[0]
    # The sandbox may see the test's child crash, or meet its cap, before the test does.
    shows_it = FAULT_IS_THERE in failed.output or (failed.outcome == ending.outcome and not ending.survived)
    if not shows_it or (good and good.run(case).outcome != "ok"):
        return None
    return RegressionTest(case=case, fails_on=bad.name, passes_on=good.name if good else None)


def _how_to_run(observer: Observer, claim: Claim) -> dict[str, Any]:
    reading, symptom, module = observer.reading, claim.symptoms[0], observer.reading.profile.module
    # The import must not count as part of a hang.
    imports = symptom.kind == "hang" and not reading.script.sets_variables_before(module)
    is_steady = (
        len(symptom.records) == len(claim.seen.records) and not symptom.records[0].crash.memory_corruption
    )
    return {
        "claim": symptom.kind,
        "script": reading.script.source,
        "files": dict(reading.report.script.files if reading.report.script else ()),
        "before": "\n".join(filter(None, [observer.variant.before, f"import {module}" * imports])),
        "echo": symptom.item is not None,
        "seconds": observer.timeout if symptom.kind == "hang" else _PATIENT_SECONDS,
        "trials": 1 if is_steady else _TRIALS_IF_FLAKY,
    }


def _what_may_raise(reading: Reading, claim: Claim, cure: Ruling | None) -> dict[str, Any]:
    """The lines of the call, and the exception that may come from them: the good build's, or else any that fits."""
    symptom, script = claim.symptoms[0], reading.script
    lines, refusal = [] if _is_a_check(symptom) else list(symptom.lines), None
    if cure and cure.refusal:
        lines, refusal = [*lines, *cure.refusal.lines], cure.refusal.type
    elif symptom.kind == "missing-error" or (reading.statement and claim.wished_errors):
        refusal = next((error.type for error in claim.wished_errors), "any")
    elif cure is None and symptom.kind in _FATAL:
        refusal = "any"
    every = range(1, script.source.count("\n") + 2)
    return {
        "lines": [one for one in every if any(script.same_statement(one, at) for at in lines)],
        "refusal": refusal,
    }


def _is_a_check(symptom: Symptom) -> bool:
    """A good build never comes to its `raise` or exit."""
    return symptom.error is not None and symptom.kind == "wrong-result"


def _signs(reading: Reading, claim: Claim, good: Seen | None) -> Iterator[tuple[str, Any]]:
    """What shows a fault that the process survives, or that the test must stop."""
    symptom = claim.symptoms[0]
    if symptom.error:
        yield "bad_error", symptom.error.type
        yield (
            "bad_words",
            [] if _is_a_check(symptom) else gist(symptom.error.message, reading.profile).split(),
        )
    elif symptom.kind == "warning":
        yield "bad_words", gist(symptom.text or "", reading.profile).split()
    elif symptom.item:
        wrong = (
            list(changed_items(claim.seen, good))
            if good
            else [one.item for one in claim.symptoms if one.item]
        )
        yield "bad_output", _lines_of(wrong)
        yield (
            "good_output",
            _lines_of(
                [item for item in good.items if item.place in {one.place for one in wrong}] if good else []
            ),
        )
    elif symptom.kind == "out-of-memory":
        yield "most_memory", int(reading.memory_cap * _SHARE_OF_THE_CAP)
    elif symptom.leak and (loop := main_loop(symptom.records[0], 0)):
        yield "loop", {"line": loop.place[0], "iterations": loop.samples[-1][0]}
        yield "most_leak", symptom.leak.bytes_per_iteration * _SHARE_OF_THE_LEAK


def _lines_of(items: list[Item]) -> list[str]:
    """Those that were printed, and the same in every trial."""
    steady = (item for item in items if item.how in {"printed", "echoed"} and NOISE not in item.value.tokens)
    return [line.strip() for item in steady for line in item.value.text.splitlines() if "0x" not in line]
