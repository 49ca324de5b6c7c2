"""The commands given on an issue, in comments or from the dashboard, and who may give them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from bot.triage.commands.parsing import find_commands
from bot.triage.facts import Commanded, Facts, Role, at_least

MAINTAINER: Role = "triage"
REPLY = "reply:"
EXPIRY = timedelta(days=7)  # longer than GitHub redelivers, so an outage loses no command
_REPLIES_TO_OUTSIDERS = 10  # on one issue: each reply is mail to everyone who follows it


class Refused(Exception):
    """Why a command is not carried out, as the answer to it."""


@dataclass(frozen=True)
class Request:
    """One comment's commands, or one order's."""

    key: str
    by: str
    is_maintainer: bool
    at: datetime
    commands: tuple[tuple[str, str], ...]
    pending: bool
    comment_id: int | None = None

    @classmethod
    def in_comment(cls, said: Commanded, *, is_maintainer: bool, pending: bool) -> Self:
        key = f"comment:{said.comment_id}"
        return cls(key, said.by, is_maintainer, said.at, said.commands, pending, said.comment_id)

    def has(self, command: str) -> bool:
        return any(name == command for name, _ in self.commands)

    @property
    def reply_key(self) -> str | None:
        """An order gets no reply."""
        return None if self.comment_id is None else f"{REPLY}{self.comment_id}"


def requests_in(facts: Facts) -> tuple[Request, ...]:
    """Oldest first. A passer-by is answered once, and then ignored."""
    answered = facts.said_keys
    maintainers: dict[str, bool] = {}
    settled = {said.comment_id: said for said in facts.commanded if f"{REPLY}{said.comment_id}" in answered}
    requests = [Request.in_comment(said, is_maintainer=True, pending=False) for said in settled.values()]
    outsiders_answered = 0
    for comment in facts.talk:
        if comment.at < facts.commands_since or comment.id in settled:
            continue
        commands, reply_key = find_commands(comment.body), f"{REPLY}{comment.id}"
        pending = reply_key not in answered
        if not commands or (pending and facts.now - comment.at > EXPIRY):
            continue
        login = comment.author.lower()
        is_reporter, seen_before = facts.issue.is_by(login), login in maintainers
        if not seen_before:
            maintainers[login] = at_least(facts.repository.role_of(comment.author), MAINTAINER)
        if not maintainers[login]:
            if pending and (outsiders_answered >= _REPLIES_TO_OUTSIDERS or (seen_before and not is_reporter)):
                continue
            outsiders_answered += 1
        said = Commanded(comment.id, comment.author, comment.at, commands)
        requests.append(Request.in_comment(said, is_maintainer=maintainers[login], pending=pending))
    requests += (
        Request(
            f"order:{order.id}",
            order.by,
            at_least(order.role, MAINTAINER),
            order.at,
            find_commands(order.text),
            not order.done,
        )
        for order in facts.orders
    )
    return tuple(sorted(requests, key=lambda request: request.at))


def to_remember(requests: tuple[Request, ...]) -> tuple[Commanded, ...]:
    """A decision stands when its comment is changed, or its author loses their role."""
    return tuple(
        Commanded(request.comment_id, request.by, request.at, request.commands)
        for request in requests
        if request.is_maintainer and request.comment_id is not None
    )
