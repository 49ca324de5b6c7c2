"""Runtime profiles: all that is particular to one framework, as data."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from bot import resources
from bot.config.base import Section
from bot.config.judging import Judging
from bot.config.layers import Layer, merge_layers, read_text, suggestion, validate
from bot.config.reading import Reading
from bot.config.running import Running
from bot.config.suite import Suite
from bot.config.yaml_text import load_document
from bot.errors import InputError


class Profile(Section):
    name: str
    """What `--runtime` and the config call it: the name of its file or folder."""
    title: str
    """What people call it."""
    module: str
    """The name that scripts import."""
    reading: Reading = Reading()
    running: Running
    judging: Judging = Judging()
    suite: Suite = Suite()
    """Its test suite's areas, and the reports that start each."""
    triage: dict[str, Any] = Field(default={})
    """Config for repositories of this runtime: laid over the defaults, and under the repository's own."""


def profile_paths(operator_folder: Path | None = None) -> dict[str, Path]:
    folders = [resources.CONFIG / "runtimes", *([operator_folder] if operator_folder else [])]
    return {
        path.stem.lower(): path
        for folder in folders
        for path in sorted(folder.glob("[!.]*"))
        if path.is_dir() or _is_yaml(path)
    }


@cache
def profile_layers(name: str, operator_folder: Path | None = None) -> tuple[Layer, ...]:
    paths = profile_paths(operator_folder)
    path = paths.get(name.lower())
    if path is None:
        known = ", ".join(sorted(paths))
        raise InputError(f"There is no runtime called {name!r}.{suggestion(name, paths)} Known: {known}.")
    files = [file for file in sorted(path.glob("[!.]*")) if _is_yaml(file)] if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .yml file")
    return tuple(Layer(load_document(read_text(file), str(file))) for file in files)


@cache
def load_profile(name: str, operator_folder: Path | None = None) -> Profile:
    """A profile is one YAML file, or a folder of them merged in the order of their names."""
    layers = profile_layers(name, operator_folder)
    return validate(Profile, {"name": name.lower()} | merge_layers(layers), layers)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in {".yml", ".yaml"}
