"""Words a correction from the page or the API as the command that a comment would give."""

from bot.claims.statement import UnreadableStatement, read_statement
from bot.errors import InputError
from bot.jobs.context import Context
from bot.store import runs
from bot.store.run_records import record_of
from bot.store.tables import IssueRow
from bot.triage.commands.parsing import find_commands
from bot.triage.commands.requests import Refused
from bot.triage.corrections import UNDO, Corrections, NotRunYet, adoptable
from bot.triage.facts import CorrectionName
from bot.triage.plan import Plan
from bot.triage.results import digest


def correction_order(context: Context, issue: IssueRow, name: CorrectionName, value: str) -> str:
    """`value` is a statement, the id of the run whose script is adopted, or `off`. Raises `InputError`."""
    plan = Plan.from_json(issue.plan or {})
    if issue.is_pull_request:
        raise InputError("This is a pull request. Correct the issue that it fixes.")
    if value.strip().lower() == UNDO:
        if not Corrections(plan.corrections).in_force(name):
            raise InputError("There is no such correction to undo.")
        return f"/{name} {UNDO}"
    if name == "expect":
        argument = f"`{read_statement(value)}`"
        if find_commands(f"/expect {argument}") != (("expect", argument),) or argument.count("`") > 2:
            raise UnreadableStatement
        return f"/expect {argument}"
    if name == "adopt":
        return f"/adopt {digest(_failing_script(context, issue, value.strip()))}"
    if not issue.verdict:
        raise InputError("There is no verdict to withdraw.")
    return "/withdraw"


def _failing_script(context: Context, issue: IssueRow, run_id: str) -> str:
    with context.database.reading() as session:
        records = {str(run.id): record_of(run) for run in runs.of_issue(session, issue.id)}
    scripts = [
        one.request.supplied for key, one in records.items() if one.request.supplied and run_id in {key, ""}
    ]
    if not scripts:
        raise InputError("There is no such run of a supplied script. Run the script first.")
    try:
        return adoptable(scripts[-1], list(records.values()))
    except NotRunYet:
        raise InputError("That script's run has not ended yet.") from None
    except Refused as refusal:
        raise InputError(str(refusal)) from None
