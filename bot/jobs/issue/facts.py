"""Puts together an issue's Facts, from GitHub and from the store."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import cast, get_args

from bot import clock
from bot.findings import Device, Run
from bot.github.repository import RepositoryFiles, RepositoryReader
from bot.github.thread import Thread
from bot.jobs.context import Context
from bot.jobs.issue.fixes import verdicts_of_fixed_issues
from bot.jobs.issue.orders import is_command
from bot.jobs.issue.similar import likely_duplicate
from bot.store import issues, models, restriction, runs
from bot.store.orders import orders_of
from bot.store.run_records import record_of
from bot.store.tables import ActionRow, IssueRow
from bot.triage.facts import Change, Facts, Order, Role
from bot.triage.plan import MAIN_COMMENT, Plan

CHANGE_BY_ACTION = {
    "add-label": "labeled",
    "remove-label": "unlabeled",
    "assign": "assigned",
    "unassign": "unassigned",
    "request-review": "review_requested",
    "close": "closed",
}
_CLOCK_SKEW = timedelta(minutes=2)


class _Load(Mapping[str, int]):
    """Counts someone's open issues only when asked, since that costs a request."""

    def __init__(self, context: Context, issue: IssueRow, reader: RepositoryReader | None) -> None:
        self._context, self._issue, self._reader = context, issue, reader
        self._counted: dict[str, int] = {}

    def __getitem__(self, login: str) -> int:
        if login not in self._counted:
            on_github = self._on_github(self._reader, login) if self._reader else 0
            with self._context.database.reading() as session:
                stored = issues.load_of(session, self._issue, login, planned_only=self._reader is not None)
            self._counted[login] = on_github + stored
        return self._counted[login]

    def _on_github(self, reader: RepositoryReader, login: str) -> int:
        """An earlier count will do for a Plan that is only shown."""
        is_written = self._issue.adopted and not self._context.dry_run
        return reader.open_count(login) if is_written else reader.lookups.get(reader.open_count, login)

    def __iter__(self) -> Iterator[str]:
        return iter(self._counted)

    def __len__(self) -> int:
        return len(self._counted)


def facts_from_github(
    issue: IssueRow, reader: RepositoryReader, thread: Thread, log: Sequence[ActionRow], *, own_account: bool
) -> Facts:
    files = RepositoryFiles.model_validate(issue.repository.files)
    repository = reader.facts(files)
    base = thread.data.base
    if base and base.ref != reader.data.default_branch:
        repository = replace(repository, codeowners=reader.codeowners(base.ref))
    dropped = [action for action in log if action.state == "dropped"]
    unassignable = {action.value.lower() for action in dropped if action.kind == "assign"}
    asked_in_vain = tuple(
        Change("review_requested", action.value, "", True, action.at)
        for action in dropped
        if action.kind == "request-review"
    )
    ask_github = repository.is_assignable
    return Facts(
        issue=thread.issue,
        repository=replace(
            repository, is_assignable=lambda login: login.lower() not in unassignable and ask_github(login)
        ),
        history=(thread.history if own_account else _ours_by_log(thread.history, log)) + asked_in_vain,
        comments=thread.comments,
        refused_transfers=frozenset(action.value.lower() for action in dropped if action.kind == "transfer"),
    )


def _ours_by_log(history: Sequence[Change], log: Sequence[ActionRow]) -> tuple[Change, ...]:
    """A token's account may be a person's too. Then a change by it is ours only if we recorded making it."""
    unmatched = [action for action in log if action.state != "dropped"]
    changes = []
    for change in history:
        matches = (
            action
            for action in unmatched
            if (CHANGE_BY_ACTION.get(action.kind), action.value.lower())
            == (change.kind, change.value.lower())
            and abs(change.at - action.at) <= _CLOCK_SKEW
        )
        match = next(matches, None) if change.ours else None
        if match:
            unmatched.remove(match)
        changes.append(replace(change, ours=match is not None))
    return tuple(changes)


def with_stored(
    context: Context, facts: Facts, issue: IssueRow, log: Sequence[ActionRow], reader: RepositoryReader | None
) -> Facts:
    last = Plan.from_json(issue.plan) if issue.plan else None
    posted = "".join(comment.body for comment in facts.comments if comment.key == MAIN_COMMENT)
    mentioned = [int(number) for number in re.findall(r"#([0-9]{1,9})\b", posted)[:100]]

    def original_of(number: int) -> int | None:
        with context.database.reading() as session:
            return issues.original_of(session, issue.repository_id, number)

    # A command does its own runs.
    alive = () if context.standalone else context.live_workers()
    served = {"cpu"} if context.standalone else {queue for worker in alive for queue in worker.queues}
    with context.database.reading() as session:
        records = tuple(
            record_of(run, has_worker=run.device in served)
            for run in runs.of_issue(session, issue.id)
            if run.published
        )
        facts = replace(
            facts,
            repository=replace(facts.repository, load=_Load(context, issue, reader), original_of=original_of),
            posted_keys=frozenset(row.value for row in log if row.kind == "comment" and row.state == "done"),
            orders=tuple(
                Order(order.id, order.by, cast(Role, order.role), order.text, order.at, order.done)
                for order in orders_of(session, issue.id)
                if is_command(order) and not order.not_done
            ),
            commanded=last.commanded if last else (),
            corrections=last.corrections if last else (),
            was_security_report=issue.restricted_at is not None and not is_only_swept(context, issue),
            restricted_at=issue.restricted_at,
            restricted_mentions=restriction.restricted_among(session, issue.repository_id, mentioned),
            runs=records,
            # A worker that is only away will find the run waiting. One with no sandbox never will.
            can_run=context.queues_runs and ("cpu" in served or not any(worker.fault for worker in alive)),
            unserved_devices=frozenset(get_args(Device)) - served,
            commands_since=issue.commands_since,
            dashboard_url=_dashboard_url(context, issue),
            runtimes=context.settings.runtimes,
            now=clock.now(),
            model=context.model or models.load(session, issue.repository_id),
        )
    return replace(facts, config_fault=_config_fault_to_say(context, issue, facts))


def is_only_swept(context: Context, issue: IssueRow) -> bool:
    """Then its operator lifts a restriction, by sweeping again under another config. Nobody could `/retriage`."""
    return context.standalone and issue.repository.caught_up_at is None


def with_relatives(context: Context, facts: Facts, issue: IssueRow, failure: Run | None) -> Facts:
    if facts.issue.is_pull_request:
        facts = replace(facts, fixes=verdicts_of_fixed_issues(context, issue, facts.issue))
    signature = failure.signature if failure else None
    facts = replace(facts, likely_duplicate_of=likely_duplicate(context, issue, facts.issue.title, signature))
    if not signature:
        return facts
    with context.database.reading() as session:
        return replace(facts, same_crash_as=issues.earlier_with_signature(session, issue, signature))


def _dashboard_url(context: Context, issue: IssueRow) -> str | None:
    base = context.settings.public_url
    return base and f"{base.rstrip('/')}/issues/{issue.repository.full_name}/{issue.number}"


def _config_fault_to_say(context: Context, issue: IssueRow, facts: Facts) -> str | None:
    """The first issue to be triaged says it. As a rule that is the pull request that was just merged."""
    repository = issue.repository
    if not repository.config_fault or not issue.adopted or facts.issue.locked or context.dry_run:
        return None
    if repository.config_fault_issue_id is None:
        with context.database.writing() as session:
            if issues.choose_for_config_fault(session, issue):
                return repository.config_fault
    return repository.config_fault if repository.config_fault_issue_id == issue.id else None
