"""Loads a repository's config: the defaults, then the runtime's own, then the repository's file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot import resources
from bot.config.layers import (
    MAX_FAULTS,
    Layer,
    describe,
    explain,
    locate,
    merge_layers,
    read_text,
    suggestion,
    validate,
)
from bot.config.legacy import LegacyKeys
from bot.config.profile import profile_layers, runtime_called
from bot.config.schema import Config
from bot.config.yaml_text import Document, Key, load_document
from bot.errors import InputError


@dataclass(frozen=True)
class Loaded:
    config: Config
    document: Document  # the repository's own file
    ignored: tuple[str, ...]  # a message for each unknown key
    names_runtime: bool  # the file or the caller has said which


def load_config(
    text: str | None,
    name: str,
    *,
    runtimes: Path | None = None,
    runtime: str | None = None,
    strict: bool = False,
) -> Config:
    """Unless `strict`, an unknown key is passed over: another bot may share the file."""
    loaded = load_with_source(text, name, runtimes, runtime)
    if strict and loaded.ignored:
        raise InputError("\n".join(loaded.ignored))
    return loaded.config


@lru_cache(maxsize=64)
def load_with_source(
    text: str | None, name: str, runtimes: Path | None = None, runtime: str | None = None
) -> Loaded:
    own = Layer(load_document(text or "", name, as_typed=True))
    default = _defaults().data["runtime"]
    is_tensorflows = not own.data.keys().isdisjoint(LegacyKeys.model_fields)
    named = runtime or own.data.get("runtime") or (default if is_tensorflows else None)
    chosen = named or default
    if not isinstance(chosen, str):
        raise InputError(f"{locate([own], ['runtime'])}: runtime should be text")
    try:
        chosen = runtime_called(chosen, runtimes)
        profile = profile_layers(chosen, runtimes)
    except InputError as error:
        raise (error if runtime else InputError(f"{locate([own], ['runtime'])}: {error}")) from None
    layers = [_defaults(), *(Layer(layer.document, ("triage",)) for layer in profile), own]
    data = merge_layers(layers) | {"runtime": chosen}
    ignored: tuple[str, ...] = ()
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        faults = error.errors()
        if any(fault["type"] != "extra_forbidden" for fault in faults) or len(faults) > 10 * MAX_FAULTS:
            raise explain(Config, faults, layers) from None
        ignored = tuple(describe(Config, fault, layers) for fault in faults[:MAX_FAULTS])
        for fault in faults:
            data = _without(data, fault["loc"])
        config = validate(Config, data, layers)
    _check_symptoms(config, layers)
    if own.data:
        built_in = load_with_source(None, "", runtimes, config.runtime).config
        config.note_differences(built_in)
    return Loaded(config, own.document, ignored, bool(named))


def load_for_project(
    text: str | None, name: str, runtimes: Path | None, runtime: str | None, project: str | None
) -> Config:
    """`project` is the library that was found in the repository. It counts where nobody has named one."""
    loaded = load_with_source(text, name, runtimes, runtime)
    if loaded.names_runtime:
        return loaded.config
    return (
        load_config(text, name, runtimes=runtimes, runtime=project) if project else loaded.config.as_a_guess()
    )


@cache
def _defaults() -> Layer:
    path = resources.CONFIG / "defaults.yml"
    return Layer(load_document(read_text(path), str(path), as_typed=True))


def _without(data: Any, path: Sequence[Key]) -> Any:
    """A copy, since the lower layers are shared between repositories."""
    copy: Any = dict(data) if isinstance(data, Mapping) else list(data)
    if len(path) == 1:
        del copy[path[0]]
    else:
        copy[path[0]] = _without(copy[path[0]], path[1:])
    return copy


def _check_symptoms(config: Config, layers: Sequence[Layer]) -> None:
    for name, route in config.routes.items():
        for index, symptom in enumerate(route.symptoms):
            if symptom not in config.checklists:
                place = locate(layers, ["routes", name, "symptoms", index])
                hint = suggestion(symptom, config.checklists)
                raise InputError(f"{place}: there is no checklist called {symptom!r}.{hint}")
