"""Results go to stdout and progress to stderr, with users' text shown as text."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from rich.console import Console

from bot.errors import InputError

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


def write_file(path: Path, text: str, mode: str = "w", *, make_folder: bool = False) -> None:
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
