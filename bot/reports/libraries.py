"""Which libraries a report's text speaks of, and which one a repository's packaging files name."""

import configparser
import re
import sys
import tomllib
from collections.abc import Callable
from contextlib import suppress

from bot.config.profile import Profile
from bot.reports.labels import any_name_of

_IMPORT = re.compile(
    r"(?m)(?:^|[`;\"']|>>>|\]:)[ \t]*+"
    r"(?:import ([A-Za-z]\w*+)[\w.]*+(?= as |[,;`]| *+#|\s*?$)|from ([A-Za-z]\w*+)[\w.]*+ import )",
    re.ASCII,
)
_SETUP_NAME = re.compile(r"""\bsetup\(\s*+(?:\w++ ?=[^\n]*+\n\s*+){0,30}?name ?= ?["']([\w.-]++)["']""")


def imported_in(text: str) -> set[str]:
    """Lists the modules that are not Python's own."""
    return {one or other for one, other in _IMPORT.findall(text)} - sys.stdlib_module_names


def speaks_of(text: str, profile: Profile, *, as_in_use: bool = False) -> bool:
    """Says whether it names the runtime. `as_in_use` asks for a call or a version, and not a passing mention."""
    ending = r"(?:\.\w|[ :=(v`*-]{1,4}(?:version|\d))" if as_in_use else "(?![a-z])"
    return bool(re.search(rf"(?<![a-z]){any_name_of(profile)}{ending}", text.lower()))


def packaged_name(read: Callable[[str], str | None]) -> str | None:
    """Gives the distribution that a repository builds. `read` gives the text of a file at its root. None is run."""
    with suppress(tomllib.TOMLDecodeError, AttributeError, RecursionError):
        table = tomllib.loads(read("pyproject.toml") or "")
        name = table.get("project", {}).get("name") or table.get("tool", {}).get("poetry", {}).get("name")
        if isinstance(name, str):
            return name
    with suppress(configparser.Error):
        sections = configparser.ConfigParser(interpolation=None)
        sections.read_string(read("setup.cfg") or "")
        return sections.get("metadata", "name")
    return found[1] if (found := _SETUP_NAME.search(read("setup.py") or "")) else None
