"""Tells a triage that has something new to decide from one that a mere remark has started."""

import hashlib
from collections.abc import Sequence

from bot.github.thread import Thread
from bot.store.tables import IssueRow, OrderRow
from bot.triage.commands.parsing import find_commands, find_unknown_commands


def occasion_of(issue: IssueRow, thread: Thread, orders: Sequence[OrderRow]) -> str:
    """A digest that changes with the issue's text, the config, and every command or change by a person."""
    commands = [
        (comment.id, comment.body)
        for comment in thread.comments
        if not comment.key and (find_commands(comment.body) or find_unknown_commands(comment.body))
    ]
    changes = [change for change in thread.history if not change.ours]
    text = (thread.issue.title, thread.issue.body, issue.repository.config_text)
    return hashlib.sha256(
        repr((text, commands, changes, [order.id for order in orders])).encode()
    ).hexdigest()
