"""Minimised crashes as tests. Each is a stranger's code, so each gets a sandbox that no other test shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from bot.callbacks import IsCancelled
from bot.claims.errors import obstacle
from bot.claims.syntax import Syntax
from bot.config.suite import REGRESSIONS
from bot.errors import BuildUnavailable
from bot.findings import CRASHES, Run, TestResult, Verdict
from bot.reports.model import Script
from bot.repro.observing import TRIALS_IF_FLAKY
from bot.repro.planning import allowed_extras
from bot.suite.outcomes import expecting_failure, result_of
from bot.trials.pool import Pool, SessionSpec


@dataclass(frozen=True)
class Regression:
    issue: str  # owner/name#number
    source: str
    crash: Run
    is_open: bool  # the bug is not known to be fixed
    call_lines: Sequence[int] = ()  # where the runtime may refuse, if its regression test says

    area = REGRESSIONS

    @property
    def id(self) -> str:
        return f"{REGRESSIONS}/{self.issue}"


def regression_of(issue: str, verdict: Verdict, *, issue_is_open: bool) -> Regression | None:
    """None unless the verdict has a minimised crash."""
    crash = next((run for run in reversed(verdict.runs) if run.signature), verdict.newest_failure)
    if not verdict.minimized or crash is None or crash.outcome not in CRASHES:
        return None
    case = verdict.test.case if verdict.test else {}
    lines = cast(list[int], case["lines"]) if case.get("script") == verdict.minimized else []
    return Regression(
        issue, verdict.minimized, crash, issue_is_open and verdict.verdict == "reproduced", lines
    )


def run_regression(
    pool: Pool, spec: SessionSpec, regression: Regression, cancelled: IsCancelled
) -> TestResult:
    """It passes if the process survives: a fix usually turns the crash into an exception."""
    profile, device, source, crash = spec.profile, spec.device, regression.source, regression.crash
    script = Syntax(source)
    extras = allowed_extras(Script(source), script.imports, profile, pool.settings)
    variables = {name: value for name, value in crash.settings.items() if name in profile.running.pinned}
    fresh = script.sets_variables_before(profile.module)
    flaky = crash.hits < crash.attempts or crash.memory_corruption
    try:
        with pool.open(replace(spec, extras=extras, variables=variables), cancelled=cancelled) as session:
            # Minimising confirmed the crash in a fresh process, so a fork alone may not clear it.
            for in_fresh in [*[False] * (0 if fresh else TRIALS_IF_FLAKY if flaky else 1), True]:
                trial = session.trial(source, profile.suite.timeout, fresh=in_fresh)
                if trial.outcome not in {"ok", "exception"}:
                    break
            result = result_of(trial, session, regression.id, REGRESSIONS, device)
    except BuildUnavailable as error:
        return TestResult(
            id=regression.id, area=REGRESSIONS, device=device, outcome="failed", reason=str(error)
        )
    if trial.outcome == "exception" and trial.exception:
        is_elsewhere = regression.call_lines and trial.exception.site[0] not in regression.call_lines
        lack = obstacle(trial.exception, profile) or ("earlier-error" if is_elsewhere else None)
        reason = f"{lack}: {result.reason}" if lack else None
        result = result.model_copy(update={"outcome": "skipped" if lack else "passed", "reason": reason})
    if device == crash.device == "gpu" and result.outcome == "passed" and not trial.used_gpu:
        return result.model_copy(update={"outcome": "skipped", "reason": "it did not use the GPU"})
    is_expected = regression.is_open and result.outcome in {"crashed", "passed"}
    return expecting_failure(result, "the issue is open") if is_expected else result
