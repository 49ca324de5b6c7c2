"""Turns an issue page's forms into orders. A value can add no word or command to the order's text."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from bot.config.values import LOGIN
from bot.errors import InputError
from bot.github.faults import GitHubFault, Missing
from bot.github.repository import RepositoryFiles, RepositoryReader
from bot.jobs.context import Context
from bot.jobs.issue import orders
from bot.jobs.issue.correction_orders import correction_order
from bot.jobs.issue.repository_state import config_in_force
from bot.jobs.issue.requested_runs import require_runner
from bot.jobs.runs.suite_job import areas_of
from bot.store import issues, repositories, runs
from bot.store.database import Session
from bot.store.orders import open_orders
from bot.store.tables import GITHUB, IssueRow, RunRow
from bot.triage import corrections
from bot.triage.commands import arguments
from bot.triage.commands.parsing import find_commands
from bot.triage.commands.requests import MAINTAINER
from bot.triage.commands.runs import MAX_SCRIPT_CHARACTERS, MAX_VERSIONS
from bot.triage.decisions import MAX_LABEL_LENGTH
from bot.triage.facts import CorrectionName, Role
from bot.triage.label_names import label_names
from bot.triage.plan import Plan
from bot.triage.results import digest

_VERSION = re.compile(
    r"v?\d{1,4}\.\d{1,4}(\.\d{1,4})?((a|b|rc)\d{1,3}|\.dev\d{1,10})?|latest|nightly", re.ASCII
)


Trimmed = StringConstraints(strip_whitespace=True, max_length=300)


class Filled(BaseModel):
    action: Literal[
        "rerun", "test", "approve", "cancel", "assign", "unassign", "label", "duplicate", "unmark", "apply",
        "expect", "adopt", "withdraw", "script",
    ]  # fmt: skip
    value: Annotated[str, Trimmed] = ""
    # A browser doubles each line's end.
    script: Annotated[str, Field(max_length=2 * MAX_SCRIPT_CHARACTERS)] = ""
    device: Literal["cpu", "gpu"] = "cpu"
    area: Annotated[str, Trimmed] = ""


@dataclass(frozen=True)
class OrderForm:
    text: Callable[[Context, IssueRow, Filled], str]  # raises InputError
    promise: Callable[[Context, IssueRow], str]
    role: Role = MAINTAINER

    def notice(self, context: Context, issue: IssueRow, is_waiting: bool) -> str | None:
        """The promise, for as long as it is true. `is_waiting`: the issue's job has yet to take the order."""
        stays_planned = self.promise is _will_write and (context.dry_run or not can_write(context, issue))
        return self.promise(context, issue) if is_waiting or (stays_planned and issue.plan_pending) else None


def can_write(context: Context, issue: IssueRow) -> bool:
    return context.account is not None and issue.repository.source == GITHUB


def suite_areas(context: Context, issue: IssueRow) -> tuple[str, ...]:
    try:
        return areas_of(context.profile(issue.runtime)) if issue.runtime else ()
    except InputError:  # the operator has since removed that runtime
        return ()


def _run_on(context: Context, issue: IssueRow, form: Filled) -> str:
    versions = arguments.words(form.value.lower())
    if len(versions) > MAX_VERSIONS or not all(map(_VERSION.fullmatch, versions)):
        raise InputError(f"Name up to {MAX_VERSIONS} versions, such as 2.17, 2.21.0, latest or nightly.")
    require_runner(context, config_in_force(context, issue.repository), form.device)
    return " ".join([*versions, form.device])


def _rerun(context: Context, issue: IssueRow, form: Filled) -> str:
    if issue.is_pull_request or not (issue.plan or {}).get("script"):
        raise InputError("There is no script here to run. The reporter can add one, in a code block.")
    return f"/repro {_run_on(context, issue, form)}"


def _script(context: Context, issue: IssueRow, form: Filled) -> str:
    source = form.script.replace("\r\n", "\n")
    if not source.strip() or len(source) > MAX_SCRIPT_CHARACTERS:
        raise InputError(f"Give a script of up to {MAX_SCRIPT_CHARACTERS:,} characters.")
    return source


def _correction(name: CorrectionName) -> OrderForm:
    def text(context: Context, issue: IssueRow, form: Filled) -> str:
        return correction_order(context, issue, name, form.value)

    return OrderForm(text, lambda *_: "Corrected. The verdict on this page follows.")


def _test(context: Context, issue: IssueRow, form: Filled) -> str:
    if form.area not in suite_areas(context, issue):
        raise InputError("Choose one of the suite's areas.")
    return f"/test {form.area} {_run_on(context, issue, form)}"


def _about_run(word: str, states: tuple[str, ...]) -> Callable[[Context, IssueRow, Filled], str]:
    def text(context: Context, issue: IssueRow, form: Filled) -> str:
        with context.database.reading() as session:
            run = session.get(RunRow, int(form.value)) if re.fullmatch(r"[0-9]{1,18}", form.value) else None
        if run is None or run.issue_id != issue.id or run.state not in states:
            raise InputError(f"There is no such run to {word}. It may have moved on meanwhile.")
        return f"{word} {run.id}"

    return text


def _login(form: Filled) -> str:
    login = form.value.removeprefix("@")
    if not LOGIN.fullmatch(login):
        raise InputError("Name one person by their GitHub login.")
    return login


def _assign(context: Context, issue: IssueRow, form: Filled) -> str:
    login, repository = _login(form), issue.repository
    if context.account and can_write(context, issue):
        with suppress(GitHubFault):  # the job asks again
            client = context.account.client(repository.installation_id)
            reader = RepositoryReader.find(client, repository.full_name, repository.github_id)
            if not reader.facts(RepositoryFiles()).is_assignable(login):
                raise InputError(f"GitHub does not let {login} be assigned in this repository.")
    return f"/assign @{login}"


def _unassign(context: Context, issue: IssueRow, form: Filled) -> str:
    return f"/unassign @{_login(form)}"


def _label(context: Context, issue: IssueRow, form: Filled) -> str:
    """A leading minus removes the label, as in the command."""
    names = label_names(RepositoryFiles.model_validate(issue.repository.files).labels)
    sign, typed = ("-", form.value[1:]) if form.value.startswith("-") else ("", form.value)
    planned = Plan.from_json(issue.plan or {}).labels if sign else ()  # one may be yet to be created
    label = typed and (label_names((*issue.labels, *planned)).find([typed]) or names.find([typed]))
    if not label or len(label) > MAX_LABEL_LENGTH:
        raise InputError("This repository has no such label. Create it on GitHub first.")
    argument = sign + label
    reads_back = find_commands(f"/label {argument}") == (("label", argument),)
    if not reads_back or arguments.labels(argument, names) != [(label, not sign)]:
        raise InputError("A command cannot spell that label's name, so change it on GitHub.")
    return f"/label {argument}"


def _duplicate(context: Context, issue: IssueRow, form: Filled) -> str:
    number = arguments.issue_number(form.value, issue.repository.url)
    if number is None or number == issue.number:
        raise InputError("Give the number of another issue of this repository, such as 123.")
    if not _exists(context, issue, number):
        raise InputError(f"This repository has no issue #{number}.")
    with context.database.reading() as session:
        original = issues.by_number(session, issue.repository_id, number)
        first = original and original_of(session, original)
    if issue.security:
        raise InputError("It is a security report, and the mark would say in public what it is about.")
    if original and original.security:  # in words that do not tell so
        raise InputError(f"Reprobot cannot name #{number} as an original. Choose another.")
    if first:
        raise InputError(f"#{number} is itself a duplicate of #{first}.")
    return f"/duplicate #{number}"


def original_of(session: Session, issue: IssueRow) -> int | None:
    """Also by an order that is still waiting."""
    asked = (
        re.fullmatch(r"/(?:close )?duplicate #(\d+)", one.text) for one in open_orders(session, issue.id)
    )
    return next((int(found[1]) for found in asked if found), (issue.plan or {}).get("duplicate_of"))


def _exists(context: Context, issue: IssueRow, number: int) -> bool:
    """Where GitHub cannot say, any number will do that is not above all that we have seen."""
    repository = issue.repository
    if context.account and can_write(context, issue):
        try:
            client = context.account.client(repository.installation_id)
            client.get(f"/repos/{repository.full_name}/issues/{number}")
            return True
        except Missing:
            return False
        except GitHubFault:
            pass
    with context.database.reading() as session:
        return number <= repositories.highest_number(session, repository.id)


def _unmark(context: Context, issue: IssueRow, form: Filled) -> str:
    with context.database.reading() as session:
        waiting = open_orders(session, issue.id)
    if not any(order.text.startswith("/duplicate ") for order in waiting):
        raise InputError("No duplicate mark is waiting here. One that was posted is undone on GitHub.")
    return orders.UNMARK


def _apply(context: Context, issue: IssueRow, form: Filled) -> str:
    if not can_write(context, issue):
        raise InputError("Reprobot has no way to write to this repository, so its Plan cannot be applied.")
    if not issue.plan_pending:
        raise InputError("There is nothing left to apply.")
    if form.value != digest(orders.writes_of(Plan.from_json(issue.plan or {}))):
        raise InputError(orders.PLAN_CHANGED)
    return orders.APPLY


def _will_write(context: Context, issue: IssueRow) -> str:
    if not can_write(context, issue):
        return (
            "Recorded in the Plan. Nothing changes on GitHub, since Reprobot cannot write to this repository."
        )
    if context.dry_run:
        return "Recorded in the Plan. This is a dry run, so GitHub changes only once the Plan is applied."
    return "Asked for. The issue's job now writes it to GitHub."


def _will_run(context: Context, issue: IssueRow) -> str:
    return "Run asked for. Its progress and its result appear on this page."


FORMS: dict[str, OrderForm] = {
    "rerun": OrderForm(_rerun, _will_run),
    "script": OrderForm(_script, _will_run),
    **{name: _correction(name) for name in corrections.NAMES},
    "test": OrderForm(_test, _will_run),
    "approve": OrderForm(_about_run(orders.APPROVE, ("awaiting-approval",)), lambda *_: "Run approved."),
    "cancel": OrderForm(_about_run(orders.CANCEL, runs.UNFINISHED), lambda *_: "The run is being cancelled."),
    "assign": OrderForm(_assign, _will_write),
    "unassign": OrderForm(_unassign, _will_write),
    "label": OrderForm(_label, _will_write),
    "duplicate": OrderForm(_duplicate, _will_write),
    "unmark": OrderForm(_unmark, lambda *_: "The mark is being taken out of the Plan."),
    "apply": OrderForm(_apply, lambda *_: "The issue's job now writes the Plan to GitHub.", "write"),
}
