"""Adds the imports that go without saying."""

import ast
from collections.abc import Mapping

from bot.reports.script.syntax import IMPORTS, Names, first_line

_STANDARD = (
    "argparse collections contextlib copy ctypes dataclasses functools gc glob io itertools json logging "
    "math multiprocessing operator os pathlib pickle random re resource shutil string struct subprocess sys tempfile "
    "threading time timeit traceback tracemalloc typing unittest warnings"
)
_TYPING = "Any Callable Dict Iterable List Optional Sequence Tuple Union"
_EVERYDAY = {
    **{name: f"import {name}" for name in _STANDARD.split()},
    **{name: f"from typing import {name}" for name in _TYPING.split()},
    "dataclass": "from dataclasses import dataclass",
    "Path": "from pathlib import Path",
    "partial": "from functools import partial",
    "np": "import numpy as np",
    "numpy": "import numpy",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "psutil": "import psutil",
    "display": "display = lambda *values, **_: print(*map(repr, values))",  # a notebook's
}


def usual_imports(module: str, of_runtime: Mapping[str, str]) -> dict[str, str]:
    return {**_EVERYDAY, module: f"import {module}", **of_runtime}


def add_imports(
    source: str, tree: ast.Module, names: Names, usual: Mapping[str, str]
) -> tuple[str, list[str]]:
    """Each goes after the script's own opening imports and settings, which may have to come first."""
    wanted = sorted(names.missing & usual.keys() & {*names.dotted_or_called, *_TYPING.split(), "dataclass"})
    if not wanted:
        return source, []
    opening_end = _end_of_opening(tree)
    starts = {statement.lineno: first_line(statement) for statement in reversed(tree.body)}
    lines = source.split("\n")
    places = sorted(
        (min(opening_end, starts[names.first_use[name]] - 1), _as_used(usual[name], name, names))
        for name in wanted
    )
    for place, statement in reversed(places):
        lines.insert(place, statement)
    return "\n".join(lines), [statement for _, statement in places]


def _as_used(statement: str, name: str, names: Names) -> str:
    """A module cannot be called, so `glob("*")` means the function of the module's own name."""
    return f"from {name} {statement}" if statement == f"import {name}" and name in names.called else statement


def _end_of_opening(tree: ast.Module) -> int:
    for statement in tree.body:
        if not (isinstance(statement, IMPORTS) or _is_setting(statement)):
            return first_line(statement) - 1 if statement.col_offset == 0 else 0
    return tree.body[-1].end_lineno or 0


def _is_setting(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant()):
            return True
        case ast.Assign([ast.Subscript(ast.Attribute(attr="environ"))]):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(attr="environ" | "path")))):
            return True
    return False
