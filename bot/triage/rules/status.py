"""Whose turn it is: the labels that stale bots act on, and the one that keeps them away."""

from bot.triage.case import Case
from bot.triage.commands.parsing import find_commands
from bot.triage.draft import Draft, Why
from bot.triage.facts import Change
from bot.triage.labelling import among, of_a_verdict, want
from bot.triage.plan import MAIN_COMMENT

RULE = "status"


def apply(case: Case, draft: Draft) -> None:
    labels = case.config.labels
    if draft.is_security_report:
        want(case, draft, labels.stale_exempt, Why(RULE, "a security report must not go stale"), create=True)
    elif case.results.is_reproduced and (draft.symptoms or not case.is_wish):
        want(case, draft, labels.reproduced, Why(RULE, "the fault was reproduced"))
        want(case, draft, labels.stale_exempt, Why(RULE, "a reproduced fault must not go stale"), create=True)
    elif draft.asks_reporter and not draft.is_memory_corruption and _should_wait(case, draft):
        draft.awaiting_reporter = True
        want(case, draft, labels.awaiting_response, Why(RULE, "the comment asks the reporter"), create=True)
    verdict = case.results.verdict
    is_regression = verdict and (verdict.came_back or (case.results.is_reproduced and verdict.regression))
    if is_regression and not draft.is_security_report:
        want(case, draft, labels.regression, Why(RULE, "an older build does not fail"))
    if case.corrections.in_force("withdraw") and not draft.is_security_report:
        draft.spent_labels += filter(of_a_verdict(labels), case.decisions.our_labels)
    if case.decisions.quiet and _has_answered(case):  # or a stale bot would close an answered issue
        draft.spent_labels += filter(among([labels.awaiting_response]), case.decisions.our_labels)


def _should_wait(case: Case, draft: Draft) -> bool:
    """We wait once: not again after the label has come off, whoever took it off."""
    if case.hands_off or any(change.kind == "unlabeled" for change in _awaiting_history(case)):
        return False
    if case.main_comment is None:
        return MAIN_COMMENT not in case.facts.posted_keys and not draft.comment_can_wait
    return not _has_answered(case)


def _awaiting_history(case: Case) -> list[Change]:
    is_awaiting = among([case.config.labels.awaiting_response])
    history = case.facts.history
    return [change for change in history if change.kind.endswith("labeled") and is_awaiting(change.value)]


def _has_answered(case: Case) -> bool:
    asked = next(iter(_awaiting_history(case)), case.main_comment)
    return asked is not None and any(
        case.issue.is_by(comment.author) and comment.at >= asked.at and not _is_only_a_command(comment.body)
        for comment in case.facts.comments
        if not comment.key
    )


def _is_only_a_command(body: str) -> bool:
    return "\n" not in body.strip() and bool(find_commands(body))
