"""`/transfer REPO`: moves an issue to another repository, where GitHub and the maintainer's roles allow."""

import re

from bot.comments.inert import code
from bot.triage.case import Case
from bot.triage.commands.requests import Request
from bot.triage.draft import Draft
from bot.triage.facts import at_least
from bot.triage.plan import COMMAND_RULE, Action

_NAME = re.compile(
    r"(?:to )?`?(?:https://[^/\s]+/)?(?:([\w-]+)/)?(\.?[\w-][\w.-]*?)(?:\.git)?/?`?\.?", re.ASCII
)


def transfer(case: Case, draft: Draft, request: Request, argument: str) -> str:
    """Empty if the transfer goes ahead: the command moves with its issue, and is answered there."""
    return _obstacle(case, request, _target(case, argument)) or ""


def actions(case: Case) -> list[Action]:
    """The transfer that was last asked for, if it can go ahead."""
    return [
        Action("transfer", full_name, f"/transfer by {request.by}", COMMAND_RULE)
        for request in case.requests
        if request.pending and request.is_maintainer
        for name, argument in request.commands
        if name == "transfer" and not _obstacle(case, request, full_name := _target(case, argument))
    ][-1:]


def _target(case: Case, argument: str) -> str:
    named = _NAME.fullmatch(argument)
    return f"{named[1] or case.facts.repository.full_name.partition('/')[0]}/{named[2]}" if named else ""


def _obstacle(case: Case, request: Request, full_name: str) -> str | None:
    here = case.facts.repository
    owner = here.full_name.partition("/")[0]
    if not full_name:
        return "Name a repository, as in `/transfer OWNER/NAME`."
    if full_name.lower() == here.full_name.lower():
        return f"This is in {code(here.full_name)} now."
    if any(later.at > request.at and later.has("transfer") for later in case.requests):
        return "A later `/transfer` has taken the place of this one."  # or the issue would go back and forth
    if case.issue.is_pull_request:
        return "GitHub cannot transfer a pull request."
    if full_name.partition("/")[0].lower() != owner.lower():
        return (
            f"GitHub transfers issues only between repositories of {code(owner)}, so this needs filing anew."
        )
    if full_name.lower() in case.facts.refused_transfers:
        needs = "Reprobot needs the permission `contents: write` for that, which its App lacks at first."
        return f"GitHub refused to transfer this to {code(full_name)}. {needs} The log has GitHub's words."
    # Reprobot may reach repositories that the speaker does not, so its answer is the same for a missing one.
    there = here.sibling(full_name)
    if there is None or not all(at_least(one.role_of(request.by), "write") for one in (here, there)):
        return f"A transfer needs you and Reprobot to have write access both here and in {code(full_name)}."
    if here.private and not there.private:
        return "GitHub does not transfer an issue from a private repository to a public one."
    return None
