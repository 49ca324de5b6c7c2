"""Triages an issue: reads its present state, decides what should be, and writes the difference."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot import clock
from bot.github.account import Account
from bot.github.faults import Missing
from bot.github.repository import RepositoryReader
from bot.github.thread import Thread, read_thread
from bot.github.writer import IssueWriter
from bot.jobs.context import Context
from bot.jobs.issue import apply, linked, orders, payload_facts, similar
from bot.jobs.issue.facts import facts_from_github, is_only_swept, with_relatives, with_stored
from bot.jobs.issue.fixes import wake_fixing_pulls
from bot.jobs.issue.intake import remember_issue
from bot.jobs.issue.occasion import occasion_of
from bot.jobs.issue.repository_state import config_in_force, reach_issue
from bot.jobs.runs.work import Work
from bot.store import actions as action_log
from bot.store import budget, inbox, issues, runs
from bot.store.database import Session
from bot.store.orders import close_orders, open_orders
from bot.store.tables import GITHUB, ActionRow, IssueRow, OrderRow
from bot.triage.case import Case
from bot.triage.decide import plan_for
from bot.triage.facts import LONG_AGO, Facts
from bot.triage.plan import COMMAND_RULE, Action, Plan
from bot.triage.supplied_script import with_script


class Triaged(NamedTuple):
    case: Case  # with the Report, so that no caller reads the issue again
    plan: Plan


def converge(context: Context, issue_id: int) -> Triaged | None:
    """Safe to repeat, and to interrupt anywhere. Returns None for an issue that is no longer there."""
    with context.database.writing() as session:
        issue = issues.locked(session, issue_id)
        if issue is None:
            return None
        triage = _Triage(context, issue)
        if issue.repository.source == GITHUB:  # nothing is ever written to an export
            issue.holder, triage.log = uuid.uuid4().hex, action_log.of_issue(session, issue_id)
        if not context.standalone:
            inbox.note_start(session, issue_id)
            triage.open_orders = open_orders(session, issue_id)
            orders.settle_runs(session, triage.open_orders)
    if context.account is None or issue.repository.source != GITHUB:
        return triage.decide(payload_facts.facts_of(issue))
    reader = reach_issue(context, context.account, issue)
    try:
        return triage.on_github(context.account, reader)
    finally:
        if quota := reader.client.quota:
            with context.database.writing() as session:
                budget.note_quota(session, context.budget_name(issue.repository), **quota._asdict())


@dataclass
class _Triage:
    """One triage, with what the store held of the issue when it began."""

    context: Context
    issue: IssueRow
    log: Sequence[ActionRow] = ()
    open_orders: Sequence[OrderRow] = ()

    def on_github(self, account: Account, reader: RepositoryReader) -> Triaged | None:
        context, issue, read_at = self.context, self.issue, clock.now()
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
        reader.recall(issue.number, occasion_of(issue, thread, self.open_orders))
        facts = facts_from_github(issue, reader, thread, self.log, own_account=account.is_app)
        apply.reconcile(context, self.log, facts, read_at)
        triaged = self.decide(facts, reader, thread)
        if not reader.data.archived and (allowed := self._allowed(triaged.plan)):
            taken = apply.apply(context, issue, IssueWriter(reader, thread), thread, allowed)
            self._note_writes(triaged, allowed, taken)
        if not context.standalone and (due := linked.next_fetch(issue)):
            raise apply.NotYet("GitHub did not hand over a linked script, so it is asked again.", due)
        return triaged

    def decide(
        self, facts: Facts, reader: RepositoryReader | None = None, thread: Thread | None = None
    ) -> Triaged:
        """Stores the Plan and queues its runs, so neither waits for the write budget."""
        context, issue = self.context, self.issue
        facts = with_stored(context, facts, issue, self.log, reader)
        case = linked.open_with_links(
            context, issue, facts, config_in_force(context, issue.repository), reader
        )
        verdict = case.results.verdict
        failure = verdict.newest_failure if verdict else None
        similar.take_in(context, issue, case.report, failure)
        case = replace(case, facts=with_relatives(context, case.facts, issue, failure))
        plan = plan_for(case)
        if is_only_swept(context, issue):
            plan = replace(plan, lifts_restriction=not plan.security_report)
        with context.database.writing() as session:
            row = session.get_one(IssueRow, issue.id, with_for_update={"of": IssueRow})
            if row.restricted_at != issue.restricted_at and not plan.security_report:
                raise apply.NotYet("It has become a security report meanwhile.", clock.now())
            if thread is not None:
                remember_issue(session, row.repository, thread.data, row)
            self._store(session, row, case, plan)
        return Triaged(case, plan)

    def _store(self, session: Session, row: IssueRow, case: Case, plan: Plan) -> None:
        row.runtime = case.config.runtime
        if self._is_told_to_apply(plan) or (case.is_invited and not self.context.standalone):
            row.adopted = self.issue.adopted = True
        known_signature, known = row.signature, (row.verdict_key, row.security)
        issues.save_plan(session, row, plan, case.results.standing, pending=bool(plan.actions))
        self.issue.restricted_at = row.restricted_at
        if case.facts.can_run:
            _queue_runs(session, row, plan, case)
        if self.context.standalone:
            return
        if row.signature and row.signature != known_signature:
            for later in issues.later_with_signature(session, row, row.signature):
                inbox.wake(session, later, "same-crash")
        if row.verdict_key and (row.verdict_key, row.security) != known:
            wake_fixing_pulls(session, row)
        orders.refuse(session, self.open_orders, plan)
        # An order for a run needs no write, so a dry run does not keep it open.
        close_orders(
            session, [one for one in self.open_orders if not plan.actions or orders.is_for_a_run(one)]
        )

    def _is_told_to_apply(self, plan: Plan) -> bool:
        # An Apply does not cover what someone has commanded since.
        last_command = max((said.at for said in plan.commanded), default=LONG_AGO)
        applies = (one for one in self.open_orders if one.text == orders.APPLY and one.at >= last_command)
        return any(orders.covers(order, plan) for order in applies)

    def _allowed(self, plan: Plan) -> list[Action]:
        if self.context.dry_run and not self._is_told_to_apply(plan):
            return []
        return [
            action
            for action in plan.actions
            if self.issue.adopted or action.rule == COMMAND_RULE or action.kind == "delete-comment"
        ]

    def _note_writes(self, triaged: Triaged, allowed: Sequence[Action], taken: Sequence[Action]) -> None:
        case, plan = triaged
        with self.context.database.writing() as session:
            row = session.get_one(IssueRow, self.issue.id)
            row.labels = _after(row.labels, taken, "add-label", "remove-label")
            row.assignees = _after(row.assignees, taken, "assign", "unassign")
            if any(action.kind == "close" for action in taken):
                row.open = False
                if (
                    not self.context.standalone
                ):  # an App's own webhook starts no triage, and the watch needs one
                    inbox.wake(session, row, "closed")
            issues.save_plan(
                session, row, plan, case.results.standing, pending=len(allowed) < len(plan.actions)
            )
            is_missed = any(action.rule == COMMAND_RULE and action not in taken for action in allowed)
            close_orders(session, self.open_orders, orders.NOT_TAKEN if is_missed else None)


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
