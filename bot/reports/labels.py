"""What a heading or a `key: value` line asks for, whichever form, template or dump it comes from."""

import re
from functools import lru_cache

from bot.config.profile import Profile
from bot.config.reading import Role
from bot.reports.forms import slug

MAX_LABEL_CHARACTERS = 200

_ASIDE = re.compile(r"\([^()]*\)?|\)")
_NUMBERING = re.compile(r"^\d+_")
_MEANINGS: dict[Role, str] = {
    "type": r"(issue|report)_type|type_of_issue",
    "version": r"version",
    "os": r"(host_)?(os|operating_system)(_platform|_version|_name)?(_and_(distribution|version))?|platform",
    "mobile": r"mobile_device\w*|android_device\w*",
    "python": r"python(_version)?",
    "cuda": r"cuda(_(and_)?cudnn|_toolkit|_runtime)?(_versions?)?",
    "cudnn": r"cudnn(_version)?",
    "gpu": r"gpus?(_0|_models?|_type|_name)?(_and_(memory|configuration))?|graphics_card|accelerator",
    "environment": r"(system|environment|env|runtime)_(info|information|details)"
    r"|(your_)?environment|versions",
    "script": r"((standalone|minimal|exact|sample|example|source|test|full)_)*"
    r"((code|script|steps|command|example|case|how)_)?to_reproduce\w*"
    r"|((standalone|minimal|sample|example|source|test|full|reproducible|reproducing|reproduction|repro)_)*"
    r"(code|script|repro|reproducer|reproduction|poc|mre)(_(code|script|example|steps|snippet|logs))?"
    r"|(minimal_)?(minimal|reproducible|reproducing|working)_example",
    "log": r"((relevant|error|full|crash|console|actual)_)*"
    r"(logs?|output|log_output|traceback|stack_?trace|backtrace|error(_messages?)?)",
    "description": r"describe_the_\w+|((bug|problem|issue)_)?(description|summary)|what_happened"
    r"|(current|actual|expected|observed)_(behaviou?r|results?)|(any_)?other_info(_logs)?"
    r"|additional_(context|information)",
}
_MEANING = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _MEANINGS.items()))
_ROLES = {str(role): role for role in _MEANINGS}
_VERSION = re.compile(r"(version|release|library|installation)(_version)?")


def names_of(profile: Profile) -> tuple[str, ...]:
    """What people call the runtime, in lower case."""
    names = (profile.name, profile.title, profile.module, *profile.reading.names)
    return tuple(dict.fromkeys(name.lower() for name in names))


def any_name_of(profile: Profile) -> str:
    """A pattern for those names."""
    return f"(?:{'|'.join(map(re.escape, names_of(profile)))})"


class Labels:
    def __init__(self, profile: Profile) -> None:
        self._names = names_of(profile)
        self._listed = _by_slug(tuple(profile.reading.labels.items()))

    def role(self, label: str) -> Role | None:
        if len(label) > MAX_LABEL_CHARACTERS:
            return None
        key, role = _meaning(label, self._names)
        return self._listed.get(key, role)

    def is_listed(self, label: str) -> bool:
        return len(label) <= MAX_LABEL_CHARACTERS and _meaning(label, self._names)[0] in self._listed


def without_asides(label: str) -> str:
    return _NUMBERING.sub("", slug(_ASIDE.sub(" ", label)))


@lru_cache(maxsize=32)
def _by_slug(listed: tuple[tuple[str, Role], ...]) -> dict[str, Role]:
    return {without_asides(label): role for label, role in listed}


@lru_cache(maxsize=4096)
def _meaning(label: str, names: tuple[str, ...]) -> tuple[str, Role | None]:
    key = without_asides(label)
    for name in map(slug, names):
        if key == name or (key.startswith(f"{name}_") and _VERSION.fullmatch(key[len(name) + 1 :])):
            return key, "version"
    match = _MEANING.fullmatch(key)
    return key, _ROLES[match.lastgroup] if match and match.lastgroup else None
