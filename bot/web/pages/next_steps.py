"""Why a report was not run or not judged, and what a maintainer can do about it."""

from collections.abc import Sequence

from bot.errors import InputError
from bot.findings import OUR_FAULTS, Verdict
from bot.jobs.context import Context
from bot.jobs.issue.repository_state import config_in_force
from bot.reports.missing import UNREADABLE_LINK
from bot.store.tables import GITHUB, IssueRow
from bot.triage.corrections import Corrections
from bot.triage.plan import Plan
from bot.triage.rules.automatic_runs import why_run
from bot.web.pages.evidence import Job

_RERUN = "Press Rerun to run it now."
_BY_HAND = "Try it by hand."
_MEND = "Read the log below. If the script is at fault, edit it here, run it, and adopt it."
_RAISE_LIMIT = "Ask the reporter for a smaller script, or have the operator raise {}."
_STEPS = {
    "no-script": "Ask the reporter for one, in a code block.",
    "needs-file": "Ask the reporter to have the script make its own data.",
    "needs-network": "Ask the reporter to replace the download with made-up data.",
    "needs-package": "Ask for a script without it, or have the operator add it to REPROBOT_ALLOWED_PACKAGES.",
    "needs-gpu": "Rerun it with the device set to GPU, which needs a worker that has one.",
    "gpu-unused": "Read the log below. If the script keeps to the CPU, ask the reporter for one that does not.",
    "needs-platform": "Someone with that system or device has to try it.",
    "needs-debug-build": "Run `reprobot repro --python` on such a build.",
    "needs-compiler": "The operator can install a C++ compiler on the worker.",
    "nothing-to-check": "Read the output below, and state what it should be.",
    "unchanged": "Nothing has changed since the report. Read the output below, and state what it should be.",
    "no-anchor": "Rerun it on the reported version, or state what the script should do.",
    "more-to-check": "Try the report's other calls and scripts by hand before you close it.",
    "never-used": "Add a line that uses the object to the script, and rerun it.",
    "one-seed": "Have the script try many seeds in a loop, and rerun it.",
    "other-gpu": "If this GPU is like the reporter's, state what the script should do. Otherwise ask the reporter.",
    "other-python": "Run it on the reporter's version of Python.",
    "too-few-trials": "Rerun it. If time ran out, first raise repro.budget in the config.",
    "output-changed": "Read what the newest release does, below, and decide whether that is right.",
    "not-the-runtime": "Read the log below: the report may belong to another project.",
    "other-error": "Compare the error below with the report's. It may be the same fault in new words.",
    "missing-api": "Rerun it on a version that has that API.",
    "no-such-version": "Rerun it on another version.",
    "leak-not-measured": "Ask the reporter to repeat the leaking call in a loop.",
    "time-limit": "Ask the reporter for a smaller script, or raise repro.timeout in the config.",
    "memory-limit": _RAISE_LIMIT.format("REPROBOT_SANDBOX_MEMORY_MB"),
    "process-limit": _RAISE_LIMIT.format("REPROBOT_SANDBOX_PROCESSES"),
    "disk-limit": _RAISE_LIMIT.format("REPROBOT_SANDBOX_DISK_MB"),
    **dict.fromkeys(
        ("script-error", "compile-error", "earlier-error", "call-not-reached", "never-called"), _MEND
    ),
    **dict.fromkeys(
        OUR_FAULTS, "The report is not at fault. Have the operator run `reprobot doctor`, and then rerun it."
    ),
}


def next_step(verdict: Verdict) -> str | None:
    """For a verdict that is not the last word."""
    if verdict.verdict == "cannot-run":
        return _STEPS.get(verdict.reason or "", _BY_HAND)
    if verdict.fixed_in in {"nightly", "own"}:
        return "No release has the fix yet, so users still meet the fault."
    if verdict.verdict == "not-reproduced":
        return "This is no ground for closing. Ask what differs in the reporter's set-up, or state what should happen."
    if verdict.verdict == "reproduced" and verdict.claim == "leak":
        return "The heap grows with each turn of the loop, as plotted below. Look for what the call in that loop keeps."
    return None


def why_not_run(context: Context, issue: IssueRow, plan: Plan, jobs: Sequence[Job]) -> tuple[str, str] | None:
    """The cause and the next step, for an issue with no verdict. None while a run's own notice says more."""
    states = [job.row.state for job in jobs if job.row.kind == "repro" and not job.record.request.is_proposal]
    is_withdrawn = Corrections(plan.corrections).in_force("withdraw")
    if issue.is_pull_request or issue.verdict or is_withdrawn or states[-1:] not in ([], ["cancelled"]):
        return None
    if not plan.script:
        if plan.diagnosis == UNREADABLE_LINK:
            return (
                "Its script is behind a link that Reprobot cannot read.",
                "Paste the script into the report.",
            )
        should_ask = (plan.symptoms or plan.kind in {"bug", None}) and not plan.questions
        return "The report has no script.", _STEPS["no-script"] if should_ask else ""
    if states:
        return "Its run was cancelled.", _RERUN
    try:
        return _why_not_unasked(context, issue, plan), _RERUN
    except InputError as error:  # the config names a runtime that the operator has since removed
        return str(error), ""


def _why_not_unasked(context: Context, issue: IssueRow, plan: Plan) -> str:
    config = config_in_force(context, issue.repository)
    causes = (
        (not issue.open or issue.locked, "A closed or locked report is not run unasked."),
        (
            not why_run(plan.kind, plan.symptoms, config),
            f"It was read as a {plan.kind or 'plain'} report, and the config does not run those unasked.",
        ),
        (config.repro.automatic == "nobody", "The config runs nothing unasked (repro.automatic)."),
        (issue.repository.source != GITHUB, "The sweep that read it did not run it."),
        (not issue.adopted, "It is older than Reprobot's arrival, and no sweep has run it."),
        (
            config.repro.automatic == "maintainers",
            "The config runs only maintainers' scripts unasked (repro.automatic).",
        ),
    )
    otherwise = "A maintainer said /quiet, or no worker could start a sandbox when it was triaged."
    return next((cause for applies, cause in causes if applies), otherwise)
