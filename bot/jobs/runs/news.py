"""Decides whether a rerun on new builds has found anything that the standing verdict does not say."""

from typing import Literal

from bot.claims.verdict import release_order
from bot.findings import Verdict

News = Literal["fixed", "not-reproduced", "released", "came-back", "still-fails"]


def news_in(verdict: Verdict, before: Verdict | None, *, after_closing: bool) -> News | None:
    """A build that could not be judged is never news."""
    if before and before.fixing_run:
        # Only a build from after the fix can bring the fault back: the releases before it never lost it.
        fixed = release_order(before.fixing_run.version)
        if any(run.failed and release_order(run.version) >= fixed for run in verdict.runs):
            return "came-back"
        return "released" if verdict.fixed_in == "release" != before.fixed_in else None
    if verdict.verdict == "fixed" and _is_fixed_since(verdict, before):
        return "fixed"
    failed = {run.version for run in before.runs if run.failed} if before else set()
    if verdict.verdict == "not-reproduced" and any(
        run.passed and run.version in failed for run in verdict.runs
    ):
        return "not-reproduced"
    return "still-fails" if after_closing and verdict.runs and verdict.runs[-1].failed else None


def _is_fixed_since(verdict: Verdict, before: Verdict | None) -> bool:
    """A release that passes says nothing of a fault that came back in the nightly after it."""
    failure = before.newest_failure if before else None
    return failure is None or any(
        run.passed and release_order(run.version) > release_order(failure.version) for run in verdict.runs
    )
