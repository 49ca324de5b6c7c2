"""`reprobot check-fix`: run the issues that a pull request says it fixes on that pull request's build."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.builds.libraries import find_profile
from bot.claims.statement import read_statement
from bot.cli import _build_check as shared
from bot.cli._exit_codes import our_faults_are_not_judged
from bot.cli._files import read_config, read_event, read_issue_file
from bot.cli._options import ConfigFile, Expect, JsonFlag, Python, Runtime, Wheel
from bot.config.layers import read_text
from bot.config.load import load_for_project
from bot.config.schema import CONFIG_PATH, Config
from bot.errors import InputError
from bot.github.account import Account
from bot.github.shapes import FULL_NAME
from bot.jobs.issue.repository_state import project_in
from bot.jobs.runs.build_check import Checked, Result, Subject
from bot.jobs.runs.pull_request import issues_fixed_by, read_issue
from bot.reports.closing import REFERENCE
from bot.repro.lab import ReproOptions
from bot.settings import Settings, load_settings

_NAMES: dict[Result, str] = {"fails": "Still fails", "not-judged": "Not judged", "passes": "Fixed"}


def command(
    pull_request: Annotated[
        str | None,
        typer.Argument(
            metavar="[PR]",
            help="Its address, owner/name#N or N; an issue's will do, or a report's file. "
            "By default, that of the workflow's event.",
        ),
    ] = None,
    wheel: Wheel = None,
    python: Python = None,
    repository: Annotated[
        str | None, typer.Option(envvar="GITHUB_REPOSITORY", help="owner/name, for a PR given by its number.")
    ] = None,
    runtime: Runtime = None,
    config: ConfigFile = None,
    expect: Expect = None,
    summary: shared.SummaryFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a pull request's build. Exits 1 if an issue that it fixes still fails, and 125 if one was not judged."""
    shared.require_build(wheel, python)
    statement = None if expect is None else str(read_statement(expect))
    settings, build = load_settings(Settings), ReproOptions(("latest",), wheel=wheel, python=python)
    with our_faults_are_not_judged():
        if pull_request and os.path.isfile(pull_request):
            issue = read_issue_file(Path(pull_request))
            rules, profile = read_config(config, runtime, settings, issue)
            report = replace(issue.report(rules, profile), statement=statement)
            subjects: Iterable[Subject | Checked] = [
                Subject("The report", report, profile, _limited(build, rules))
            ]
        else:
            subjects = _from_github(
                settings, *_locate(pull_request, repository), config, runtime, build, statement
            )
        results = shared.check_all(settings.cache, subjects, _NAMES, as_json)
    shared.finish(
        results, _NAMES, "The pull request names no issue that it fixes. Nothing was checked.", summary
    )


def _limited(build: ReproOptions, config: Config) -> ReproOptions:
    repro = config.repro
    return replace(build, timeout=repro.timeout, budget=repro.budget, nightly=repro.nightly)


def _locate(words: str | None, repository: str | None) -> tuple[str, int]:
    if words is None:
        path = os.environ.get("GITHUB_EVENT_PATH")
        event = read_event(Path(path)) if path else None
        if not (event and event.repository and (data := event.pull_request or event.issue)):
            raise InputError("Name the pull request: this is not a workflow that one started.")
        return event.repository.full_name, data.number
    words = words.strip()
    found = re.fullmatch(rf"{REFERENCE}(?:[/?#]\S*)?", f"#{words}" if words.isdigit() else words)
    if found is None:
        raise InputError(
            f"{words[:200]!r} is neither a file nor a pull request's address, owner/name#N or number."
        )
    name = found["repository"] or repository or ""
    if not re.fullmatch(FULL_NAME, name):
        raise InputError("Say which repository the pull request is in, with --repository owner/name.")
    return name, int(found["number"])


def _from_github(
    settings: Settings,
    name: str,
    number: int,
    config_file: Path | None,
    runtime: str | None,
    build: ReproOptions,
    statement: str | None,
) -> Iterator[Subject | Checked]:
    reader = Account(settings).repository(name)
    # The default branch's, and not the pull request's.
    text, where = (
        (read_text(config_file), str(config_file)) if config_file else (reader.text(CONFIG_PATH), CONFIG_PATH)
    )
    project = None if runtime else project_in(reader, text, settings)
    config = load_for_project(text, where, settings.runtimes, runtime, project)
    profile = find_profile(config, settings)
    numbers = issues_fixed_by(reader, number)
    forms = reader.read_files().forms if numbers else ()
    for issue in numbers:
        case = read_issue(reader, issue, forms, config, profile, settings)
        if case is None:
            yield Checked(f"#{issue}", "not-judged", "There is no such issue.")
        elif case.corrections.in_force("withdraw") and not statement:
            yield Checked(f"#{issue}", "not-judged", "A maintainer has withdrawn Reprobot's verdict on it.")
        elif case.report.link_fault:
            yield Checked(f"#{issue}", "not-judged", f"Its link gave no script: {case.report.link_fault}.")
        else:
            report = replace(case.report, statement=statement or case.report.statement)
            yield Subject(f"#{issue}", report, profile, _limited(build, config))
