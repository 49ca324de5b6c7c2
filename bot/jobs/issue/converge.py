"""Looks at an issue: reads its present state, decides what should be, and writes the difference."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from bot import clock
from bot.github.account import Account
from bot.github.repository import RepositoryReader
from bot.github.thread import Thread, read_thread
from bot.github.writer import IssueWriter
from bot.jobs.context import Context
from bot.jobs.issue import apply, orders, payload_facts, similar
from bot.jobs.issue.facts import facts_from_github, with_relatives, with_stored
from bot.jobs.issue.intake import remember_issue
from bot.jobs.issue.repository_state import config_in_force, reach
from bot.jobs.runs.work import Work
from bot.reports.model import Report
from bot.store import actions as action_log
from bot.store import budget, inbox, issues, runs
from bot.store.tables import GITHUB, ActionRow, IssueRow, OrderRow
from bot.triage.decide import triage
from bot.triage.facts import Facts, RunRecord
from bot.triage.plan import COMMAND_RULE, Action, Plan
from bot.triage.reading import report_of
from bot.triage.results import results_of


@dataclass(frozen=True)
class _Look:
    issue: IssueRow
    log: Sequence[ActionRow]
    orders: Sequence[OrderRow]
    on_report: Callable[[Report], None]

    @property
    def told_to_apply(self) -> bool:
        return any(order.text == orders.APPLY for order in self.orders)


def converge(
    context: Context, issue_id: int, on_report: Callable[[Report], None] = lambda report: None
) -> Plan | None:
    """Safe to repeat, and to interrupt anywhere. Returns None for an issue that is no longer there."""
    with context.database.writing() as session:
        issue = session.get(IssueRow, issue_id, with_for_update={"of": IssueRow})
        if issue is None:
            return None
        issue.holder = uuid.uuid4().hex
        open_orders = () if context.standalone else orders.open_orders(session, issue_id)
        look = _Look(issue, action_log.of_issue(session, issue_id), open_orders, on_report)
        orders.settle_runs(session, look.orders)
        issue.adopted |= look.told_to_apply
    if context.account is None or issue.repository.source != GITHUB:
        facts = with_stored(context, payload_facts.facts_of(issue), issue, look.log, None)
        return _decide(context, look, facts, None)[0]
    reader = reach(context, context.account, issue.repository)
    try:
        return _converge_on_github(context, context.account, reader, look)
    finally:
        if quota := reader.client.quota:
            with context.database.writing() as session:
                account = context.account.budget_name(issue.repository.installation_id)
                budget.note_quota(session, account, **quota._asdict())


def _converge_on_github(
    context: Context, account: Account, reader: RepositoryReader, look: _Look
) -> Plan | None:
    issue, read_at = look.issue, clock.now()
    thread = read_thread(reader, issue.number, account.login)
    if thread is None:
        with context.database.writing() as session:
            issues.forget(session, session.get_one(IssueRow, issue.id))
        return None
    facts = facts_from_github(issue, reader, thread, look.log, own_account=account.is_app)
    apply.reconcile(context, look.log, facts, read_at)
    facts = with_stored(context, facts, issue, look.log, reader)
    plan, standing = _decide(context, look, facts, thread)
    allowed = [] if reader.data.archived else _allowed(context, look, plan)
    if allowed:
        budget_name = account.budget_name(issue.repository.installation_id)
        taken = apply.apply(context, issue, budget_name, IssueWriter(reader, thread), thread, allowed)
        with context.database.writing() as session:
            stored = session.get_one(IssueRow, issue.id)
            stored.labels = _after(stored.labels, taken, "add-label", "remove-label")
            stored.assignees = _after(stored.assignees, taken, "assign", "unassign")
            pending = len(allowed) < len(plan.actions)
            issues.save_plan(session, stored, plan, standing, pending=pending)
            orders.close(session, look.orders)
    return plan


def _allowed(context: Context, look: _Look, plan: Plan) -> list[Action]:
    if context.dry_run and not look.told_to_apply:
        return []
    return [action for action in plan.actions if look.issue.adopted or action.rule == COMMAND_RULE]


def _decide(
    context: Context, look: _Look, facts: Facts, thread: Thread | None
) -> tuple[Plan, RunRecord | None]:
    """Stores the Plan and starts its runs, so neither waits for the write budget."""
    config = config_in_force(context, look.issue.repository)
    profile = context.profile(config.runtime)
    report = report_of(facts, profile)
    look.on_report(report)
    standing = results_of(facts.runs, report).standing
    similar.take_in(context, look.issue, report)
    plan = triage(with_relatives(context, facts, look.issue, standing), config, profile)
    with context.database.writing() as session:
        issue = session.get_one(IssueRow, look.issue.id)
        if thread is not None:
            remember_issue(session, issue.repository, thread.data, issue)
        issue.runtime = config.runtime
        known_signature = issue.signature
        issues.save_plan(session, issue, plan, standing, pending=bool(plan.actions))
        if context.standalone:
            return plan, standing
        if issue.signature and issue.signature != known_signature:
            for later in issues.later_with_signature(session, issue, issue.signature):
                inbox.wake(session, later, "same-crash")
        if facts.can_run:
            _start_runs(session, issue, plan, Work.of(report, config))
        # An order for a run needs no write, so a dry run does not keep it open.
        orders.close(session, [one for one in look.orders if not plan.actions or orders.is_for_a_run(one)])
    return plan, standing


def _start_runs(session: Session, issue: IssueRow, plan: Plan, work: Work) -> None:
    for request in plan.runs:
        if issue.adopted or request.requested_by:
            runs.ask(session, issue, request, work.model_dump(mode="json"))
    for run in runs.of_issue(session, issue.id) if plan.approved_runs else ():
        if run.key in plan.approved_runs:
            runs.approve(run, None)


def _after(values: list[str], taken: Sequence[Action], adding: str, removing: str) -> list[str]:
    removed = {action.value.lower() for action in taken if action.kind == removing}
    added = [action.value for action in taken if action.kind == adding]
    return [value for value in dict.fromkeys([*values, *added]) if value.lower() not in removed]
