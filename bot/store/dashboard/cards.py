"""What a row of the inbox shows of an issue, and the values by which filters find it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.comments.verdict import label, title_of
from bot.findings import CRASHES, Verdict
from bot.reports.gpus import short_gpu_name
from bot.store.tables import IssueRow
from bot.triage.corrections import Corrections
from bot.triage.plan import Plan

# A verdict as people are told it. `fixed` and `cannot-run` each stand for several in JSON.
RESULTS = {
    "reproduced": "Reproduced",
    "fixed": "Fixed in a release",
    "fixed-in-nightly": "Fixed only in the nightly",
    "fixed-in-own-build": "Fixed in an own build",
    "not-reproduced": "Not reproduced",
    "output-changed": "Output changed",
    "unchanged": "Unchanged",
    "not-judged": "Ran, but not judged",
    "cannot-run": "Could not run",
}
_BY_TITLE = {title: name for name, title in RESULTS.items()}
_BY_FIXING_BUILD = {"nightly": "fixed-in-nightly", "own": "fixed-in-own-build"}
_LONGEST_CHOICE = 100


@dataclass(frozen=True)
class Card:
    """What a row of the inbox or of the crashes shows, beyond the issue's own columns."""

    filters: dict[str, list[str]] = field(default_factory=dict)  # each filter's values
    planned: list[str] = field(default_factory=list)  # owners that only a Plan not yet applied names
    version: str | None = None
    note: str | None = None  # why it waits, could not be judged, or is not as its verdict suggests
    outcome: str | None = None
    source_path: str | None = None
    failing: list[str] = field(default_factory=list)  # versions
    passing: list[str] = field(default_factory=list)
    like: int | None = None  # an earlier issue of which it is likely a duplicate
    claim: str | None = None  # the one that a run showed
    caveats: list[str] = field(default_factory=list)  # of a fix


def series(version: str) -> str:
    """2.17 for 2.17.1."""
    found = re.match(r"v?(\d+\.\d+)", version)
    return found[1] if found else version


def result_of(verdict: Verdict) -> str:
    """A key of `RESULTS`."""
    if verdict.verdict == "fixed":
        return _BY_FIXING_BUILD.get(verdict.fixed_in or "", "fixed")
    return _BY_TITLE.get(title_of(verdict), verdict.verdict)


def brought_by(verdict: Verdict) -> str | None:
    """The series that brought a regression. It is a range, if the series in between were not judged."""
    if verdict.regressed_in is None:
        return None
    change = verdict.introduced
    if verdict.regressed_in == "nightly" or (change and change.adjacent):
        return series(verdict.regressed_in)
    return f"{series(verdict.regressed_in)} or earlier"


def _symptoms(plan: Plan, verdict: Verdict | None) -> list[str]:
    """The checklist `segfault` takes in every death by a signal, so `crash` finds those too."""
    failure = verdict.newest_failure if verdict else None
    dies = "segfault" in plan.symptoms or (failure is not None and failure.outcome in CRASHES)
    return ["crash"] * dies + list(plan.symptoms)


def _reason(issue: IssueRow, plan: Plan, verdict: Verdict | None) -> str | None:
    """Why a report was not judged. As in a sweep's summary, a missing script counts if there is a symptom."""
    if verdict:
        return (verdict.reason or "unknown") if verdict.verdict == "cannot-run" else None
    return "no-script" if plan.symptoms and not plan.script and not issue.is_pull_request else None


def _only_old_judged(verdict: Verdict) -> bool:
    releases = [run for run in verdict.runs if not run.nightly]
    return bool(releases and releases[-1].reason) and not verdict.runs[-1].failed


def _verdict_note(verdict: Verdict, outdated: bool) -> str | None:
    if outdated:
        return "the report has changed since its verdict"
    if verdict.came_back:
        return "failing again after a fix"
    if verdict.verdict == "reproduced" and (release := brought_by(verdict)):
        return f"a regression of {release}"
    if verdict.verdict == "reproduced" and _only_old_judged(verdict):
        return "only old releases could be judged"
    caveat = ", with a caveat" * bool(verdict.notes)
    return f"passes on {label(verdict.fixing_run)}{caveat}" if verdict.fixing_run else None


def card_of(issue: IssueRow, plan: Plan, verdict: Verdict | None, like: int | None) -> Card:
    failure = verdict.newest_failure if verdict else None
    judged = [run for run in verdict.runs if not run.reason] if verdict else []
    environment, reason = plan.environment, _reason(issue, plan, verdict)
    changes = plan.actions if issue.plan_pending else ()
    planned = [action.value.lower() for action in changes if action.kind in {"assign", "request-review"}]
    owners = [login.lower() for login in (*issue.assignees, *plan.reviewers)] + planned
    filters: dict[str, Sequence[str | None]] = {
        "route": plan.routes,
        "symptom": _symptoms(plan, verdict),
        "verdict": [issue.verdict],
        "result": [result_of(verdict)] if verdict else [],
        "reason": [reason],
        "regressed": [brought_by(verdict)] if verdict else [],
        "version": [environment.version and series(environment.version), "nightly" * environment.nightly],
        "cuda": [environment.cuda],
        "gpu": [environment.gpu_model and short_gpu_name(environment.gpu_model)],
        "owner": owners,
    }
    notes = (
        plan.duplicate_of and f"duplicate of #{plan.duplicate_of}",
        verdict and _verdict_note(verdict, plan.verdict_outdated),
        (withdrawal := Corrections(plan.corrections).in_force("withdraw"))
        and f"verdict withdrawn by {withdrawal.by}",
        plan.awaiting_reporter and "awaiting the reporter",
        issue.draft and "draft",
        reason not in {"output-changed", "unchanged"} and reason and reason.replace("-", " "),
        plan.diagnosis and plan.diagnosis.replace("-", " "),
    )
    return Card(
        filters={
            name: list(dict.fromkeys(value[:_LONGEST_CHOICE] for value in values if value))
            for name, values in filters.items()
        },
        planned=planned,
        version=environment.version or ("nightly" if environment.nightly else None),
        note=next((note for note in notes if isinstance(note, str) and note), None),
        outcome=failure.outcome if failure else None,
        source_path=failure.source_path if failure else None,
        failing=["nightly" if run.nightly else run.version for run in judged if run.failed],
        passing=["nightly" if run.nightly else run.version for run in judged if not run.failed],
        claim=failure.claim if failure else None,
        caveats=verdict.notes if verdict and verdict.verdict == "fixed" else [],
        like=None if plan.duplicate_of else like,
    )
