"""`/close`: closes an issue as fixed or as a duplicate, and says on what evidence.

/close                 as the duplicate that it is marked as, or else as fixed
/close fixed 2.22.0    only if that is the build that the verdict names
/close duplicate #12
"""

import re

from bot.comments.closing import duplicate_note, fixed_note
from bot.comments.inert import code
from bot.findings import Verdict
from bot.triage.case import Case
from bot.triage.commands.arguments import without_duplicate
from bot.triage.commands.requests import Refused, Request
from bot.triage.decisions import original, why_no_original
from bot.triage.draft import Draft, Message, Why
from bot.triage.plan import COMMAND_RULE, Action
from bot.triage.results import digest

_FIXED = re.compile(r"(?:as )?(?:fixed|completed)(?: in)?(?: `?v?(\S+?)`?)?\.?", re.IGNORECASE)
_USAGE = "Write `/close`, `/close fixed VERSION`, or `/close duplicate #123` for another issue here."


def obstacle(*, is_pull_request: bool, is_open: bool, is_locked: bool) -> str | None:
    """Why an issue cannot be closed on any grounds."""
    if is_pull_request:
        return "it is a pull request"
    if not is_open:
        return "it is closed already"
    return "it is locked, so the evidence cannot be posted" if is_locked else None


def why_not_fixed(verdict: Verdict | None, *, is_outdated: bool) -> str | None:
    """None if the verdict that stands shows a fix."""
    if verdict is None or verdict.fixing_run is None:
        fails = verdict is not None and verdict.verdict == "reproduced"
        return "it still fails" if fails else "no run shows that it is fixed"
    return "the report has changed since it was run" if is_outdated else None


def close(case: Case, draft: Draft, request: Request, argument: str) -> str:
    _check_state(case, draft, request)
    fixed = _FIXED.fullmatch(argument)
    number = original(without_duplicate(argument), case.facts) if argument else case.decisions.duplicate_of
    if fixed or (number is None and not argument):
        number, note = None, _as_fixed(case, request, fixed[1] if fixed else None, draft.is_private)
    elif number is None:
        raise Refused(_USAGE)
    else:
        note = _as_duplicate(case, request, number, draft.is_private)
    why = Why(COMMAND_RULE, f"/close by {request.by}")
    draft.closing = Action(
        "close", "duplicate" if number else "completed", why.reason, why.rule, original=number
    )
    if not request.reply_key:
        draft.replies.append(Message(f"closed:{digest(request.key)}", note, why))
    return note


def _not_closed(clause: str, advice: str = "") -> Refused:
    return Refused(f"Nothing was closed, since {clause}. {advice}".strip())


def _check_state(case: Case, draft: Draft, request: Request) -> None:
    """An issue that we have closed for this request still passes: the job may have stopped before the note."""
    issue, history = case.issue, case.facts.history
    asked_at = request.at.replace(microsecond=0)  # GitHub's times have whole seconds
    closed_by_us = any(one.kind == "closed" and one.ours and one.at >= asked_at for one in history)
    if issue.open and (
        closed_by_us or any(one.kind == "reopened" and one.at > request.at for one in history)
    ):
        raise Refused("This has been reopened since, and stays open.")
    is_open = (issue.open or closed_by_us) and draft.closing is None
    if clause := obstacle(is_pull_request=issue.is_pull_request, is_open=is_open, is_locked=issue.locked):
        raise _not_closed(clause)


def _as_duplicate(case: Case, request: Request, number: int, private: bool) -> str:
    if not case.facts.repository.has_issue(number):
        raise _not_closed(f"this repository has no issue {code(number)}")
    if clause := why_no_original(number, case.facts):
        raise _not_closed(clause)
    same_crash = number in case.facts.same_crash_as and not private
    return duplicate_note(number, request.by, same_crash=same_crash)


def _as_fixed(case: Case, request: Request, named: str | None, private: bool) -> str:
    verdict = case.results.verdict
    clause = why_not_fixed(verdict, is_outdated=case.is_outdated)
    if verdict and verdict.fixing_run and not clause:
        build = verdict.fixing_run
        names = {build.version, build.version.rpartition(".")[0], "nightly" if build.nightly else ""}
        if named and named.lower() not in names:
            clause = f"the runs show the fix in {code(build.version)}, and not in {code(named)}"
        else:
            return fixed_note(verdict, request.by, private=private)
    if private or not clause:  # the reply is public, and its findings are not
        raise _not_closed("the dashboard does not show that fix")
    raise _not_closed(clause, "`/repro` runs it again, and `/close duplicate #123` closes a duplicate.")
