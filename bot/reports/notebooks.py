"""Turns a linked file into lines of code, and a notebook's saved outputs into lines of log."""

import re

from pydantic import BaseModel, ValidationError

from bot.reports.layout import split_lines
from bot.reports.model import MAX_BODY_CHARACTERS

_Text = str | list[str]
_COLOUR = re.compile(r"\x1b\[[0-9;]*+[A-Za-z]")
_RUNS_AS_PYTHON = ("%%time", "%%capture")


class _Output(BaseModel):
    text: _Text = ""
    data: dict[str, object] = {}
    traceback: list[str] = []


class _Cell(BaseModel):
    cell_type: str
    source: _Text = ""
    outputs: list[_Output] = []


class _Notebook(BaseModel):
    cells: list[_Cell]


def code_and_output(name: str, text: str) -> tuple[list[str], list[str]]:
    """A broken notebook has neither, and nor has code that is longer than a body may be."""
    code, output = _of_notebook(text) if name.lower().endswith(".ipynb") else (text, "")
    if not code.strip() or len(code) > MAX_BODY_CHARACTERS:
        return [], []
    return split_lines(code.rstrip()), split_lines(_COLOUR.sub("", output[-MAX_BODY_CHARACTERS:]))


def _of_notebook(text: str) -> tuple[str, str]:
    try:
        cells = _Notebook.model_validate_json(text.removeprefix("\ufeff")).cells
    except ValidationError:
        return "", ""
    code: list[str] = []
    printed: list[str] = []
    for cell in cells:
        source = "".join(cell.source).strip("\n")
        is_python = not source.startswith("%%") or source.startswith(_RUNS_AS_PYTHON)
        if cell.cell_type == "code" and is_python:
            code.append(source)
            is_only_shell = all(line.startswith(("!", "%pip")) for line in source.split("\n") if line.strip())
            printed += [] if is_only_shell else map(_printed, cell.outputs)
    return "\n\n".join(code), "\n".join(printed)


def _printed(output: _Output) -> str:
    shown = output.data.get("text/plain", "")
    value = "".join(map(str, shown)) if isinstance(shown, list) else str(shown)
    return "".join(output.text) + value + "\n".join(output.traceback)
