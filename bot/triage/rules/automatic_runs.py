"""Runs a bug report's script without being asked, and on a GPU when the CPU could not judge it."""

from collections.abc import Sequence

from bot.claims.account import wording
from bot.config.schema import Config
from bot.triage.case import Case
from bot.triage.commands.requests import MAINTAINER
from bot.triage.draft import Draft
from bot.triage.facts import RunRequest, at_least
from bot.triage.results import digest


def apply(case: Case, draft: Draft) -> None:
    if case.hands_off or case.issue.is_pull_request or not case.report.script:
        return
    if case.corrections.in_force("withdraw") or case.may_be_of_another_library:
        return
    requests = [*(record.request for record in case.facts.runs), *draft.runs]
    script = case.script_key
    of_this_script = [request for request in requests if request.script == script]
    reason = why_run(case.report.kind, draft.symptoms, case.config)
    if case.corrections.in_force("expect") or case.corrections.in_force("adopt"):
        reason = reason or "a report that a maintainer has corrected"
    standing = case.results.standing
    key = f"auto:{script}" if not any(request.is_usual for request in of_this_script) else None
    if standing and case.is_reworded and not draft.runs:
        key = f"edit:{digest(standing.request.key, wording(case.report))}"
        reason = "an edit of the report's words"
    if reason and key and not any(request.key == key for request in requests):
        within_limit = sum(request.is_automatic for request in requests) <= case.config.repro.reruns
        if within_limit and may_run_unasked(case):
            draft.runs.append(RunRequest(key, reason=reason, origin="triage", script=script))
    elif not any(request.device == "gpu" for request in of_this_script) and _needs_gpu(case, draft):
        draft.runs.append(
            RunRequest(
                f"gpu:{script}",
                device="gpu",
                needs_approval=case.config.repro.gpu == "approval",
                reason="the CPU run could not judge it",
                origin="triage",
                script=script,
            )
        )


def why_run(kind: str | None, symptoms: Sequence[str], config: Config) -> str | None:
    """Why such a report's script is run without being asked, or None if it is not."""
    if symptoms:
        wanted = (name for name in symptoms if name in config.checklists and config.checklists[name].run)
        return next((f"a crash report ({name}) with a script" for name in wanted), None)
    # Bugs are often filed as questions or requests. Only a run can tell.
    is_wanted = config.repro.reports == "bugs" and kind not in {"build/install", "docs"}
    return f"a {'bug ' * (kind in {'bug', None})}report with a script" if is_wanted else None


def may_run_unasked(case: Case) -> bool:
    if case.config.repro.automatic == "maintainers":
        return at_least(case.facts.repository.role_of(case.issue.author), MAINTAINER)
    return case.config.repro.automatic == "anyone"


def _needs_gpu(case: Case, draft: Draft) -> bool:
    standing = case.results.standing
    if case.config.repro.gpu == "never" or not standing or not standing.verdict:
        return False
    later = case.facts.runs[case.facts.runs.index(standing) :]
    requests = [*(record.request for record in later), *draft.runs]
    if any(request.kind == "repro" and request.device == "gpu" for request in requests):
        return False
    # While the run of an edited script is under way, the verdict that stands is the old script's.
    unjudged = (record for record in later if not record.final_verdict and record.state != "cancelled")
    is_stale = any(record.request.is_automatic for record in unjudged)
    return standing.verdict.reason == "needs-gpu" and not is_stale
