"""Makes a failure's regression test, and runs it on a bad build and a good one before it is offered.

The test needs nothing but the runtime, so it cannot use the checks. What they saw on the two builds becomes
its `CASE`, which `templates/regression_test.py.txt` reads.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from bot.builds.index import Build
from bot.callbacks import IsCancelled
from bot.comments.regression_test import FAULT_IS_THERE, file_text
from bot.comments.verdict import label
from bot.config.judging import Switch, Variant
from bot.findings import RegressionTest
from bot.repro.checks import wording
from bot.repro.checks.base import Failure, Sample
from bot.repro.checks.choosing import BY_OUTPUT
from bot.repro.checks.leak import main_loop
from bot.repro.checks.quoted_output import prints_of, random_in
from bot.repro.matrix import Matrix
from bot.repro.observers import Observers
from bot.repro.observing import Observation, Observer
from bot.trials.trial import Raised, Trial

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
    seen: Observation | None  # of the observer's script, if it has been run there
    variant: Variant

    def observe(self) -> Observation:
        return self.seen or self.observer.observe(
            thorough=False, in_time=lambda: True, on_first=lambda _: None
        )

    def with_script(self, source: str) -> "_Side":
        return replace(
            self, observer=replace(self.observer, script=self.observer.script.edited(source)), seen=None
        )

    def run(self, case: dict[str, Any]) -> Trial:
        case = case | {
            "before": f"{self.variant.before}\n{case['before']}",
            "variables": case["variables"] | self.variant.variables,
        }
        text = file_text(RegressionTest(case=case, fails_on=self.name))
        seconds = (self.observer.timeout + _IMPORT_SECONDS) * case["trials"]
        return self.observer.session.trial(text, seconds, fresh=True)


def make_test(
    observers: Observers, matrix: Matrix, minimized: str | None, switch: Switch | None, cancelled: IsCancelled
) -> RegressionTest | None:
    """None unless it fails on the newest bad build, and passes on a good one where any is known."""
    failing = matrix.newest_failing()
    assert failing
    with ExitStack() as opened:

        def side(build: Build) -> _Side:
            observer = opened.enter_context(observers.open(build, matrix.variants.get(build), cancelled))
            return _Side(label(matrix.run_of(build)), observer, matrix.seen[build], Variant())

        bad, good = side(failing), None
        if passing := _good_build(matrix, failing):
            good = side(passing)
        elif switch:
            base = bad.observer.variant
            both = Variant(
                before=f"{base.before}\n{switch.before}", variables=base.variables | switch.variables
            )
            good = _Side(
                f"{bad.name} without {switch.title}", replace(bad.observer, variant=both), None, switch
            )
        pairs = [(bad.with_script(minimized), good and good.with_script(minimized))] if minimized else []
        variables = matrix.variants.get(failing, Variant()).variables
        return next(filter(None, (_checked(*pair, variables) for pair in (*pairs, (bad, good)))), None)


def _good_build(matrix: Matrix, failing: Build) -> Build | None:
    """The one that has the fix, or else the last before the fault."""
    builds = matrix.builds()
    at = builds.index(failing)
    return next((build for build in (*builds[at:], *builds[:at][::-1]) if matrix.run_of(build).passed), None)


def _checked(bad: _Side, good: _Side | None, variables: dict[str, str]) -> RegressionTest | None:
    seen = bad.observe()
    failure, passing = seen.failure, good.observe().sample if good else None
    if failure is None or (passing and failure.check.rule(passing, failure).reason):
        return None
    case = _how_to_run(bad.observer, failure) | {"variables": seen.run.settings | variables}
    case |= _what_may_raise(failure, passing) | dict(_signs(failure, passing))
    failed = bad.run(case)
    # The sandbox may see the test's child crash, or meet its cap, before the test does.
    shows_it = FAULT_IS_THERE in failed.output or (
        failed.outcome == seen.run.outcome not in {"ok", "exception"}
    )
    if not shows_it or (good and good.run(case).outcome != "ok"):
        return None
    return RegressionTest(case=case, fails_on=bad.name, passes_on=good.name if good else None)


def _how_to_run(observer: Observer, failure: Failure) -> dict[str, Any]:
    claim, module = failure.check.claim, observer.session.profile.module
    # The import must not count as part of a hang.
    imports = claim == "hang" and not observer.script.sets_variables_before(module)
    return {
        "claim": claim,
        "script": observer.script.source,
        "files": dict(observer.files),
        "before": "\n".join(filter(None, [observer.variant.before, f"import {module}" * imports])),
        "echo": claim in BY_OUTPUT,
        "seconds": observer.timeout if claim == "hang" else _PATIENT_SECONDS,
        "trials": 1 if failure.repeatable else _TRIALS_IF_FLAKY,
    }


def _what_may_raise(failure: Failure, good: Sample | None) -> dict[str, Any]:
    """The lines of the call, and the exception that may come from them: the good build's, or else any that fits."""
    claim, script = failure.check.claim, failure.sample.script
    lines, refusal = list(failure.lines), None
    if good and (error := _refusal(failure, good)):
        lines, refusal = [*lines, *error.lines, error.site[0]], error.type
    elif claim == "missing-error":
        lines = [script.last_work_line or 0]
        refusal = next((error.type for error in failure.check.claims.wished_errors if error.type), "any")
    elif good is None and claim in _FATAL:
        refusal = "any"
    every = range(1, script.source.count("\n") + 2)
    return {
        "lines": [one for one in every if any(script.same_statement(one, line) for line in lines)],
        "refusal": refusal,
    }


def _refusal(failure: Failure, good: Sample) -> Raised | None:
    """The exception that the good build raises in place of the fault."""
    usual = {
        (error.site[0], error.type) for error in failure.sample.trial.errors if error is not failure.raised
    }
    new = [error for error in good.trial.errors if (error.site[0], error.type) not in usual]
    return new[-1] if new else None


def _signs(failure: Failure, good: Sample | None) -> Iterator[tuple[str, Any]]:
    """What shows a fault that the process survives, or that the test must stop."""
    check, trial = failure.check, failure.sample.trial
    if failure.raised:
        yield "bad_error", failure.raised.type
        if check.claim == "exception":
            words = wording.own_words(failure.raised.message, ())
            yield "bad_words", wording.gist(words[0]).split() if words else []
    elif check.claim == "warning":
        yield "bad_words", (failure.signature or "").partition(": ")[2].split()
    elif check.claim == "wrong-result":
        wrong = _steady_lines(failure.sample)
        right = _steady_lines(good) if good else []
        yield "bad_output", [line for line in wrong if line not in right]
        yield "good_output", [line for line in right if line not in wrong]
    elif check.claim == "out-of-memory":
        yield "most_memory", int(check.memory_cap * _SHARE_OF_THE_CAP)
    elif failure.leak and (loop := main_loop(trial, 0)):
        yield "loop", {"line": loop.place[0], "iterations": loop.samples[-1][0]}
        yield "most_leak", failure.leak.bytes_per_iteration * _SHARE_OF_THE_LEAK


def _steady_lines(sample: Sample) -> list[str]:
    """The printed values that are the same in every trial, and hold no address."""
    is_random = random_in(sample)
    prints = (one for one in prints_of(sample.trial) if one.has_values and not is_random(one))
    return [line.strip() for one in prints for line in one.text.splitlines() if "0x" not in line]
