"""Asks each route's reviewers once: never the author, and not on a draft. GitHub itself asks code owners."""

from bot.triage.case import Case
from bot.triage.draft import Draft, Why
from bot.triage.people import least_loaded, obstacle
from bot.triage.rules import security

RULE = "reviewers"


def apply(case: Case, draft: Draft) -> None:
    if not case.issue.is_pull_request or case.issue.draft or case.hands_off:
        return
    asked = reviewers_asked(case)
    for name, reason in draft.routes.items():
        route = case.config.all_routes.get(name)
        named, pool = (route.reviewers, route.assignees) if route else ((), ())
        if name == security.ROUTE:
            pool += case.config.security_owners
        if named:
            chosen = [login for login in named if login.lower() in asked or _can_review(case, login)]
        else:
            chosen = _one_of(case, pool, asked, draft)
        for login in chosen:
            if login.lower() not in map(str.lower, draft.reviewers):
                draft.reviewers[login] = Why(RULE, f"route {name}: {reason}")


def reviewers_asked(case: Case) -> set[str]:
    """Ever, by anyone: a request vanishes when the review is given, and must not then be made again."""
    history = (change.value for change in case.facts.history if change.kind.startswith("review_request"))
    return {login.lower() for login in (*case.issue.reviewers, *history)}


def _can_review(case: Case, name: str) -> bool:
    return "/" in name or not obstacle(case, name)


def _one_of(case: Case, pool: tuple[str, ...], asked: set[str], draft: Draft) -> list[str]:
    earlier = [login for login in pool if login.lower() in asked or login in draft.reviewers]
    assigned = [login for login in pool if login in draft.assignees and _can_review(case, login)]
    if earlier or assigned:
        return (earlier or assigned)[:1]
    login, _ = least_loaded(case, pool)
    return [login] if login else []
