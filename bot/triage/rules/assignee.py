"""One assignee. A person's choice stands; our own gives way once, to the owner of a crash."""

from collections.abc import Iterable

from bot.triage.case import Case
from bot.triage.draft import Claim, Draft, Why
from bot.triage.people import least_loaded, obstacle

RULE = "assignee"


def apply(case: Case, draft: Draft) -> None:
    ours = [login for login in case.decisions.our_assignees if login not in draft.unassign]
    if case.hands_off or case.decisions.assignee_settled:
        draft.assignees |= dict.fromkeys(ours, Why(RULE, "chosen earlier"))
        return
    current = ours[-1] if ours else None
    times_assigned = sum(change.kind == "assigned" for change in case.facts.history)
    if current is None or case.asked_to_retriage:
        claims = draft.claims
    else:
        claims = [claim for claim in draft.claims if claim.displaces and times_assigned < 2]
    chosen, why = _choose(case, claims, current)
    if chosen:
        draft.assignees[chosen] = why
    for login in ours:  # more than one only if an earlier replacement was cut short
        if login != chosen:
            draft.unassign[login] = Why(RULE, f"our own choice, replaced by {chosen}")


def _choose(case: Case, claims: Iterable[Claim], current: str | None) -> tuple[str | None, Why]:
    passed_over: list[str] = []
    for claim in claims:
        if current and current.lower() in map(str.lower, claim.people) and not obstacle(case, current):
            return current, claim.why
        login, how = least_loaded(case, claim.people)
        if login:
            return login, Why(claim.why.rule, "; ".join([claim.why.reason, how, *passed_over]))
        passed_over += filter(None, [how])
    return current, Why(RULE, "chosen earlier")
