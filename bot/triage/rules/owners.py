"""Suggests owners: who owns the modules, lately changed the file of the crash, or handled similar issues."""

from collections import Counter

from bot.triage.case import Case
from bot.triage.codeowners import read_codeowners
from bot.triage.draft import Claim, Draft, Why
from bot.triage.plan import SuggestedOwner
from bot.triage.rules.learned import LIKELY

RULE = "owners"
_MOST_OF_EACH = 3
_LEAST_CHANGES = 2  # to be assigned; one change may be a sweep through the whole tree


def of_modules(case: Case, draft: Draft) -> list[Claim]:
    """Returns the claims of those who own what is nearly sure to be at fault. The others are only suggested."""
    text = case.facts.repository.codeowners if case.config.codeowners else None
    claims: dict[int, Claim] = {}
    for path, is_sure in draft.suspects.items():
        if text and (rule := read_codeowners(text).of_module(path)):
            reason = f"CODEOWNERS line {rule.line}: the report points to {path}"
            if is_sure:
                claims.setdefault(rule.line, Claim(rule.people, Why(RULE, reason)))
            for login in rule.people:
                if not case.is_away(login):
                    draft.suggested_owners.setdefault(login.lower(), SuggestedOwner(login, reason))
    return list(claims.values())


def suggest(case: Case, draft: Draft) -> list[Claim]:
    """Returns the claims of those whom the config names as assignees. The others are only suggested."""
    path = case.crash_path if case.config.learning.enabled and not case.hands_off else None
    authors = Counter(case.facts.repository.recent_authors(path) if path else ())
    found = [
        (login, f"made {count} of the last {authors.total()} changes to {path}", count >= _LEAST_CHANGES)
        for login, count in authors.most_common(_MOST_OF_EACH)
    ]
    found += [
        (login, "handled similar issues", confidence >= LIKELY)
        for login, confidence in list(draft.handled_similar.items())[:_MOST_OF_EACH]
    ]
    routes = case.config.all_routes.values()
    named = (*case.config.assignees, *(login for route in routes for login in route.assignees))
    allowed = {login.lower(): login for login in named}
    claims = []
    for login, reason, is_strong in found:
        if not case.is_away(login):
            draft.suggested_owners.setdefault(login.lower(), SuggestedOwner(login, reason))
            if is_strong and login.lower() in allowed:
                claims.append(Claim((allowed[login.lower()],), Why(RULE, f"{login} {reason}")))
    return claims
