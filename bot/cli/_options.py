"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from bot.errors import InputError


def flag(name: str, help: str) -> Any:
    """Declares an option that takes no value. Without the empty metavar, `--help` would show `<bool>`."""
    return typer.Option(name, help=help, metavar="")


JsonFlag = Annotated[bool, flag("--json", "Print one JSON object a line.")]
NoRunFlag = Annotated[bool, flag("--no-run", "Triage, and run no script.")]
DryRunFlag = Annotated[bool, flag("--dry-run", "Store each Plan, and write nothing to GitHub.")]
Runtime = Annotated[str | None, typer.Option(help="The library: a distribution's name, or a profile's.")]
Device = Annotated[Literal["cpu", "gpu"], typer.Option(help="Run on the CPU, or on an NVIDIA GPU.")]
Wheel = Annotated[Path | None, typer.Option(help="Your own build, as a wheel.")]
Python = Annotated[
    Path | None, typer.Option(help="Your own build, as an interpreter or virtual environment that has it.")
]
ConfigFile = Annotated[Path | None, typer.Option(help="A bot_config.yml to lay over the defaults.")]
OperatorsConfig = Annotated[
    Path | None, typer.Option(help="A config to use in place of each repository's own.")
]
FormFiles = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="An issue form of the repository.")
]
HistoryFile = Annotated[
    Path | None, typer.Option(metavar="EXPORT", help="Past issues to learn labels and owners from.")
]
Expect = Annotated[
    str | None,
    typer.Option(
        metavar="STATEMENT", help="When the fault is gone, such as 'prints 4.0'. It beats the report's words."
    ),
]
Queues = Annotated[
    list[str] | None,
    typer.Option(metavar="Q", help="A queue to serve: issues, cpu, gpu, or none. Repeat for more."),
]
Source = Annotated[
    str, typer.Argument(metavar="OWNER/REPO|EXPORT", help="A repository, or a file of its issues as JSON.")
]


def split_versions(versions: str | None) -> tuple[str, ...]:
    words = tuple((versions or "").lower().replace(",", " ").split())
    if versions is not None and not words:
        raise InputError("--versions names no version. Give numbers, latest or nightly, with commas between.")
    return words
