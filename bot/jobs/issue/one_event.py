"""One event, handled from start to end with no lasting database. The thread is all that is remembered."""

from dataclasses import replace
from datetime import timedelta

from bot.callbacks import Progress
from bot.comments.reasons import explain
from bot.errors import InputError, ReprobotError
from bot.github.account import Account
from bot.github.repository import role_of
from bot.github.shapes import CommentData, IssueData, Payload, RepositoryData, login_of
from bot.github.thread import Thread, read_thread
from bot.jobs.context import Context
from bot.jobs.driver import Driver
from bot.jobs.issue import payload_facts
from bot.jobs.issue.intake import ADOPTING_ACTIONS, remember_issue, remember_repository
from bot.jobs.issue.repository_state import config_in_force, reach
from bot.jobs.retry import retrying
from bot.repro.lab import Lab
from bot.store import runs
from bot.store.run_records import record_of, request_of
from bot.store.tables import ActionRow, IssueRow
from bot.triage import corrections
from bot.triage.case import Case
from bot.triage.commands.parsing import find_commands
from bot.triage.commands.requests import MAINTAINER
from bot.triage.facts import Comment, at_least
from bot.triage.labelling import among, of_a_verdict
from bot.triage.plan import MAIN_COMMENT

_WRITTEN_TOGETHER = timedelta(minutes=1)


def handle_event(context: Context, payload: Payload, say: Progress) -> int | None:
    """The id of the issue in `context`'s scratch database. None if the event asks nothing of us."""
    data = payload.issue or payload.pull_request
    if not (data and payload.repository and _matters(payload, data)):
        return None
    issue = _remember(context, payload.repository, payload, data)
    adopt = payload.comment is None
    comments: tuple[Comment, ...] = ()
    if account := context.account:
        thread = retrying(context, lambda: _recall(context, account, issue), say)
        if thread is None:
            return None
        comments = thread.comments
        if comment := payload.comment:
            adopt = retrying(context, lambda: _reopens_triage(account, issue, comment, thread), say)

    answer = next((one.body for one in comments if one.key == MAIN_COMMENT), None)
    is_new = adopt and (data.is_pull_request or (payload.action == "opened" and answer is None))
    writer = Driver(context, say)
    writer.set_adopted(issue.id, is_new)
    writer.triage(issue.id)
    if is_new:
        _run_scripts(writer, issue, keep_comment=False)
    elif adopt or writer.unfinished_runs(issue.id):
        # Earlier runs are forgotten. So what they led to is left as it is until the script has been run again.
        rehearsal = Driver(replace(context, dry_run=True), say)
        writer.set_adopted(issue.id, True)
        seen = rehearsal.triage(issue.id)
        is_withdrawn = seen and seen.case.corrections.in_force("withdraw")
        if seen and answer is not None and not is_withdrawn:
            _require_linked_scripts(seen.case, answer)
        has_run = _run_scripts(rehearsal, issue, keep_comment=answer is not None)
        if has_run or is_withdrawn or answer is None or not any(map(_asks_for_a_run, comments)):
            writer.triage(issue.id)
    return issue.id


def _matters(payload: Payload, data: IssueData) -> bool:
    comment = payload.comment
    if comment is None:
        return payload.action in {*ADOPTING_ACTIONS, "synchronize"}
    if payload.issue is None or payload.action != "created" or (comment.user and comment.user.type == "Bot"):
        return False
    return bool(find_commands(comment.body or "")) or login_of(comment.user) == login_of(data.user)


def _remember(context: Context, about: RepositoryData, payload: Payload, data: IssueData) -> IssueRow:
    with context.database.writing() as session:
        installation_id = payload.installation.id if payload.installation else None
        repository = remember_repository(session, about, installation_id)
        issue = remember_issue(session, repository, data, None)
        issue.commands_since = data.created_at  # an old `/quiet` still holds
        if payload.comment and context.account is None:
            payload_facts.note(issue, "issue_comment", payload)
    return issue


def _recall(context: Context, account: Account, issue: IssueRow) -> Thread | None:
    """Writes into the empty log what the thread shows to be ours.

    Every workflow acts under one login, so a label or an assignee counts as someone else's. But the label that
    we put on with our question must come off when it is answered, or a stale bot closes the issue. So must
    those of a verdict that is corrected.
    """
    reader = reach(context, account, issue.repository)
    if issue.repository.config_fault:  # with no last good config to go by, the defaults would be a guess
        raise InputError(issue.repository.config_fault)
    thread = read_thread(reader, issue.number, account.login)
    main = next((one for one in thread.comments if one.key == MAIN_COMMENT), None) if thread else None
    if thread and main:
        labels = config_in_force(context, issue.repository).labels
        is_awaiting, is_of_a_verdict = among([labels.awaiting_response]), of_a_verdict(labels)
        is_corrected = any(
            name in corrections.NAMES for one in thread.comments for name, _ in find_commands(one.body)
        )
        ours = [("comment", MAIN_COMMENT, main.at)] + [
            ("add-label", change.value, change.at)
            for change in thread.history
            if change.kind == "labeled" and change.ours
            if (is_awaiting(change.value) and abs(main.at - change.at) <= _WRITTEN_TOGETHER)
            or (is_corrected and is_of_a_verdict(change.value))
        ]
        with context.database.writing() as session:
            session.add_all(
                ActionRow(issue_id=issue.id, kind=kind, value=value, rule="", reason="", state="done", at=at)
                for kind, value, at in ours
            )
    return thread


def _reopens_triage(account: Account, issue: IssueRow, comment: CommentData, thread: Thread) -> bool:
    """The reporter has answered us, or a maintainer asks for it."""
    commands = {name for name, _ in find_commands(comment.body or "")}
    if commands & {"retriage", *corrections.NAMES}:
        client = account.client(issue.repository.installation_id)
        return at_least(role_of(client, issue.repository.full_name, login_of(comment.user)), MAINTAINER)
    return not commands and any(one.key == MAIN_COMMENT for one in thread.comments)


def _require_linked_scripts(case: Case, answer: str) -> None:
    """A verdict outlives its script's link, as it does in the service."""
    for link in case.facts.linked:
        if link.may_pass or (link.fault and link.url in answer):
            raise ReprobotError(
                f"The linked script could not be fetched, so the comment is left as it is: {link.fault}."
            )


def _asks_for_a_run(comment: Comment) -> bool:
    return not comment.key and any(
        name in {"repro", "test", "expect", "adopt"} for name, _ in find_commands(comment.body)
    )


def _run_scripts(driver: Driver, issue: IssueRow, *, keep_comment: bool) -> bool:
    """Returns whether there was anything to run."""
    if not (queued := driver.unfinished_runs(issue.id)):
        return False
    driver.say(f"Running: {request_of(queued[0]).reason}")
    with Lab(driver.context.settings.cache) as lab:
        driver.settle(issue.id, lab)
    with driver.context.database.reading() as session:
        repros = [run for run in runs.of_issue(session, issue.id) if run.kind == "repro"]
    # Whoever asked for a run is told that it broke off, unless that would take the place of a verdict.
    faults = [
        run.error
        for run in repros
        if run.state == "failed" and (keep_comment or not request_of(run).requested_by)
    ]
    if keep_comment:  # a build that does not start says nothing against an earlier verdict
        verdicts = (record_of(run).final_verdict for run in repros)
        faults += [explain(verdict.spoiled_by) for verdict in verdicts if verdict and verdict.spoiled_by]
    if faults:
        left = ", so the comment is left as it is" if keep_comment else ""
        raise ReprobotError(f"The script could not be run{left}: {faults[0]}")
    return True
