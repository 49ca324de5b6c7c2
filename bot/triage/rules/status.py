"""Whose turn it is: the labels that stale bots act on, and the one that keeps them away."""

from bot.triage.case import Case
from bot.triage.command_text import find_commands
from bot.triage.draft import Draft, Why
from bot.triage.labelling import among, want
from bot.triage.plan import MAIN_COMMENT

RULE = "status"


def apply(case: Case, draft: Draft) -> None:
    labels = case.config.labels
    if draft.is_security_report:
        want(case, draft, labels.stale_exempt, Why(RULE, "a security report must not go stale"), create=True)
    elif case.results.is_reproduced:
        want(case, draft, labels.reproduced, Why(RULE, "the crash was reproduced"))
        want(case, draft, labels.stale_exempt, Why(RULE, "a reproduced crash must not go stale"), create=True)
    elif draft.asks_reporter and not draft.is_memory_corruption and _is_unanswered(case, draft):
        draft.awaiting_reporter = True
        want(case, draft, labels.awaiting_response, Why(RULE, "the comment asks the reporter"), create=True)


def _is_unanswered(case: Case, draft: Draft) -> bool:
    """We wait once: not again after the label has come off, whoever took it off."""
    is_awaiting = among([case.config.labels.awaiting_response])
    changes = [change for change in case.facts.history if change.kind.endswith("labeled")]
    changes = [change for change in changes if is_awaiting(change.value)]
    if case.hands_off or any(change.kind == "unlabeled" for change in changes):
        return False
    if case.main_comment is None:
        return MAIN_COMMENT not in case.facts.posted_keys and not draft.comment_can_wait
    asked_at = changes[0].at if changes else case.main_comment.at
    return not any(
        case.issue.is_by(comment.author) and comment.at >= asked_at and not _is_only_a_command(comment.body)
        for comment in case.facts.comments
        if not comment.key
    )


def _is_only_a_command(body: str) -> bool:
    return "\n" not in body.strip() and bool(find_commands(body))
