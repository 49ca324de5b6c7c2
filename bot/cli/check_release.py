"""`reprobot check-release`: run every fixed report on a release candidate."""

from contextlib import closing
from typing import Annotated

import typer

from bot.cli import _build_check as shared
from bot.cli._exit_codes import our_faults_are_not_judged
from bot.cli._options import JsonFlag, Python, Wheel
from bot.jobs.context import open_context
from bot.jobs.runs.build_check import Result
from bot.jobs.runs.fixed_reports import fixed_reports
from bot.settings import Settings, load_settings

_NAMES: dict[Result, str] = {"fails": "Back", "not-judged": "Not judged", "passes": "Still fixed"}


def command(
    wheel: Wheel = None,
    python: Python = None,
    repository: Annotated[
        str | None, typer.Option(help="owner/name. It is needed if the database holds several runtimes.")
    ] = None,
    summary: shared.SummaryFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the database's fixed reports on a build. Exits 1 if one is back, and 125 if one was not judged."""
    shared.require_build(wheel, python)
    settings = load_settings(Settings)
    with our_faults_are_not_judged():
        context = open_context(settings)
        with closing(context.database):
            subjects = fixed_reports(context, repository, wheel, python)
        results = shared.check_all(settings.cache, subjects, _NAMES, as_json)
    shared.finish(results, _NAMES, "", summary)
