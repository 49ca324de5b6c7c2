"""Results go to stdout and progress to stderr, with users' text shown as text."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal

import typer
from rich.console import Console

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
DeviceOption = Annotated[Literal["cpu", "gpu"], typer.Option(help="Run on the CPU, or on an NVIDIA GPU.")]

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Text from a report or a run, without the characters that would drive the terminal."""
    return _TERMINAL_CONTROLS.sub("", text)


def progress(message: str) -> None:
    err.print(printable(message), style="dim")


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result), flush=True)
