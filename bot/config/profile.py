"""Runtime profiles: all that is particular to one library, as data."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from packaging.utils import InvalidName, canonicalize_name
from pydantic import Field

from bot import resources
from bot.config.base import Section
from bot.config.judging import Judging
from bot.config.layers import Layer, merge, merge_layers, read_text, suggestion, validate
from bot.config.library import DISTRIBUTION_OF, Library, by_module
from bot.config.reading import Reading
from bot.config.running import Running
from bot.config.suite import Suite
from bot.config.yaml_text import load_document
from bot.errors import InputError

_NOTHING_TO_ADJUST = dict(Reading())


class Profile(Section):
    name: str
    """What `--runtime` and the config call it: the name of its file or folder."""
    title: str
    """What people call it."""
    module: str
    """The name that scripts import."""
    repository: str | None = None
    """Its repository on GitHub, as `OWNER/NAME`."""
    reading: Reading = Reading()
    running: Running
    judging: Judging = Judging()
    suite: Suite = Suite()
    """Its test suite's areas, and the reports that start each."""
    triage: dict[str, Any] = Field(default={})
    """Config for repositories of this runtime: laid over the defaults, and under the repository's own."""

    @property
    def references(self) -> frozenset[str]:
        """The labels of results that are taken as right. The library is not its own reference."""
        return self.judging.all_references - {self.module}

    def adjusted(self, reading: Reading, packages: Sequence[str]) -> "Profile":
        """Lays a repository's own `reading` and `packages` over it."""
        if not packages and dict(reading) == _NOTHING_TO_ADJUST:
            return self
        own = self.running.packages
        own = own.model_copy(update={"allowed": own.allowed | by_module(packages)})
        keys = merge(dict(self.reading), {key: one for key, one in reading if one != _NOTHING_TO_ADJUST[key]})
        return self.model_copy(
            update={
                "reading": Reading.model_construct(**keys),
                "running": self.running.model_copy(update={"packages": own}),
            }
        )


def profile_paths(operator_folder: Path | None = None) -> dict[str, Path]:
    folders = [resources.CONFIG / "runtimes", *([operator_folder] if operator_folder else [])]
    return {
        path.stem.lower(): path
        for folder in folders
        for path in sorted(folder.glob("[!.]*"))
        if path.is_dir() or _is_yaml(path)
    }


@lru_cache(maxsize=1024)
def runtime_called(name: str, operator_folder: Path | None = None) -> str:
    """Gives the one name of a runtime: that of its profile, as `pytorch` for `torch`, or else of its distribution."""
    name, paths = name.strip(), profile_paths(operator_folder)
    if name.lower() in paths:
        return name.lower()
    try:
        distribution = canonicalize_name(DISTRIBUTION_OF.get(name, name), validate=True)
    except InvalidName:
        raise InputError(f"{name[:100]!r} is not the name of a profile or of a distribution.") from None
    whole = (load_profile(one, operator_folder) for one in paths if is_whole_profile(one, operator_folder))
    return next(
        (one.name for one in whole if distribution in one.running.packages.distributions), distribution
    )


@cache
def profile_layers(name: str, operator_folder: Path | None = None) -> tuple[Layer, ...]:
    """A profile is one YAML file, or a folder of them merged in the order of their names. A library may have none."""
    path = profile_paths(operator_folder).get(name.lower())
    if path is None:
        return ()
    files = [file for file in sorted(path.glob("[!.]*")) if _is_yaml(file)] if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds no .yml file")
    return tuple(map(_layer, files))


def is_whole_profile(name: str, operator_folder: Path | None = None) -> bool:
    """Says whether it names its module itself, and so takes nothing from the library's metadata."""
    return any("module" in layer.data for layer in profile_layers(name, operator_folder))


@lru_cache(maxsize=256)
def load_profile(name: str, operator_folder: Path | None = None, library: Library | None = None) -> Profile:
    """With a `library`, a written profile only adds to what its metadata says."""
    layers, data = profile_layers(name, operator_folder), {"name": name.lower()}
    if library:
        base = _layer(resources.CONFIG / "library.yml")
        layers, data = (base, *layers), data | library.as_profile()
    if not layers:
        paths = profile_paths(operator_folder)
        known = ", ".join(sorted(paths))
        raise InputError(f"There is no runtime called {name!r}.{suggestion(name, paths)} Known: {known}.")
    return validate(Profile, merge(data, merge_layers(layers)), layers)


def _layer(path: Path) -> Layer:
    return Layer(load_document(read_text(path), str(path)))


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in {".yml", ".yaml"}
