"""Suggests owners: who lately changed the file of the crash, and who handled similar issues."""

from collections import Counter

from bot.triage.case import Case
from bot.triage.draft import Claim, Draft, Why
from bot.triage.plan import SuggestedOwner
from bot.triage.rules.learned import LIKELY

RULE = "owners"
_MOST_OF_EACH = 3
_LEAST_CHANGES = 2  # to be assigned; one change may be a sweep through the whole tree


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
        if not case.config.is_away(login, case.facts.now.date()):
            draft.suggested_owners.setdefault(login.lower(), SuggestedOwner(login, reason))
            if is_strong and login.lower() in allowed:
                claims.append(Claim((allowed[login.lower()],), Why(RULE, f"{login} {reason}")))
    return claims
