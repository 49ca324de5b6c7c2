"""What `check-fix` and `check-release` share: checking a build, and telling the results."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from bot.builds.cache import wheel_build
from bot.cli._exit_codes import FAILS, NOT_JUDGED
from bot.cli._output import out, print_json, progress, write_file
from bot.comments import verdict as words
from bot.comments.render import render
from bot.errors import InputError
from bot.jobs.runs.build_check import Checked, Result, Subject, check_build
from bot.repro.lab import Lab

SummaryFile = Annotated[
    Path | None,
    typer.Option(envvar="GITHUB_STEP_SUMMARY", help="Add the results, as Markdown, to this file."),
]

_COLOURS = {"passes": "green", "fails": "red", "not-judged": "yellow"}


def require_build(wheel: Path | None, python: Path | None) -> None:
    if bool(wheel) == bool(python):
        raise InputError("Give the build to check: either --wheel or --python.")
    if wheel:
        wheel_build(wheel)
    elif python and not os.path.exists(python):
        raise InputError(f"There is no Python at {python}.")


def check_all(
    cache: Path, subjects: Iterable[Subject | Checked], names: Mapping[Result, str], as_json: bool
) -> list[Checked]:
    """Prints each result as it comes. A CI's log is public, so only JSON holds text of a report or a run."""
    results = []
    with Lab(cache) as lab:
        for subject in subjects:
            progress(f"Checking {subject.name}")
            one = subject if isinstance(subject, Checked) else check_build(lab, subject, progress)
            results.append(one)
            if as_json:
                repro = one.verdict and words.as_json(one.verdict)
                print_json(
                    {"issue": one.name, "result": one.result, "evidence": one.evidence, "repro": repro}
                )
            else:
                out.print(f"{one.name}: {names[one.result]}. {one.evidence}", style=_COLOURS[one.result])
    return results


def finish(results: list[Checked], names: Mapping[Result, str], if_none: str, summary: Path | None) -> None:
    """Writes the summary, and exits with the worst result's code."""
    counts = Counter(one.result for one in results)
    total = (
        " ".join(f"{name}: {counts[result]:,}." for result, name in names.items() if counts[result])
        or if_none
    )
    progress(total)
    if summary:
        text = render("build_check.md", total=total, results=results, names=names)
        write_file(summary, f"{text}\n", "a")
    raise typer.Exit(FAILS if counts["fails"] else NOT_JUDGED if counts["not-judged"] else 0)
