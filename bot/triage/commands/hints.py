"""Tells a maintainer that what they typed is no command of Reprobot's."""

import difflib

from bot.comments.inert import code
from bot.triage.case import Case
from bot.triage.commands.parsing import NAMES, find_unknown_commands
from bot.triage.commands.requests import EXPIRY, MAINTAINER
from bot.triage.draft import Draft, Message, Why
from bot.triage.facts import at_least
from bot.triage.plan import COMMAND_RULE

_MOST_COMMENTS = 10  # each may cost a request for its author's role


def apply(case: Case, draft: Draft) -> None:
    """A slip of the finger always gets a hint. Any other word may be for another bot, so it gets one an issue."""
    facts, hints = case.facts, {}
    since = max(facts.commands_since, facts.now - EXPIRY)
    recent = (one for one in facts.talk if one.at >= since)
    unknown = [(comment, names[0]) for comment in recent if (names := find_unknown_commands(comment.body))]
    for comment, name in () if case.hands_off else unknown[-_MOST_COMMENTS:]:
        meant = _meant_by(name)
        key = f"hint:{comment.id}" if meant else "hint"
        if key in facts.posted_keys or (case.issue.is_pull_request and not meant):
            continue
        if at_least(facts.repository.role_of(comment.author), MAINTAINER):
            advice = f"Did you mean `/{meant}`?" if meant else "`/help` lists those that it has."
            body = f"Reprobot has no command {code(f'/{name}')}. {advice}"
            hints[key] = Message(key, body, Why(COMMAND_RULE, f"a hint for {comment.author}"))
    draft.replies += hints.values()


def _meant_by(name: str) -> str | None:
    alike = [known for known in NAMES if known[0] == name[0]]  # so that `/retest` is not taken for `/test`
    begun = (known for known in alike if name.startswith(known) or (len(name) > 2 and known.startswith(name)))
    return next(begun, None) or next(iter(difflib.get_close_matches(name, alike, 1, 0.75)), None)
