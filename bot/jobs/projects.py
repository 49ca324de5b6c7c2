"""Finds the library that a repository, an export or a report is about, where nobody has named it."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bot.builds.libraries import find_profile
from bot.config.layers import read_text
from bot.config.library import by_module
from bot.config.load import load_config
from bot.config.profile import Profile, is_whole_profile, load_profile, profile_paths
from bot.errors import InputError
from bot.reports.libraries import imported_in, packaged_name, speaks_of
from bot.settings import Settings

HOW_TO_NAME_IT = "Name it as you would to pip, with --runtime, or with `runtime:` in the config."
_HELPERS = ("pandas", "matplotlib", "scipy", "numpy", "pytest")  # any library's scripts use them
_STRAY_SHARE = 0.01  # so few reports with an import say nothing of a tracker's library


def project_of_repository(full_name: str, packaged: str | None, settings: Settings) -> str | None:
    """The index may hold a stranger's package of that name, so its metadata must name no other repository."""
    if packaged and (profile := _profile(packaged, settings)):
        parts = zip(
            (profile.repository or full_name).lower().split("/"), full_name.lower().split("/"), strict=False
        )
        if is_whole_profile(profile.name, settings.runtimes) or any(one == other for one, other in parts):
            return profile.name
    name = full_name.rpartition("/")[2].lower()
    return name if name in profile_paths(settings.runtimes) else None


def project_of_checkout(folder: Path) -> str | None:
    return packaged_name(lambda name: read_text(folder / name) if (folder / name).is_file() else None)


def project_of_reports(texts: Sequence[str], repository: str | None, settings: Settings) -> str | None:
    """Gives the library that most of them import, or None if hardly any imports one. Raises `InputError` if unclear."""
    imports = [modules for text in texts if (modules := imported_in(text))]
    used = Counter(module for modules in imports for module in sorted(modules))
    named = by_module([repository.rpartition("/")[2]] if repository else [])
    common = [module for module, count in used.most_common(5) if 2 * count >= len(imports)]
    for name in [*(named[module] for module in named if module in used), *common]:
        if (
            repository
            and (profile := _profile(name, settings))
            and (profile.repository or "").lower() == repository.lower()
        ):
            return profile.name
    leading = [module for module in common if module not in _HELPERS] or common
    if not used:
        return None
    if leading and all(used[leading[0]] >= 1.5 * used[other] for other in leading[1:]):
        profile = _profile(leading[0], settings)
        is_written = profile and is_whole_profile(profile.name, settings.runtimes)
        if profile and (is_written or not (repository and profile.repository)):
            return profile.name
    if len(imports) < _STRAY_SHARE * len(texts):
        return None
    counts = ", ".join(f"{module[:40]} ({count})" for module, count in used.most_common(3))
    raise InputError(
        f"It is unclear which library these reports are about. They import {counts}. {HOW_TO_NAME_IT}"
    )


def project_of_report(text: str, settings: Settings) -> str | None:
    """Gives None for the default. One reporter chooses only among well-known libraries and the checkout's own."""
    default, imports = load_profile(load_config(None, "").runtime, settings.runtimes), imported_in(text)
    here = by_module(filter(None, [project_of_checkout(Path())]))
    if own := next((name for module, name in here.items() if module in imports), None):
        return own
    if default.module in imports or speaks_of(text, default, as_in_use=True):
        return None
    names = (one for one in profile_paths(settings.runtimes) if is_whole_profile(one, settings.runtimes))
    written = {load_profile(one, settings.runtimes).module: one for one in names}
    known = written | by_module(["scikit-learn", *_HELPERS[:-1]])
    if not imports and not speaks_of(text, default):
        words = set(re.findall(r"[a-z][\w-]*", text.lower()))
        imports = {module for module, name in known.items() if words & {module, name}}
    leading = sorted(imports & written.keys() or imports - set(_HELPERS))
    leading = leading or [module for module in _HELPERS[:-1] if module in imports][:1]
    if len(leading) == 1 and leading[0] in known:
        return known[leading[0]]
    if leading:
        raise InputError(
            f"Which library is this about? It uses {', '.join(leading[:5])[:200]}. {HOW_TO_NAME_IT}"
        )
    return None


def _profile(name: str, settings: Settings) -> Profile | None:
    with suppress(InputError):
        return find_profile(name, settings)
    return None
