"""`reprobot learn`: learns a repository's labels and owners, and shows how well."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from rich.table import Table

from bot import clock
from bot.cli._history import TOO_LITTLE, past_issues_in
from bot.cli._options import JsonFlag, OperatorsConfig, Runtime, Source
from bot.cli._output import out, print_json, printable, progress
from bot.cli.sweep import repository_named
from bot.jobs.context import Context, open_context
from bot.jobs.issue.repository_state import config_in_force
from bot.jobs.learning.history import facts_for_learning, past_issues
from bot.jobs.retry import retrying
from bot.jobs.sweep.backlog import export_repository, github_repository, settle_project
from bot.jobs.sweep.export import read_export
from bot.learning.results import results_of
from bot.settings import Settings, load_settings
from bot.store import models
from bot.store.tables import RepositoryRow
from bot.triage.history import PastIssue, learn
from bot.words import counted


def command(
    source: Source,
    config: OperatorsConfig = None,
    runtime: Runtime = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn labels and owners from past issues, and test them on the newest. Writes nothing to GitHub."""
    settings = load_settings(Settings)
    full_name = repository_named(source, settings)
    context = replace(open_context(settings, config_file=config, dry_run=True), runtime=runtime)
    with closing(context.database):
        repository, past = _read(context, full_name, Path(source))
        rules = config_in_force(context, repository)
        progress(f"Learning from {counted(len(past), 'issue')}")
        model = learn(past, facts_for_learning(repository.files), rules, context.profile(rules))
        with context.database.writing() as session:
            due_at = clock.after(context.limits.learn_seconds)
            models.save(session, repository.id, model.to_bytes() if model else None, due_at)
    results = results_of(model, rules.learning.precision) if model else None
    if as_json:
        print_json({"repository": repository.full_name, "learned": bool(results), **(results or {})})
    elif results:
        _show(results)
    else:
        out.print(TOO_LITTLE)
    if not rules.learning.enabled:
        progress("The config turns learning off, so triage does not use this.")


def _read(context: Context, full_name: str | None, path: Path) -> tuple[RepositoryRow, list[PastIssue]]:
    account = context.account
    if not (full_name and account):
        export = read_export(path, progress)
        repository = export_repository(context, export)
        settle_project(context, repository, [record.issue for record in export.records.values()], progress)
        return repository, past_issues_in(export)

    def read() -> tuple[RepositoryRow, list[PastIssue]]:
        repository, reader = github_repository(context, account, full_name)
        progress(f"Listing the issues of {repository.full_name}")
        return repository, past_issues(context, repository, reader, lambda: None)

    return retrying(context, read, progress)


def _show(results: dict[str, Any]) -> None:
    out.print(
        f"Learned from {counted(results['issues'], 'issue')}. A label is applied where it was right "
        f"{results['precision']:.0%} of the time on held-out issues, and is otherwise only suggested."
    )
    for group in results["families"]:
        title = f"{group['family']}: tested on {counted(group['tested'], 'issue')}"
        if group["first_suggestion_right"] is not None:
            title += f", first suggestion right on {group['first_suggestion_right']:.0%}"
        out.print(printable(f"\n{title}"), style="bold")
        table = Table("Label", "Issues", "Precision", "Coverage", "Use", box=None, pad_edge=False)
        for row in group["labels"]:
            shares = ("-" if row[key] is None else f"{row[key]:.0%}" for key in ("precision", "coverage"))
            use = "applied" if row["applied"] else "suggested"
            table.add_row(printable(row["label"]), f"{row['issues']:,}", *shares, use)
        out.print(table)
    if results["rules_stopped"]:
        out.print("\nThe rules no longer add these", style="bold")
    for row in results["rules_stopped"]:
        out.print(printable(f"{row['label']}: people agreed on {row['right']} of {row['guessed']} issues"))
    if results["left_alone"]:
        out.print("\nNot learned: status, priority, judgement, versions, or too rare", style="bold")
        out.print(printable(", ".join(results["left_alone"])))
    if results["routes"]:
        out.print("\nRoutes to paste into the config", style="bold")
        routes = {"routes": results["routes"]}
        out.print(
            printable(yaml.safe_dump(routes, default_flow_style=None, sort_keys=False, allow_unicode=True))
        )
