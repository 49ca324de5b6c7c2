"""`reprobot suite`: run the tensor runtime's test suite on a release."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from bot.builds.libraries import find_profile
from bot.cli._options import Device, JsonFlag, Python, Runtime, Wheel
from bot.cli._output import err, out, print_json, printable, progress, write_file
from bot.comments.verdict import stack_lines
from bot.config.load import load_config
from bot.config.profile import Profile
from bot.config.suite import REGRESSIONS
from bot.errors import InputError, ReprobotError
from bot.findings import SuiteRun, TestResult
from bot.repro.lab import Lab
from bot.settings import Settings, load_settings
from bot.suite.junit import junit_xml
from bot.suite.regressions import Regression
from bot.suite.runner import SuiteOptions, SuiteRunner

_COLOURS = {"passed": "green", "failed": "red", "crashed": "bold red", "skipped": "yellow"}
_BAD = {"failed", "crashed"}
_OUTPUT_LINES = 25


def command(
    version: Annotated[
        list[str] | None,
        typer.Option(metavar="V", help="A version number, latest (the default) or nightly. Repeat for more."),
    ] = None,
    runtime: Runtime = None,
    python: Python = None,
    wheel: Wheel = None,
    device: Device = "cpu",
    area: Annotated[
        list[str] | None,
        typer.Option(metavar="A", help=f"An area. Repeat for more. By default, all but {REGRESSIONS}."),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="F", help="Also write JUnit XML to this file.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the runtime's test suite in a sandbox. Exits 1 if a test fails or crashes."""
    settings = load_settings(Settings)
    profile = find_profile(runtime or load_config(None, "").runtime, settings, wheel or python)
    areas, versions = _words("--area", area), _words("--version", version)
    regressions = _stored(settings, profile) if REGRESSIONS in areas else []
    options = SuiteOptions(areas, versions, device, python, wheel, regressions)
    with Lab(settings.cache) as lab:
        runner = SuiteRunner(lab.pool, profile, options, progress)
        if junit:
            write_file(junit, "", "a", make_folder=True)  # a bad path is refused now, and not after the run
        runs = _run_with_progress(runner, as_json)
    if junit:
        write_file(junit, junit_xml(runs))
    if not as_json:
        for run in runs:
            _show(run)
    if errors := [f"The suite could not run on {run.version}. {run.error}" for run in runs if run.error]:
        raise ReprobotError(printable(" ".join(errors)))
    if any(test.outcome in _BAD for run in runs for test in run.tests):
        raise typer.Exit(1)


def _words(flag: str, values: list[str] | None) -> tuple[str, ...]:
    words = " ".join(values or ()).lower().replace(",", " ").split()
    if values and not words:
        raise InputError(f"{flag} is empty. Give a name, or leave it out.")
    return tuple(dict.fromkeys(words))


def _stored(settings: Settings, profile: Profile) -> list[Regression]:
    # The database's libraries take a second to load, and no other area needs them.
    from bot.jobs.runs.suite_job import stored_regressions
    from bot.store.database import open_database

    with closing(open_database(settings)) as database, database.reading() as session:
        regressions = stored_regressions(session, profile)
    if not regressions:
        progress(f"The database holds no minimised crash of {profile.title}.")
    return regressions


def _run_with_progress(runner: SuiteRunner, as_json: bool) -> list[SuiteRun]:
    """A terminal gets a bar, and a log a line for each area."""
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    live = err.is_terminal and not (as_json and out.is_terminal)
    with Progress(*columns, console=err, transient=True, redirect_stdout=False, disable=not live) as bar:
        task, total = bar.add_task("Starting", total=runner.tests_a_build), runner.tests_a_build
        done: Counter[str] = Counter()
        begun: set[tuple[str, str]] = set()

        def on_result(run: SuiteRun, result: TestResult) -> None:
            build = run.build or run.version
            done[build] += 1
            bar.update(task, description=result.area, completed=done[build])
            if not live and (build, result.area) not in begun:
                begun.add((build, result.area))
                progress(f"[{done[build]}/{total}] {result.area}")
            if as_json:
                print_json(result.model_dump(mode="json") | {"version": run.version, "build": run.build})

        runs = runner.run(on_result=on_result)
    for run in runs:
        if as_json and run.hardware:
            progress(f"{run.build} ran on {run.hardware}")
    return runs


def _counts(tests: Iterable[TestResult]) -> Text:
    counts = Counter[str](test.outcome for test in tests)
    return Text(", ").join(
        Text(f"{counts[name]} {name}", _COLOURS[name]) for name in _COLOURS if counts[name]
    )


def _show(run: SuiteRun) -> None:
    if not run.tests:
        return
    out.print(f"\n{printable(run.build or run.version)}, {run.device.upper()}\n", style="bold")
    areas = list(dict.fromkeys(test.area for test in run.tests))
    for area in areas:
        counts = _counts(test for test in run.tests if test.area == area)
        out.print(Text.assemble(f"  {area:<{max(map(len, areas))}}  ", counts))
    remarks: dict[tuple[str, str], list[str]] = {}
    for test in run.tests:
        if test.reason and test.outcome not in _BAD:
            remarks.setdefault((test.outcome, test.reason), []).append(test.id)
    if remarks:
        out.print()
    for (outcome, reason), ids in remarks.items():
        _print_outcome(outcome, ids[0] if len(ids) == 1 else f"{len(ids)} tests", reason)
    for test in run.tests:
        if test.outcome in _BAD:
            out.print()
            _print_outcome(test.outcome, test.id, test.reason or "")
            lines = [*stack_lines(test.frames), *test.output.splitlines()[-_OUTPUT_LINES:]]
            out.print(textwrap.indent(printable("\n".join(lines)), "    "), style="dim")
    out.print(Text.assemble("\n", _counts(run.tests)))
    if run.hardware:
        out.print(f"Run in a sandbox on {printable(run.hardware)}", style="dim")


def _print_outcome(outcome: str, name: str, reason: str) -> None:
    out.print(Text.assemble((outcome, _COLOURS[outcome]), printable(f" {name}: {reason}")))
