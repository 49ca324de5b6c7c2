"""`reprobot handle`: one event, with no server. GitHub Actions calls it."""

import os
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.cli._files import read_event
from bot.cli._options import JsonFlag, NoRunFlag, OperatorsConfig, flag
from bot.cli._output import out, print_json, printable, progress
from bot.jobs.context import open_context
from bot.jobs.issue.one_event import handle_event
from bot.jobs.issue.results import issue_result
from bot.settings import Settings, load_settings
from bot.store import actions
from bot.store.tables import ActionRow, IssueRow

_TEAM_ADVICE = (
    " The team needs access to the repository, and the token must be allowed to read the organisation's members."
    " A workflow's GITHUB_TOKEN never is: use an App's token, or name people."
)


def command(
    event: Annotated[
        Path, typer.Argument(envvar="GITHUB_EVENT_PATH", help="A webhook's payload, as a JSON file.")
    ],
    config: OperatorsConfig = None,
    dry_run: Annotated[bool, flag("--dry-run", "Write nothing to GitHub.")] = False,
    no_run: NoRunFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Handle one GitHub event, runs included, and exit. It keeps no state."""
    payload = read_event(event)
    with tempfile.TemporaryDirectory(prefix="reprobot-") as scratch:
        # Never a service's database, nor a link to its dashboard.
        apart = {"home": Path(scratch), "database_url": None, "public_url": None}
        settings = load_settings(Settings).model_copy(update=apart)
        context = open_context(settings, config_file=config, dry_run=dry_run)
        context = replace(context, standalone=True, queues_runs=not no_run, gpu_runs=False)
        if context.account is None:
            progress("REPROBOT_GITHUB_TOKEN is not set, so this is a dry run on the payload alone.")
        with closing(context.database):
            issue_id = handle_event(context, payload, progress)
            with context.database.reading() as session:
                issue = session.get(IssueRow, issue_id) if issue_id else None
                if issue is None:
                    progress("This event asks nothing of Reprobot.")
                    return
                result = issue_result(session, issue)
                written = [row for row in actions.of_issue(session, issue.id) if row.rule]
    done = [row for row in written if row.state == "done"]
    for row in written:
        if row.state == "dropped":
            _warn_of(row)
    if as_json:
        print_json(result)
        return
    # A workflow's log is public, and obeys lines that start with `::`. So no text of the report goes there.
    planned = [(action["kind"], action["value"]) for action in result["actions"]]
    steps = planned if context.dry_run else [(row.kind, row.value) for row in done]
    out.print(
        f"#{result['number']}: {'would do' if context.dry_run else 'did'}{':' if steps else ' nothing'}"
    )
    for kind, value in steps:
        out.print(printable(f"  {kind} {value}"))


def _warn_of(dropped: ActionRow) -> None:
    """In a workflow it is an annotation, since nobody reads the log of a run that passed."""
    prefix = "::warning::" if os.environ.get("GITHUB_ACTIONS") else ""
    is_team = dropped.kind == "request-review" and "/" in dropped.value
    advice = _TEAM_ADVICE if is_team else ""
    progress(f"{prefix}GitHub refused to {dropped.kind} {dropped.value}.{advice}")
