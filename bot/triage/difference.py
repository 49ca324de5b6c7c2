"""The writes that take an issue from what is there to what the rules want."""

from collections.abc import Iterator

from bot.comments.render import render
from bot.triage.case import Case
from bot.triage.commands import transfer
from bot.triage.draft import Draft
from bot.triage.plan import COMMAND_RULE, MAIN_COMMENT, Action
from bot.triage.rules.reviewers import reviewers_asked

MAX_COMMENT = 60_000  # GitHub refuses more than 65,536 characters
_ROOM_FOR_SECTIONS = MAX_COMMENT - 8000


def wanted_labels(case: Case, draft: Draft) -> tuple[str, ...]:
    if case.hands_off:
        return tuple(label for label in case.decisions.our_labels if label not in draft.spent_labels)
    unseen_files = not case.issue.changed_paths_complete  # they may be why we added a label
    return tuple(dict.fromkeys([*draft.labels, *(case.decisions.our_labels if unseen_files else ())]))


def main_comment(case: Case, draft: Draft) -> str | None:
    """What our one comment should say; None if there is to be none."""
    posted = case.main_comment
    # What has become restricted is taken back even where we otherwise keep still.
    tells_too_much = posted and (case.facts.restricted_mentions or draft.is_security_report)
    if (
        (_is_silenced(case) and not tells_too_much)
        or draft.comment_can_wait
        or (posted is None and not draft.sections)
    ):
        return posted.body if posted else None
    sections, room = [], _ROOM_FOR_SECTIONS
    for section in draft.sections:  # whole sections only, since a cut could leave a fence open
        if len(section) <= room:
            sections.append(section)
            room -= len(section) + 2
    return render(
        "main.md",
        sections=sections,
        left_out=len(draft.sections) - len(sections),
        checklist=[] if draft.is_security_report or not sections else draft.checklist[:20],
        dashboard_url=case.facts.dashboard_url,
    )


def actions(case: Case, draft: Draft, comment: str | None) -> tuple[Action, ...]:
    """Replies come last: a command that has one is never carried out again. Only a transfer follows."""
    closing = [draft.closing] if draft.closing and case.issue.open else []
    return (
        *_labels(case, draft),
        *_people(case, draft),
        *closing,
        *_second_copies(case),
        *_comments(case, draft, comment),
        *transfer.actions(case),
    )


def _is_silenced(case: Case) -> bool:
    if case.main_comment_was_deleted:
        return True
    if not case.hands_off:
        return False
    if case.is_watched_since_closing and not (case.decisions.quiet or case.issue.locked):
        return False
    hushes = [request.at for request in case.requests if request.is_maintainer and request.has("quiet")]
    asked_since = {request.key for request in case.requests if all(request.at > at for at in hushes)}
    is_corrected = any(all(one.at > at for at in hushes) for one in case.corrections.made)
    return not is_corrected and not any(
        record.request.command in asked_since and (record.final_verdict or record.suite)
        for record in case.facts.runs
    )


def _labels(case: Case, draft: Draft) -> Iterator[Action]:
    present = {label.lower() for label in case.issue.labels}
    wanted = wanted_labels(case, draft)
    for label in wanted:
        if label.lower() not in present:
            yield Action("add-label", label, draft.labels[label].reason, draft.labels[label].rule)
    for label, (add, by) in case.decisions.commanded_labels.items():
        if add != (label.lower() in present):
            yield Action("add-label" if add else "remove-label", label, f"a command by {by}", COMMAND_RULE)
    for label in case.decisions.our_labels:
        if label not in wanted:
            yield Action("remove-label", label, "we added it, and it no longer applies", "labels")


def _people(case: Case, draft: Draft) -> Iterator[Action]:
    present = {login.lower() for login in case.issue.assignees}
    for login, why in draft.assignees.items():
        if login.lower() not in present:
            yield Action("assign", login, why.reason, why.rule)
    for login, why in draft.unassign.items():
        if login.lower() in present:
            yield Action("unassign", login, why.reason, why.rule)
    asked = reviewers_asked(case)
    for login, why in draft.reviewers.items():
        if login.lower() not in asked:
            yield Action("request-review", login, why.reason, why.rule)


def _second_copies(case: Case) -> Iterator[Action]:
    """GitHub can take a comment long after it answered with an error, and by then we have sent it again."""
    first: dict[str, int] = {}
    for comment in case.facts.comments:
        if comment.key and first.setdefault(comment.key, comment.id) != comment.id:
            yield Action("delete-comment", str(comment.id), "it was posted twice", "comment")


def _comments(case: Case, draft: Draft, comment: str | None) -> Iterator[Action]:
    posted = case.main_comment
    if comment is not None and (posted is None or posted.body != comment):
        reason = "what there is to say has changed" if posted else "there is something to say"
        yield Action("comment", MAIN_COMMENT, reason, "comment", comment)
    news = () if _is_silenced(case) else draft.news
    for message in (*news, *draft.notices, *draft.replies):
        if message.key not in case.facts.said_keys:
            yield Action("comment", message.key, message.why.reason, message.why.rule, message.body)
