"""Chooses one person from several, and says why."""

from collections.abc import Iterable

from bot.triage.case import Case


def obstacle(case: Case, login: str) -> str | None:
    """Why this person cannot take the issue. The check that costs a request comes last."""
    if case.issue.is_pull_request and case.issue.is_by(login):
        return "is the author"
    if case.is_away(login):
        return "is away"
    return None if case.facts.repository.is_assignable(login) else "cannot be assigned"


def least_loaded(case: Case, people: Iterable[str]) -> tuple[str | None, str]:
    """Equal loads take turns by the issue's number, so a burst of issues is spread out."""
    pool = list({login.lower(): login for login in people}.values())
    turn = case.issue.number % len(pool) if pool else 0
    # Counting costs requests, and is in vain if there is nobody to choose.
    can_choose = len(pool) > 1 and not all(obstacle(case, login) for login in pool)
    load = case.facts.repository.load if can_choose else {}
    passed_over = []
    for login in sorted(pool[turn:] + pool[:turn], key=lambda login: load.get(login.lower(), 0)):
        if reason := obstacle(case, login):
            passed_over.append(f"{login} {reason}")
            continue
        choice = f"the least loaded of {len(pool)}, with {load.get(login.lower(), 0)} open"
        return login, "; ".join([choice if len(pool) > 1 else "the only one named", *passed_over])
    return None, "; ".join(passed_over)
