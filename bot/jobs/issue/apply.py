"""Writes a Plan to GitHub: within the shared budget, on the record, and from one job at a time."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot import clock
from bot.github.faults import Missing, RateLimited, Refused
from bot.github.thread import Thread
from bot.github.writer import IssueWriter, batches
from bot.jobs.context import Context
from bot.jobs.issue.facts import CHANGE_BY_ACTION
from bot.store import actions as action_log
from bot.store import budget, issues, orders
from bot.store.database import Session
from bot.store.tables import ActionRow, ActionState, IssueRow
from bot.triage.facts import Facts
from bot.triage.plan import COMMAND_RULE, Action, Plan

_UNDOING = {"add-label": "unlabeled", "assign": "unassigned", "request-review": "review_request_removed"}


class NotYet(Exception):
    """Nothing is wrong, but the job has to wait."""

    def __init__(self, why: str, until: datetime) -> None:
        super().__init__(why)
        self.until = until


def wait_for_budget(context: Context, session: Session, issue: IssueRow, person: str | None) -> None:
    limits, account = context.limits, context.budget_name(issue.repository)
    if until := budget.writable_at(session, account, limits.writes_per_minute, limits.writes_per_hour):
        raise NotYet("Waiting for room under GitHub's write limits.", until)
    if person and (until := budget.share_free_at(session, account, person, limits.writes_per_hour)):
        raise NotYet(f"Waiting, so that the writes for {person} leave room for other people's.", until)


def person_served(context: Context, session: Session, issue: IssueRow) -> str | None:
    """Whose share an issue's writes count against: the maintainer who asked for them, or else its author.

    Nobody's for a command such as `sweep`, which takes one issue at a time and would only stand still.
    """
    if context.standalone:
        return None
    plan = Plan.from_json(issue.plan) if issue.plan else None
    if waiting := orders.open_orders(session, issue.id):
        return waiting[-1].by
    if plan and plan.commanded and any(action.rule == COMMAND_RULE for action in plan.actions):
        return plan.commanded[-1].by
    return issue.author


def apply(
    context: Context, issue: IssueRow, writer: IssueWriter, thread: Thread, actions: Sequence[Action]
) -> list[Action]:
    """Returns the actions that GitHub took. One that it refuses does not hold up the others."""
    taken: list[Action] = []
    refusals: list[Refused] = []
    missed: list[Action] = []
    for batch in batches(actions):
        if any(_depends_on(batch[0], action) for action in missed):
            continue
        rows = _reserve(context, issue, batch)
        try:
            dropped = writer.write(batch)
        except (RateLimited, Refused) as fault:
            with context.database.writing() as session:
                action_log.erase(session, rows)
            if isinstance(fault, Missing | RateLimited):
                raise
            if not (thread.issue.locked and fault.status == 403):
                refusals.append(fault)
                missed += batch
            continue
        with context.database.writing() as session:
            for row in rows:
                action_log.settle(session, row.id, "dropped" if row.value in dropped else "done")
        taken += [action for action in batch if action.value not in dropped]
        missed += [action for action in batch if action.value in dropped and action.kind == "assign"]
    if refusals:
        raise refusals[0]
    if any(action.kind == "assign" and action not in taken for action in actions):
        raise NotYet("GitHub would not take the assignee, so another is chosen.", clock.now())
    if any(action.kind == "transfer" for action in actions):
        raise NotYet("The issue is read again, to forget it or to tell of a refusal.", clock.now())
    return taken


def _depends_on(action: Action, earlier: Action) -> bool:
    """Nobody makes way for someone who did not arrive, and no reply says that it is done."""
    if action.kind == "unassign":
        return earlier.kind == "assign"
    return (
        action.kind == "comment" and earlier.kind != "comment" and action.rule == earlier.rule == COMMAND_RULE
    )


def _reserve(context: Context, issue: IssueRow, batch: Sequence[Action]) -> list[ActionRow]:
    """Records a write that is about to be sent, after any pause that GitHub asks for."""
    account = context.budget_name(issue.repository)
    while True:
        with context.database.writing(lock=account) as session:
            stored = issues.locked(session, issue.id)
            # A worker that was taken for dead may still be running.
            if stored is None or stored.holder != issue.holder:
                raise NotYet("Another job has taken over this issue.", clock.now())
            if stored.restricted_at and not issue.restricted_at:
                raise NotYet("It has become a security report meanwhile.", clock.now())
            person = person_served(context, session, stored)
            wait_for_budget(context, session, issue, person)
            if (
                pause := budget.seconds_to_keep_pace(session, account, context.limits.writes_per_minute)
            ) <= 0:
                budget.count_write(session, account, person)
                return action_log.record(session, issue.id, batch)
        time.sleep(pause)


def reconcile(context: Context, log: Sequence[ActionRow], facts: Facts, read_at: datetime) -> None:
    """Learns from the thread what became of writes that got no answer, and which ones people undid."""
    patience = timedelta(seconds=context.settings.github_timeout)
    settled: list[tuple[ActionRow, ActionState, str | None]] = []
    lost = []
    for row in log:
        if row.state == "sent" and _shows(facts, row):
            settled.append((row, "done", None))
        elif row.state == "sent":
            if row.kind == "comment" and read_at < row.at + patience:
                raise NotYet("A comment may still be on its way to GitHub.", row.at + patience)
            lost.append(row)
        elif row.state == "done" and not row.undone_by and (person := _undoer(facts, row)):
            settled.append((row, "done", person))
    if settled or lost:
        with context.database.writing() as session:
            # That a comment is there does not show that its edit has landed.
            if lost or any((row.kind, row.state) == ("comment", "sent") for row in log):
                action_log.note_lost_write(session, log[0].issue_id)
            action_log.erase(session, lost)
            for row, state, person in settled:
                action_log.settle(session, row.id, state, person)
                row.state = state


def _shows(facts: Facts, row: ActionRow) -> bool:
    if row.kind == "comment":
        return any(comment.key == row.value for comment in facts.comments)
    wanted = (CHANGE_BY_ACTION.get(row.kind), row.value.lower())
    return any(change.ours and (change.kind, change.value.lower()) == wanted for change in facts.history)


def _undoer(facts: Facts, row: ActionRow) -> str | None:
    kinds = {CHANGE_BY_ACTION.get(row.kind), _UNDOING.get(row.kind)}
    about = [
        change
        for change in facts.history
        if change.kind in kinds and change.value.lower() == row.value.lower()
    ]
    last = about[-1] if about else None
    return last.actor if last and not last.ours and last.kind == _UNDOING.get(row.kind) else None
