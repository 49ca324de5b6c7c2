"""Triages an issue: reads its present state, decides what should be, and writes the difference."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot import clock
from bot.github.account import Account
from bot.github.client import Client
from bot.github.faults import Missing
from bot.github.repository import RepositoryReader
from bot.github.thread import Thread, read_thread
from bot.github.writer import IssueWriter
from bot.jobs.context import Context
from bot.jobs.issue import apply, orders, payload_facts, similar
from bot.jobs.issue.facts import facts_from_github, is_only_swept, with_relatives, with_stored
from bot.jobs.issue.fixes import wake_fixing_pulls
from bot.jobs.issue.intake import remember_issue
from bot.jobs.issue.linked import linked_scripts, next_fetch
from bot.jobs.issue.occasion import occasion_of
from bot.jobs.issue.repository_state import config_in_force, reach_issue
from bot.jobs.runs.work import Work
from bot.reports.model import Report
from bot.store import actions as action_log
from bot.store import budget, inbox, issues, runs
from bot.store.database import Session
from bot.store.tables import GITHUB, ActionRow, IssueRow, OrderRow
from bot.triage.case import Case, open_case
from bot.triage.decide import plan_for
from bot.triage.facts import LONG_AGO, Facts, RunRecord
from bot.triage.plan import COMMAND_RULE, Action, Plan
from bot.triage.supplied_script import with_script


@dataclass(frozen=True)
class _Stored:
    """What the store held of the issue when this triage began."""

    issue: IssueRow
    log: Sequence[ActionRow]
    orders: Sequence[OrderRow]
    on_report: Callable[[Report], None]

    def is_told_to_apply(self, plan: Plan) -> bool:
        # An Apply does not cover what someone has commanded since.
        last_command = max((said.at for said in plan.commanded), default=LONG_AGO)
        applies = (one for one in self.orders if one.text == orders.APPLY and one.at >= last_command)
        return any(orders.covers(order, plan) for order in applies)


def converge(
    context: Context, issue_id: int, on_report: Callable[[Report], None] = lambda report: None
) -> Plan | None:
    """Safe to repeat, and to interrupt anywhere. Returns None for an issue that is no longer there."""
    with context.database.writing() as session:
        issue = issues.locked(session, issue_id)
        if issue is None:
            return None
        log: Sequence[ActionRow] = ()
        if issue.repository.source == GITHUB:  # nothing is ever written to an export
            issue.holder, log = uuid.uuid4().hex, action_log.of_issue(session, issue_id)
        open_orders = () if context.standalone else orders.open_orders(session, issue_id)
        if not context.standalone:
            inbox.note_start(session, issue_id)
        stored = _Stored(issue, log, open_orders, on_report)
        orders.settle_runs(session, stored.orders)
    if context.account is None or issue.repository.source != GITHUB:
        facts = with_stored(context, payload_facts.facts_of(issue), issue, stored.log, None)
        return _decide(context, stored, facts, None, None)[0]
    reader = reach_issue(context, context.account, issue)
    try:
        return _converge_on_github(context, context.account, reader, stored)
    finally:
        if quota := reader.client.quota:
            with context.database.writing() as session:
                account = context.account.budget_name(issue.repository.installation_id)
                budget.note_quota(session, account, **quota._asdict())


def _converge_on_github(
    context: Context, account: Account, reader: RepositoryReader, stored: _Stored
) -> Plan | None:
    issue, read_at = stored.issue, clock.now()
    try:
        thread = read_thread(reader, issue.number, account.login)
    except Missing:
        if not issue.said_gone:
            raise
        thread = None  # such as one that was moved to where we cannot see it
    if thread is None:
        with context.database.writing() as session:
            issues.forget(session, session.get_one(IssueRow, issue.id))
        return None
    reader.recall(issue.number, occasion_of(issue, thread, stored.orders))
    facts = facts_from_github(issue, reader, thread, stored.log, own_account=account.is_app)
    apply.reconcile(context, stored.log, facts, read_at)
    facts = with_stored(context, facts, issue, stored.log, reader)
    plan, standing = _decide(context, stored, facts, thread, reader.client)
    allowed = [] if reader.data.archived else _allowed(context, stored, plan)
    if allowed:
        budget_name = account.budget_name(issue.repository.installation_id)
        taken = apply.apply(context, issue, budget_name, IssueWriter(reader, thread), thread, allowed)
        with context.database.writing() as session:
            row = session.get_one(IssueRow, issue.id)
            row.labels = _after(row.labels, taken, "add-label", "remove-label")
            row.assignees = _after(row.assignees, taken, "assign", "unassign")
            if any(action.kind == "close" for action in taken):
                row.open = False
                if not context.standalone:  # an App's own webhook starts no triage, and the watch needs one
                    inbox.wake(session, row, "closed")
            pending = len(allowed) < len(plan.actions)
            issues.save_plan(session, row, plan, standing, pending=pending)
            is_missed = any(action.rule == COMMAND_RULE and action not in taken for action in allowed)
            orders.close(session, stored.orders, orders.NOT_TAKEN if is_missed else None)
    if not context.standalone and (due := next_fetch(context, issue.id)):
        raise apply.NotYet("GitHub did not hand over a linked script, so it is asked again.", due)
    return plan


def _allowed(context: Context, stored: _Stored, plan: Plan) -> list[Action]:
    if context.dry_run and not stored.is_told_to_apply(plan):
        return []
    return [
        action
        for action in plan.actions
        if stored.issue.adopted or action.rule == COMMAND_RULE or action.kind == "delete-comment"
    ]


def _decide(
    context: Context, stored: _Stored, facts: Facts, thread: Thread | None, client: Client | None
) -> tuple[Plan, RunRecord | None]:
    """Stores the Plan and queues its runs, so neither waits for the write budget."""
    config = config_in_force(context, stored.issue.repository)
    case = open_case(facts, config, context.profile(config))
    if (
        client
        and not facts.issue.is_pull_request
        and (linked := linked_scripts(context, stored.issue, case, client))
    ):
        facts = replace(facts, linked=linked)
        case = open_case(facts, config, case.profile)
    report, standing = case.report, case.results.standing
    stored.on_report(report)
    verdict = case.results.verdict
    similar.take_in(context, stored.issue, report, verdict.newest_failure if verdict else None)
    plan = plan_for(replace(case, facts=with_relatives(context, facts, stored.issue, standing)))
    if is_only_swept(context, stored.issue):
        plan = replace(plan, lifts_restriction=not plan.security_report)
    with context.database.writing() as session:
        issue = session.get_one(IssueRow, stored.issue.id, with_for_update={"of": IssueRow})
        if issue.restricted_at != stored.issue.restricted_at and not plan.security_report:
            raise apply.NotYet("It has become a security report meanwhile.", clock.now())
        if thread is not None:
            remember_issue(session, issue.repository, thread.data, issue)
        issue.runtime = config.runtime
        if stored.is_told_to_apply(plan) or (case.is_invited and not context.standalone):
            issue.adopted = stored.issue.adopted = True
        known_signature, known = issue.signature, (issue.verdict_key, issue.security)
        issues.save_plan(session, issue, plan, standing, pending=bool(plan.actions))
        stored.issue.restricted_at = issue.restricted_at
        orders.refuse(session, stored.orders, plan)
        if facts.can_run and (plan.runs or plan.approved_runs):
            _queue_runs(session, issue, plan, case)
        if context.standalone:
            return plan, standing
        if issue.signature and issue.signature != known_signature:
            for later in issues.later_with_signature(session, issue, issue.signature):
                inbox.wake(session, later, "same-crash")
        if issue.verdict_key and (issue.verdict_key, issue.security) != known:
            wake_fixing_pulls(session, issue)
        # An order for a run needs no write, so a dry run does not keep it open.
        orders.close(session, [one for one in stored.orders if not plan.actions or orders.is_for_a_run(one)])
    return plan, standing


def _queue_runs(session: Session, issue: IssueRow, plan: Plan, case: Case) -> None:
    for request in plan.runs:
        if issue.adopted or request.requested_by:
            report = with_script(case.report, request.supplied, case.config, case.profile)
            runs.ask(session, issue, request, Work.of(report, case.config).model_dump(mode="json"))
    for run in runs.of_issue(session, issue.id) if plan.approved_runs else ():
        if run.key in plan.approved_runs:
            runs.approve(run, None)


def _after(values: list[str], taken: Sequence[Action], adding: str, removing: str) -> list[str]:
    removed = {action.value.lower() for action in taken if action.kind == removing}
    added = [action.value for action in taken if action.kind == adding]
    return [value for value in dict.fromkeys([*values, *added]) if value.lower() not in removed]
