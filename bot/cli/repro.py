"""`reprobot repro`: run a report's script on real releases."""

import textwrap
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from bot.claims.statement import read_statement
from bot.cli._exit_codes import OF_VERDICT, our_faults_are_not_judged
from bot.cli._files import read_config, read_forms, read_issue_file
from bot.cli._options import (
    ConfigFile,
    Device,
    Expect,
    FormFiles,
    JsonFlag,
    Python,
    Runtime,
    Wheel,
    flag,
    split_versions,
)
from bot.cli._output import out, print_json, printable, progress, write_file
from bot.comments import verdict as words
from bot.comments.regression_test import file_text, what_was_checked
from bot.errors import IncompleteBuild, InputError
from bot.findings import Verdict
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings

_LONGEST_SECONDS = 7 * 24 * 3600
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
    runtime: Runtime = None,
    config: ConfigFile = None,
    form: FormFiles = None,
    expect: Expect = None,
    python: Python = None,
    wheel: Wheel = None,
    device: Device = "cpu",
    timeout: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for one trial: 60, or the config's.")
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="S", help="Seconds after which no further step starts: 1800, or the config's."),
    ] = None,
    minimize: Annotated[bool, flag("--minimize", "Shrink the script, keeping its failure.")] = False,
    bisect: Annotated[bool, flag("--bisect", "Find the releases where it broke and was fixed.")] = False,
    switches: Annotated[
        bool, flag("--switches", "Find the compiler stage or library without which it goes away.")
    ] = False,
    nightlies: Annotated[
        bool, flag("--nightlies", "Bisect, and go on to two nightlies. It installs several.")
    ] = False,
    test_file: Annotated[
        Path | None,
        typer.Option(
            "--regression-test", metavar="F", help="Make a regression test, run it, and write it here."
        ),
    ] = None,
    exit_code: Annotated[
        bool, flag("--exit-code", "Exit 1 if it fails, 0 if it does not, and 125 if it was not judged.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a report's script in a sandbox on real releases, and say what happened."""
    for option, seconds in (("--timeout", timeout), ("--budget", budget)):
        if seconds is not None and not 0 < seconds <= _LONGEST_SECONDS:
            raise InputError(f"{option} should be a number of seconds above 0, and at most a week.")
    # `git bisect run` would take any other code for the bug, even where a commit builds no module.
    with our_faults_are_not_judged(IncompleteBuild) if exit_code else nullcontext():
        wanted, settings, issue = split_versions(versions), load_settings(Settings), read_issue_file(file)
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
        if report.script and not (wanted or wheel or python or report.environment.version):
            progress(f"Found no version of {profile.title} in the report. To add one: --versions OLD,latest")
        with Lab(settings.cache) as lab:
            verdict = lab.reproduce(report, profile, options, on_progress=progress)
    if as_json:
        print_json(words.as_json(verdict))
    else:
        show(verdict)
    if test_file and verdict.test:
        write_file(test_file, file_text(verdict.test))
        progress(f"Wrote {test_file}. {what_was_checked(verdict.test)}")
    elif test_file:
        progress(f"There is no regression test, so {test_file} is not written.")
    if exit_code:
        raise typer.Exit(OF_VERDICT[verdict.verdict])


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
        sides = "".join(
            f"\n{name}:\n{textwrap.indent(text, '  ')}" for name, text in words.differing(verdict)
        )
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
