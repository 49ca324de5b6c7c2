"""The commands given on an issue, in comments or from the dashboard, and who may give them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.triage.command_text import find_commands
from bot.triage.facts import Facts, Role, at_least

MAINTAINER: Role = "triage"
REPLY = "reply:"
_EXPIRY = timedelta(days=7)  # longer than GitHub redelivers, so an outage loses no command
_REPLIES_TO_OUTSIDERS = 10  # on one issue: each reply is mail to everyone who follows it


@dataclass(frozen=True)
class Request:
    """One comment's commands, or one order's."""

    key: str
    by: str
    is_maintainer: bool
    at: datetime
    commands: tuple[tuple[str, str], ...]
    pending: bool
    reply_key: str | None = None  # an order gets no reply


def requests_in(facts: Facts) -> tuple[Request, ...]:
    """Oldest first. A passer-by is answered once, and then ignored."""
    answered = facts.posted_keys | {comment.key for comment in facts.comments}
    maintainers: dict[str, bool] = {}
    requests, outsiders_answered = [], 0
    for comment in facts.comments:
        if comment.key or comment.by_bot or comment.at < facts.commands_since:
            continue
        commands, reply_key = find_commands(comment.body), f"{REPLY}{comment.id}"
        pending = reply_key not in answered
        if not commands or (pending and facts.now - comment.at > _EXPIRY):
            continue
        login = comment.author.lower()
        is_reporter, seen_before = facts.issue.is_by(login), login in maintainers
        if not seen_before:
            maintainers[login] = at_least(facts.repository.role_of(comment.author), MAINTAINER)
        if not maintainers[login]:
            if pending and (outsiders_answered >= _REPLIES_TO_OUTSIDERS or (seen_before and not is_reporter)):
                continue
            outsiders_answered += 1
        requests.append(
            Request(
                f"comment:{comment.id}",
                comment.author,
                maintainers[login],
                comment.at,
                commands,
                pending,
                reply_key,
            )
        )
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
