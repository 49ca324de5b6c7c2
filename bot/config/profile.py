"""Runtime profiles: all that is particular to one framework, as data."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from bot import resources
from bot.config.base import Section
from bot.config.reading import Reading
from bot.config.running import Running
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


def profile_paths(operator_folder: Path | None = None) -> dict[str, Path]:
    folders = [resources.CONFIG / "runtimes", *([operator_folder] if operator_folder else [])]
    return {
        path.stem.lower(): path
        for folder in folders
        for path in sorted(folder.glob("[!.]*"))
        if path.is_dir() or path.suffix.lower() in {".yml", ".yaml"}
    }


@cache
def load_profile(name: str, operator_folder: Path | None = None) -> Profile:
    """A profile is one YAML file, or a folder of them whose top-level keys are put together."""
    paths = profile_paths(operator_folder)
    path = paths.get(name.lower())
    if path is None:
        raise InputError(f"There is no runtime called {name!r}. Known: {', '.join(sorted(paths))}.")
    data: dict[str, Any] = {"name": name.lower()}
    for file in sorted(path.glob("*.yml")) if path.is_dir() else [path]:
        data |= yaml.safe_load(file.read_bytes())
    return Profile.model_validate(data)
