"""Applies a sweep's Plans, an issue at a time, so that stopping the command stops the writes."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from bot.errors import ReprobotError
from bot.github.account import Account
from bot.github.writer import BATCHED_KINDS
from bot.jobs.context import Context
from bot.jobs.driver import Driver, count_workers
from bot.jobs.issue import orders
from bot.jobs.service.queues import ISSUES
from bot.jobs.sweep.backlog import Backlog, Entry, stored_issues
from bot.jobs.sweep.triaging import triage_entry
from bot.jobs.sweep.watcher import Watcher, going_on_after_faults
from bot.store import inbox
from bot.store.orders import open_orders
from bot.store.tables import IssueRow

_POLL_SECONDS = 0.2


@dataclass
class Pending:
    entries: list[Entry] = field(default_factory=list)
    actions: Counter[str] = field(default_factory=Counter)  # by kind
    requests: int = 0


def pending_writes(context: Context, backlog: Backlog) -> Pending:
    pending = Pending()
    for entry, issue, _ in stored_issues(context, backlog):
        if issue.plan and issue.plan_pending and not entry.is_the_services:
            kinds = Counter(action["kind"] for action in issue.plan["actions"])
            pending.entries.append(entry)
            pending.actions += kinds
            pending.requests += sum(1 if kind in BATCHED_KINDS else count for kind, count in kinds.items())
    return pending


def service_is_running(context: Context) -> bool:
    return count_workers(context, ISSUES) > 0


def apply(context: Context, account: Account, backlog: Backlog, pending: Pending, watcher: Watcher) -> None:
    """Each Plan is made anew from the issue as it then stands."""
    writer = Driver(replace(context, dry_run=False), watcher.say)
    for entry in watcher.track("Writing", pending.entries, len(pending.entries)):
        with going_on_after_faults(watcher, entry.number):
            if not (service_is_running(context) and _leave_to_the_service(context, account, entry, watcher)):
                writer.set_adopted(entry.issue_id, True)
                triage_entry(writer.context, backlog.repository, entry, watcher)


def _leave_to_the_service(context: Context, account: Account, entry: Entry, watcher: Watcher) -> bool:
    """Only an issue's own ordered job may write while there is one. False if the service stops."""
    login = account.login
    with context.database.writing() as session:
        if issue := session.get(IssueRow, entry.issue_id):
            orders.place(session, issue, login, "write", orders.APPLY)
    while service_is_running(context):
        with context.database.reading() as session:
            waiting = inbox.unfinished(session, entry.issue_id)
            if not open_orders(session, entry.issue_id):
                return True
        if not waiting:
            raise ReprobotError(
                f"The running service did not write to #{entry.number}. It needs credentials for this repository."
            )
        if all(delivery.state == "failed" for delivery in waiting):
            raise ReprobotError(
                f"The running service could not write to #{entry.number}: {waiting[-1].error}"
            )
        watcher.detail(f"#{entry.number}: {waiting[-1].error or 'waiting for the service'}")
        time.sleep(_POLL_SECONDS)
    return False
