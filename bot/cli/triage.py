"""`reprobot triage`: the Plan for each report in a file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from bot.cli._files import IssueFile, read_config, read_forms, read_issue_file
from bot.cli._history import learn_from_export
from bot.cli._options import ConfigFile, FormFiles, HistoryFile, JsonFlag, Runtime
from bot.cli._output import out, print_json, printable
from bot.config.layers import read_text
from bot.errors import InputError
from bot.settings import Settings, load_settings
from bot.triage.decide import triage
from bot.triage.facts import Issue, Repository
from bot.triage.plan import Plan
from bot.words import counted


def command(
    files: Annotated[
        list[Path], typer.Argument(help="Markdown that starts with '# title', or an issue as JSON.")
    ],
    config: ConfigFile = None,
    form: FormFiles = None,
    runtime: Runtime = None,
    changed: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A changed file. Makes it a pull request.")
    ] = None,
    codeowners: Annotated[Path | None, typer.Option(help="The repository's CODEOWNERS.")] = None,
    history: HistoryFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Show how reports would be labelled, assigned and answered. Writes nothing and runs nothing."""
    settings = load_settings(Settings)
    rules, profile = read_config(config, runtime, settings)
    repository = Repository(forms=read_forms(form), codeowners=read_text(codeowners) if codeowners else None)
    model = learn_from_export(history, repository, rules, profile) if history else None
    faults = []
    for path in files:
        try:
            issue = _read_issue(path, changed or [])
            rules, profile = read_config(config, runtime, settings, issue)
        except InputError as error:  # one bad file does not cost the others their answer
            faults.append(str(error))
            continue
        plan = triage(replace(issue.facts(repository), model=model), rules, profile)
        if as_json:
            print_json({"file": str(path), **plan.to_json()})
        else:
            _show(issue, plan)
    if faults:
        raise InputError(printable("\n".join(faults)))


def _read_issue(path: Path, changed: list[str]) -> IssueFile:
    issue = read_issue_file(path)
    if issue.is_script:
        raise InputError(f"{path} is a script, not a report. `reprobot repro` runs scripts.")
    paths = tuple(name.replace("\\", "/").removeprefix("./").strip("/") for name in changed)
    return replace(issue, is_pull_request=issue.is_pull_request or bool(paths), changed_paths=paths)


def _show(issue: Issue, plan: Plan) -> None:
    environment = plan.to_json()["environment"]
    stated = [name if value is True else f"{name} {value}" for name, value in environment.items() if value]
    rows = {
        "Kind": ["pull request" if issue.is_pull_request else plan.kind or "not stated"],
        "Environment": [", ".join(stated)] if stated else [],
        "Symptoms": [
            f"{hit.checklist}: {hit.item}, {f'line {hit.line}' if hit.line else 'title'}: {hit.text[:80]}"
            for hit in plan.checklist
        ],
        "Script": [counted(len(plan.script.splitlines()), "line"), *plan.repairs] if plan.script else [],
        "Diagnosis": [plan.diagnosis] if plan.diagnosis else [],
        "Routes": list(plan.routes),
        **{
            heading: [f"{action.value}  ({action.reason})" for action in plan.actions if action.kind == kind]
            for heading, kind in (
                ("Labels", "add-label"),
                ("Assignee", "assign"),
                ("Reviewers", "request-review"),
            )
        },
        "Suggested": [
            *(
                f"{one.label}  ({', '.join([f'{one.confidence:.0%}', *one.words])})"
                for one in plan.suggested_labels
                if one.label not in plan.labels
            ),
            *(f"{one.login}  ({one.reason})" for one in plan.suggested_owners),
        ],
        "Withheld": [f"{label}  ({reason})" for label, reason in plan.withheld_labels.items()],
        "Belongs in": [plan.belongs_in] if plan.belongs_in else [],
        "Would run": [run.reason for run in plan.runs],
        "Comment": [] if plan.comment else ["none: there is nothing useful to say yet"],
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for heading, lines in rows.items():
        if lines:
            table.add_row(heading, printable("\n".join(lines)))
    out.print(printable(issue.title), style="bold underline")
    out.print(table, soft_wrap=False)
    if plan.comment:
        out.print("Comment", style="bold")
        out.print(printable(plan.comment))
    out.print()
