"""What has rotted in a config: unknown keys, idle routes, and labels, paths and people that are gone."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bot.config.layers import suggestion
from bot.config.load import load_with_source
from bot.config.patterns import compile_paths
from bot.config.profile import is_whole_profile, load_profile
from bot.config.schema import Config
from bot.config.yaml_text import Document, Key
from bot.triage.facts import Repository
from bot.triage.label_names import label_names

MAX_LOOKUPS = 200  # each may cost a request, and anyone can open a pull request

_PEOPLE = {"assignees", "reviewers", "owners", "compiler_assignees", "filesystem_security_assignee"}
_CREATED_LABELS = {"awaiting_response", "stale_exempt"}
_WILDCARD_ONWARDS = re.compile(r"(?:^|/)[^/*?{[]*[*?{[].*")

Fault = tuple[Sequence[Key], str]


def check_config(
    text: str,
    name: str,
    repository: Repository | None = None,
    runtimes: Path | None = None,
    new_paths: Sequence[str] = (),
) -> list[str]:
    """One message a fault. Raises InputError if the config cannot be loaded at all."""
    loaded = load_with_source(text, name, runtimes)
    document, config = loaded.document, loaded.config
    faults = list(_idle_keys(config, document))
    if repository:
        faults += _missing_labels(config, document, repository)
        faults += _missing_people_and_paths(config, document, repository, new_paths)
    return [*loaded.ignored, *(f"{document.find(path)[1]}: {message}" for path, message in faults)]


def config_warnings(text: str, name: str, runtimes: Path | None = None) -> list[str]:
    """What is allowed, and may not be what was meant. The config must load."""
    loaded = load_with_source(text, name, runtimes)
    runtime = loaded.config.runtime
    problems = load_profile(runtime, runtimes).reading.problems if is_whole_profile(runtime, runtimes) else ()
    replaced: dict[str, dict[str, None]] = {}
    for problem in problems:
        if problem.override_key and getattr(loaded.config, problem.override_key):
            replaced.setdefault(problem.override_key, {})[problem.id] = None
    return [
        f"{loaded.document.find([key])[1]}: {key} replaces Reprobot's own advice for {', '.join(ids)}. "
        "Every such report gets all of this text, whatever its cause. Remove the key to get advice that fits."
        for key, ids in replaced.items()
    ]


def _is_written(document: Document, path: Sequence[Key]) -> bool:
    """The defaults name many labels and paths in the hope that some exist. Only the file's own can rot."""
    return document.find(path)[0] == len(path)


def _idle_keys(config: Config, document: Document) -> Iterator[Fault]:
    short = config.legacy_routes()
    for name, route in config.routes.items():
        whole = config.all_routes.get(name, route)
        if not _is_written(document, ["routes", name]):
            continue
        if name not in config.all_routes:
            yield ["routes", name], f"route {name!r} has no assignees, reviewers, labels or comment"
        elif not (whole.paths or whole.items or whole.symptoms or whole.labelled):
            yield ["routes", name], f"route {name!r} has no paths, keywords, patterns or symptoms"
    for key, message in config.legacy_gaps():
        yield [key], message
    if "compiler" in short and not config.all_routes["compiler"].paths:
        yield ["compiler_assignees"], "this runtime has no compiler path: set routes.compiler.paths"


def _lists(config: Config) -> Iterator[tuple[tuple[str, ...], Sequence[str]]]:
    """Every list in the config, with the keys that lead to it."""
    pending: list[tuple[tuple[str, ...], object]] = [((), config.model_dump())]
    for path, value in pending:
        if isinstance(value, dict):
            pending += (((*path, key), inner) for key, inner in value.items())
        elif isinstance(value, tuple) and value:
            yield path, value


def _missing_labels(config: Config, document: Document, repository: Repository) -> Iterator[Fault]:
    names, existing = label_names(repository.labels), repository.labels or ()
    for path, labels in _lists(config):
        if (
            {"labels", "labelled"}.isdisjoint({path[0], path[-1]})
            or path[-1] in _CREATED_LABELS
            or not _is_written(document, path)
        ):
            continue
        # A route adds all its labels; elsewhere a list holds the spellings of one.
        groups = [[label] for label in labels] if path[0] == "routes" else [list(labels)]
        for index, spellings in enumerate(groups):
            tried = [form for spelling in spellings for form in _filled(spelling, config, existing)]
            if repository.labels is not None and not names.find(tried):
                message = f"the repository has no label {' or '.join(map(repr, spellings))}."
                yield [*path, index], message + suggestion(spellings[0], existing)


def _filled(spelling: str, config: Config, existing: Sequence[str]) -> list[str]:
    if "{version}" in spelling:
        return [spelling.replace("{version}", found) for found in re.findall(r"\d+\.\d+", " ".join(existing))]
    if "{size}" in spelling:
        return [spelling.replace("{size}", size) for size in config.labels.size_from]
    return [spelling]


def _missing_people_and_paths(
    config: Config, document: Document, repository: Repository, new_paths: Sequence[str]
) -> Iterator[Fault]:
    def person_is_gone(login: str) -> bool:
        return "/" not in login and not repository.is_assignable(login)

    def path_is_gone(glob: str) -> bool:
        folder = _WILDCARD_ONWARDS.sub("", glob)
        if not folder or any(map(compile_paths((folder,)).matching, new_paths)):
            return False
        return repository.path_exists(folder) is False

    answers: dict[tuple[str, str], bool] = {}
    for path, values in _lists(config):
        is_gone: Callable[[str], bool]
        if path[-1] in _PEOPLE:
            is_gone, message = person_is_gone, "cannot be assigned in this repository"
        elif path[-1] == "paths" or path[-1].endswith("_path"):
            is_gone, message = path_is_gone, "is not in the repository"
        else:
            continue
        for index, value in enumerate(values if _is_written(document, path) else ()):
            if (value, message) not in answers:
                if len(answers) == MAX_LOOKUPS:
                    yield [*path, index], f"only the first {MAX_LOOKUPS} people and paths were looked up"
                    return
                answers[value, message] = is_gone(value)
            if answers[value, message]:
                yield [*path, index], f"{value!r} {message}"
