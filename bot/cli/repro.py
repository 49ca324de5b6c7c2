"""`reprobot repro`: run a report's script on real releases."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from bot.claims.statement import read_statement
from bot.cli._files import ConfigFile, Expect, FormFiles, read_config, read_forms, read_issue_file
from bot.cli._output import DeviceOption, JsonFlag, out, print_json, printable, progress
from bot.comments import verdict as words
from bot.comments.regression_test import file_text, what_was_checked
from bot.errors import InputError, ReprobotError
from bot.findings import Verdict
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings

_LONGEST_SECONDS = 7 * 24 * 3600
_NOT_JUDGED = 125  # on which `git bisect run` skips a commit
_EXIT_CODES = {"reproduced": 1, "fixed": 0, "not-reproduced": 0, "cannot-run": _NOT_JUDGED}
_COLOURS = {"reproduced": "red", "fixed": "green", "not-reproduced": "green", "cannot-run": "yellow"}


def command(
    file: Annotated[Path, typer.Argument(help="A report as Markdown or JSON, or a bare script.")],
    versions: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Version numbers, latest or nightly. By default: the reported one, latest and nightly.",
        ),
    ] = None,
    runtime: Annotated[
        str | None, typer.Option(help="The library: a distribution's name, or a profile's.")
    ] = None,
    config: ConfigFile = None,
    form: FormFiles = None,
    expect: Expect = None,
    python: Annotated[
        Path | None,
        typer.Option(help="Run your own build: an interpreter or virtual environment that has it."),
    ] = None,
    wheel: Annotated[Path | None, typer.Option(help="Run your own build, from its wheel.")] = None,
    device: DeviceOption = "cpu",
    timeout: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for one trial: 60, or the config's.")
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="S", help="Seconds after which no further step starts: 1800, or the config's."),
    ] = None,
    minimize: Annotated[
        bool, typer.Option("--minimize", help="Shrink the script, keeping its failure.")
    ] = False,
    bisect: Annotated[
        bool, typer.Option("--bisect", help="Find the releases where it broke and was fixed.")
    ] = False,
    switches: Annotated[
        bool,
        typer.Option("--switches", help="Find the compiler stage or library without which it goes away."),
    ] = False,
    nightlies: Annotated[
        bool, typer.Option("--nightlies", help="Bisect, and go on to two nightlies. It installs several.")
    ] = False,
    test_file: Annotated[
        Path | None,
        typer.Option(
            "--regression-test", metavar="F", help="Make a regression test, run it, and write it here."
        ),
    ] = None,
    exit_code: Annotated[
        bool,
        typer.Option(
            "--exit-code", help="Exit 1 if it fails, 0 if it does not, and 125 if it was not judged."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a report's script in a sandbox on real releases, and say what happened."""
    for flag, seconds in (("--timeout", timeout), ("--budget", budget)):
        if seconds is not None and not 0 < seconds <= _LONGEST_SECONDS:
            raise InputError(f"{flag} should be a number of seconds above 0, and at most a week.")
    wanted = tuple((versions or "").replace(",", " ").split())
    if versions is not None and not wanted:
        raise InputError("--versions names no version. Give numbers, latest or nightly, with commas between.")
    settings = load_settings(Settings)
    issue = read_issue_file(file)
    rules, profile = read_config(config, runtime, settings, issue, wheel or python)
    report = issue.report(rules, profile, read_forms(form))
    report = replace(report, statement=None if expect is None else str(read_statement(expect)))
    options = ReproOptions(
        wanted,
        device,
        python,
        wheel,
        timeout=timeout or rules.repro.timeout,
        budget=budget or (rules.repro.budget if config else ReproOptions.budget),
        minimize=minimize,
        bisect=bisect or nightlies,
        bisect_nightlies=nightlies,
        regression_test=test_file is not None,
        switches=switches,
        nightly=rules.repro.nightly,
    )
    try:
        with Lab(settings.cache) as lab:
            verdict = lab.reproduce(report, profile, options, on_progress=progress)
    except ReprobotError as error:
        if exit_code and error.exit_code == _EXIT_CODES["reproduced"]:  # our fault must not read as the bug
            error.exit_code = _NOT_JUDGED
        raise
    if as_json:
        print_json(words.as_json(verdict))
    else:
        show(verdict)
    if test_file:
        _write_test(test_file, verdict)
    if exit_code:
        raise typer.Exit(_EXIT_CODES[verdict.verdict])


def _write_test(path: Path, verdict: Verdict) -> None:
    if verdict.test is None:
        progress(f"There is no regression test, so {path} is not written.")
        return
    try:
        path.write_text(file_text(verdict.test), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    progress(f"Wrote {path}. {what_was_checked(verdict.test)}")


def _section(title: str, text: str | None) -> None:
    if text:
        out.print(f"\n{title}", style="bold")
        out.print(textwrap.indent(printable(text).rstrip(), "  "))


def show(verdict: Verdict) -> None:
    """All of the findings, also those that a public comment holds back."""
    out.print(f"\n{words.headline(verdict)}", style=f"bold {_COLOURS[verdict.verdict]}")
    if not verdict.runs:
        return
    out.print()
    builds = [printable(run.build or run.version) for run in verdict.runs]
    for build, run in zip(builds, verdict.runs, strict=True):
        result = Text(words.describe(run), style="red" if run.failed else "yellow" if run.reason else "green")
        facts = f"  (Python {run.python}, {words.trials(run)} trials)" if run.outcome != "error" else ""
        out.print(Text.assemble(f"  {build:<{max(map(len, builds))}}  ", result, (facts, "dim")))
        if quote := words.quote(run):
            out.print("    " + textwrap.shorten(printable(quote), 700 if run.detail else 200), style="dim")
    if remarks := words.remarks(verdict):
        out.print("\n" + "\n".join(remarks))
    _section("The script that was judged", verdict.script)
    _section("Observed", verdict.observed)
    _section("Stated" if verdict.claim_source == "stated" else "Wished for", verdict.wished)
    _section("One of these, after --expect, may decide it", "\n".join(verdict.likely_statements))
    if difference := verdict.difference:
        sides = "".join(f"\n{name}: {text}" for name, text in words.differing(verdict))
        _section(
            "First difference",
            (f"line {difference.line}: {difference.code}" if difference.line else "") + sides,
        )
    if shown := words.most_telling_run(verdict):
        where = {
            "Signature": shown.signature,
            "Source": shown.source_path,
            "Script": shown.python_code and f"line {shown.python_line}: {shown.python_code}",
            "Address": None if shown.fault_address is None else hex(shown.fault_address),
            "Care": verdict.memory_corruption and "signs of memory corruption; share the details privately",
        }
        name = words.label(shown)
        if shown.failed:
            _section(
                f"Where, on {name}", "\n".join(f"{key:<10} {text}" for key, text in where.items() if text)
            )
        _section("Native stack", "\n".join(words.stack_lines(shown.frames, shown.signature)))
        _section(f"Output on {name}", words.telling_lines(shown))
    _section("Minimised script", verdict.minimized)
    _section("Repairs to the script", "\n".join(verdict.repairs))
    out.print(
        f"\nRun in a sandbox on {', '.join([verdict.hardware or '', *words.settings(verdict)])}", style="dim"
    )
