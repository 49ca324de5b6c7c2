"""The security route: a reporter's claim of a vulnerability, its paths, or memory corruption in a run."""

import re

from bot.comments.render import render
from bot.config.patterns import compile_paths
from bot.reports.keywords import lines_in
from bot.triage.case import Case
from bot.triage.draft import Claim, Draft, Message, Why
from bot.triage.facts import at_least

ROUTE = "security"
_MARK = "<!-- for private reporting -->\n"
_BY_EDIT = "<!-- since an edit -->\n"
_ADVISORY = re.compile(r"(?i)\badvisor(y|ies)\b|\b(CVE|GHSA)-")
_SLIP = re.compile(r"(?i)\b(typos?|misspel\w+|spelling|(broken|dead|wrong) links?)\b")


def apply(case: Case, draft: Draft) -> None:
    reason = _by_path(case) or _by_words(case)
    draft.lifts_restriction = not reason and _is_lifted(case)
    reason = reason or (None if draft.lifts_restriction else _as_before(case))
    draft.is_security_report = bool(reason) and not case.issue.is_pull_request
    draft.is_memory_corruption = any(run.verdict and run.verdict.memory_corruption for run in case.facts.runs)
    if not reason and draft.is_memory_corruption:
        reason = "a run showed signs of memory corruption"
    if not reason:
        return
    draft.routes[ROUTE] = reason
    draft.claims.append(Claim(case.config.security_owners, Why(ROUTE, f"security route: {reason}"), True))
    if draft.is_security_report:
        _tell(case, draft)


def _tell(case: Case, draft: Draft) -> None:
    pointer = render(
        "security.md",
        report_to=case.config.security.report_to,
        repository=case.facts.repository,
        owners=[login for login in case.config.security_owners if not case.is_away(login)],
    )
    posted = case.main_comment
    by_edit = posted is not None and (not posted.body.startswith(_MARK) or _BY_EDIT in posted.body)
    draft.sections.append(_MARK + (_BY_EDIT if by_edit else "") + pointer)
    if by_edit:  # which notifies nobody
        draft.news.append(Message(ROUTE, pointer, Why(ROUTE, "it has become a security report")))


def _by_path(case: Case) -> str | None:
    paths = case.issue.changed_paths if case.issue.is_pull_request else case.report.source_paths
    patterns = compile_paths(case.config.security_paths)
    return next((f"{path} is one of its paths" for path in paths if patterns.matching(path)), None)


def _by_words(case: Case) -> str | None:
    """Logs are full of others' warnings, and a dependency update's text of others' advisories."""
    title = case.report.title
    if _ADVISORY.search(title) and (case.report.kind == "docs" or _SLIP.search(title)):
        return None  # it is about the text of an advisory that is already public
    parts = {"title"} if case.issue.is_pull_request or case.is_wish else {"title", "prose"}
    found = lines_in(case.report.lines, parts).find(case.config.security)
    return f"line {found[0].line.number} matches {found[0].item!r}" if found else None


def _as_before(case: Case) -> str | None:
    """A reporter who takes the details out, as we asked, has not made it safe to publish ours."""
    said_so = case.main_comment and case.main_comment.body.startswith(_MARK)
    return "it was a security report before an edit" if said_so or case.facts.was_security_report else None


def _is_lifted(case: Case) -> bool:
    """By a `/retriage` from someone who may see the report, given since it was last seen to be one."""
    since, owners = case.facts.restricted_at, {login.lower() for login in case.config.security_owners}
    return any(
        request.by.lower() in owners or at_least(case.facts.repository.role_of(request.by), "write")
        for request in case.requests
        if request.pending and request.is_maintainer and request.has("retriage")
        if since is None or request.at >= since.replace(microsecond=0)  # GitHub's times have whole seconds
    )
