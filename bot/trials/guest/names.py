"""Finds where the installed release keeps the names that a script lacks."""

from __future__ import annotations

import contextlib
import importlib
import io
import pkgutil
import re
import time
from inspect import ismodule
from types import ModuleType
from typing import Any, Iterator

_DEPTH = 3
_SECONDS = 20
_NOT_PUBLIC = re.compile(r"_|(tests?|conftest|setup|examples|benchmarks|externals?|vendor\w*|compat|this)$")


def print_imports(roots: list[str], stars: list[str], wanted: dict[str, list[str]]) -> None:
    """Prints an import for each name that is found. `wanted` has the attributes that the script asks of each."""
    found: dict[str, str] = {}
    with contextlib.redirect_stdout(io.StringIO()):
        given: dict[str, Any] = {}
        for module in stars:
            with contextlib.suppress(Exception):
                exec(f"from {module} import *", given)
        left = {name: uses for name, uses in wanted.items() if name not in given}
        for modules in _by_depth(roots):
            for name in list(left):
                if statement := _export(name, left[name], modules, roots) or _alias(
                    name, left[name], modules
                ):
                    found[name] = statement
                    del left[name]
            if not left:
                break
    for statement in found.values():
        print(statement)


def _by_depth(roots: list[str]) -> Iterator[dict[str, ModuleType]]:
    deadline, names = time.monotonic() + _SECONDS, roots
    for _ in range(_DEPTH):
        modules = {}
        for name in names:
            if time.monotonic() < deadline and not _NOT_PUBLIC.match(name.rpartition(".")[2]):
                with contextlib.suppress(BaseException):  # some exit, or need what is not installed
                    modules[name] = importlib.import_module(name)
        yield modules
        names = [
            f"{name}.{part.name}"
            for name, module in modules.items()
            for part in pkgutil.iter_modules(vars(module).get("__path__", []))
        ]


def _export(name: str, uses: list[str], modules: dict[str, ModuleType], roots: list[str]) -> str | None:
    """Of two different things with that name, neither is taken."""
    listed, unlisted = {}, {}
    for place, module in modules.items():
        with contextlib.suppress(Exception):
            value = getattr(module, name)
            home = value.__name__ if ismodule(value) else getattr(value, "__module__", type(value).__module__)
            if all(hasattr(value, use) for use in uses) and (uses or not ismodule(value)):
                if name in vars(module).get("__all__", ()):
                    listed[place] = value
                elif home.partition(".")[0] in roots:
                    unlisted[place] = value
    places = listed or unlisted
    return f"from {min(places, key=len)} import {name}" if len(set(map(id, places.values()))) == 1 else None


def _alias(name: str, uses: list[str], modules: dict[str, ModuleType]) -> str | None:
    """Such as `xr` for `xarray`: it starts as a part of the module's name does, and has its letters in order."""
    letters = re.compile(r"\b" + ".*".join(name))
    for place in sorted(modules, key=lambda place: (not place.endswith(f".{name}"), len(place))):
        if uses and "__call__" not in uses and letters.search(place):
            with contextlib.suppress(Exception):
                if all(hasattr(modules[place], use) for use in uses):
                    return f"import {place} as {name}"
    return None
