"""At most one known problem, or a request for what is missing, and notes on an untested build."""

from bot.comments.render import render
from bot.reports.builds import build_notes
from bot.reports.missing import MISSING_INFO, MISSING_SCRIPT, UNREADABLE_LINK
from bot.reports.model import Diagnosis
from bot.reports.problems import diagnose
from bot.triage.case import Case
from bot.triage.draft import Draft


def apply(case: Case, draft: Draft) -> None:
    if case.issue.is_pull_request or not case.config.advice or case.may_be_of_another_library:
        return
    diagnosis = diagnose(case.report, case.profile)
    draft.diagnosis = diagnosis.id if diagnosis else None
    verdict = case.results.verdict
    if draft.is_security_report or (verdict and verdict.newest_failure):
        return  # it failed for us too, so the reporter's set-up is not the cause
    if diagnosis and diagnosis.id in {MISSING_INFO, MISSING_SCRIPT, UNREADABLE_LINK}:
        if _may_ask(case, draft, diagnosis):
            # A person can open the link, so the issue does not wait for its reporter, or go stale.
            draft.asks_reporter |= diagnosis.id != UNREADABLE_LINK
            draft.sections.append(diagnosis.advice)
            draft.questions.append(diagnosis.advice)
    elif diagnosis:
        own_wording = getattr(case.config, diagnosis.override_key or "", "")
        advice = own_wording or diagnosis.advice
        draft.sections.append(render("advice.md", evidence=diagnosis.evidence, advice=advice))
    elif not case.is_wish and (notes := build_notes(case.report, case.profile)):
        draft.sections.append(render("builds.md", notes=notes))


def _may_ask(case: Case, draft: Draft, diagnosis: Diagnosis) -> bool:
    """Not in the middle of a conversation, where it has most likely been asked or answered."""
    if case.main_comment and diagnosis.advice in case.main_comment.body:
        return True
    # A note in free form is mostly a maintainer's own, and one with other steps or code has its answer already.
    is_a_users_report = case.report.fields or draft.symptoms
    if not is_a_users_report or (diagnosis.id == MISSING_SCRIPT and case.report.has_other_evidence):
        return False
    asked_at = case.main_comment.at if case.main_comment else case.facts.now
    return not case.decisions.duplicate_of and not any(comment.at < asked_at for comment in case.facts.talk)
