"""Tells a result that is about the report from one that our own trouble has decided."""

from collections.abc import Sequence

from bot.comments.reasons import explain
from bot.errors import ReprobotError
from bot.findings import OUR_FAULTS, Run, SuiteRun, Verdict
from bot.triage.facts import RunRequest

_TRIES_FOR_THE_LATEST = 16  # about two hours
_TRIES_FOR_A_LOST_SANDBOX = 4  # a script can end its own
_MAY_PASS = {"broken-environment", "sandbox-lost"}


class Setback(ReprobotError):
    """Nothing is said of the report, and the run is tried again: so many times in all, or until it works."""

    def __init__(self, message: str, tries: int | None = None) -> None:
        super().__init__(message)
        self.tries = tries


def check_verdict(verdict: Verdict, request: RunRequest, *, is_retry: bool) -> None:
    """Raises `Setback` unless the verdict may be kept, or its run may go on.

    An outage on any one build holds it back: the reported release makes `fixed` of `not-reproduced`, and the
    nightly can undo either. An old release or a nightly that is itself broken may stay so for ever. It gets a
    second chance, and then the verdict names it.
    """
    if verdict.outage:
        raise Setback(verdict.outage)
    if not verdict.has_all_trials:
        return
    releases = [run for run in verdict.runs if not run.nightly]
    if releases and (not request.versions or request.origin == "watch"):
        _check_latest(releases[-1], releases[-1].detail)
    if verdict.spoiled_by and not is_retry:
        for run in verdict.runs:
            if run.reason in _MAY_PASS:
                raise Setback(_cause(run, run.detail))


def check_suite(runs: Sequence[SuiteRun], request: RunRequest) -> None:
    """As `check_verdict`."""
    for run in runs:
        if run.outage:
            raise Setback(run.error or "")
    if runs and not request.versions:
        _check_latest(runs[-1], runs[-1].error)


def _check_latest(run: Run | SuiteRun, detail: str | None) -> None:
    if run.reason in {*OUR_FAULTS, "no-such-version"}:
        is_lost = run.reason == "sandbox-lost"
        raise Setback(_cause(run, detail), _TRIES_FOR_A_LOST_SANDBOX if is_lost else _TRIES_FOR_THE_LATEST)


def _cause(run: Run | SuiteRun, detail: str | None) -> str:
    return f"On {run.build or run.version}, {explain(run.reason or '')}. {detail or ''}".strip()
