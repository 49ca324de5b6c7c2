from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from bot.cli._files import IssueFile, read_issue_file
from bot.cli._output import JsonFlag, err, out, print_json, printable
from bot.config.layers import read_text
from bot.config.load import load_with_source
from bot.config.profile import load_profile
from bot.errors import InputError
from bot.reports.forms import parse_form
from bot.settings import Settings, load_settings
from bot.triage.decide import triage
from bot.triage.facts import Facts, Issue, Repository
from bot.triage.plan import Plan
from bot.words import counted


def command(
    files: Annotated[
        list[Path], typer.Argument(help="Markdown that starts with '# title', or an issue as JSON.")
    ],
    config: Annotated[Path | None, typer.Option(help="A bot_config.yml to lay over the defaults.")] = None,
    form: Annotated[list[Path] | None, typer.Option(help="An issue form of the repository.")] = None,
    runtime: Annotated[str | None, typer.Option(help="The runtime's profile, if not the config's.")] = None,
    changed: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A changed file. Makes it a pull request.")
    ] = None,
    codeowners: Annotated[Path | None, typer.Option(help="The repository's CODEOWNERS.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show how reports would be labelled, assigned and answered. Writes nothing and runs nothing."""
    runtimes = load_settings(Settings).runtimes
    loaded = load_with_source(read_text(config) if config else None, str(config), runtimes, runtime)
    for message in loaded.ignored:
        err.print(printable(f"reprobot: ignored: {message}"))
    profile = load_profile(loaded.config.runtime, runtimes)
    repository = Repository(
        forms=tuple(_read_form(path) for path in form or ()),
        codeowners=read_text(codeowners) if codeowners else None,
    )
    faults = []
    for path in files:
        try:
            issue = _issue(read_issue_file(path), path, changed or [])
        except InputError as error:  # one bad file does not cost the others their answer
            faults.append(str(error))
            continue
        plan = triage(Facts(issue, repository), loaded.config, profile)
        if as_json:
            print_json({"file": str(path), **plan.to_json()})
        else:
            _show(issue, plan)
    if faults:
        raise InputError(printable("\n".join(faults)))


def _read_form(path: Path) -> str:
    text = read_text(path)
    parse_form(text, str(path))  # the service passes over a broken form; here the user should hear of it
    return text


def _issue(file: IssueFile, path: Path, changed: list[str]) -> Issue:
    """As if just opened: neither its state nor its assignees are read."""
    if file.is_script:
        raise InputError(f"{path} is a script, not a report. `reprobot repro` runs scripts.")
    counts = [file.raw.get(key) for key in ("additions", "deletions")]
    numbers = [count for count in counts if isinstance(count, int)]
    return Issue(
        title=file.title,
        body=file.body,
        number=file.number,
        author=file.author,
        labels=file.labels,
        is_pull_request=bool(changed)
        or any(file.raw.get(key) for key in ("pull_request", "head", "headRefName")),
        draft=bool(file.raw.get("draft") or file.raw.get("isDraft")),
        changed_paths=tuple(name.replace("\\", "/").removeprefix("./").strip("/") for name in changed),
        changed_lines=sum(numbers) if numbers else None,
    )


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
