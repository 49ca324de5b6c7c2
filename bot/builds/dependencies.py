"""Which versions of its dependencies an installed build has, and which others it would take."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from bot.builds.contents import distributions_in
from bot.builds.pythons import Interpreter


@dataclass(frozen=True)
class Dependency:
    version: str
    bounds: SpecifierSet

    def may_be(self, version: Version) -> bool:
        """Two numbers stand for any release of that series."""
        return any(self.bounds.contains(one) for one in (version, Version(f"{version.base_version}.99")))


def dependencies_of(
    interpreter: Interpreter, distribution: str, extras: Iterable[str]
) -> dict[str, Dependency]:
    """Lists the installed ones that it names itself, and the `extras`."""
    site = interpreter.module_folder.parent
    present: dict[str, str] = {}
    for folder in (site, *reversed(interpreter.extra_paths)):
        present |= distributions_in(folder)
    bounds: dict[str, SpecifierSet] = {
        canonicalize_name(Requirement(one).name): SpecifierSet() for one in extras
    }
    python = {
        "python_version": interpreter.version,
        "python_full_version": f"{interpreter.version}.9",
        "extra": "",
    }
    for found in metadata.distributions(name=distribution, path=[str(site)]):
        for line in found.requires or ():
            with suppress(ValueError):
                asked = Requirement(line)
                name, holds = (
                    canonicalize_name(asked.name),
                    asked.marker is None or asked.marker.evaluate(python),
                )
                bounds[name] = bounds.get(name, SpecifierSet()) & (asked.specifier if holds else "")
    bounds.pop(canonicalize_name(distribution), None)
    return {name: Dependency(present[name], bounds[name]) for name in sorted(bounds.keys() & present.keys())}
