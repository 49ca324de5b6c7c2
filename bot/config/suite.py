"""The part of a runtime's profile that lists its test suite, and says which reports start which area."""

from functools import cached_property
from typing import Annotated, Literal

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, Field, PositiveFloat, StringConstraints

from bot import resources
from bot.config.base import Section
from bot.config.packages import Versions
from bot.config.schema import Signs
from bot.config.values import Keyword, Many, Name, PathGlob, Regex

REGRESSIONS = "regressions"  # the area of stored crashes, which no profile lists


def _shipped(module: str) -> str:
    if not resources.RUNTIME_TESTS.joinpath(*module.split(".")).with_suffix(".py").is_file():
        raise ValueError(f"runtime_tests has no module {module!r}")
    return module


def _not_reserved(name: str) -> str:
    if name == REGRESSIONS:
        raise ValueError(f"{name!r} is the area of stored crashes")
    return name


Module = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*$"), AfterValidator(_shipped)]
AreaName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]{0,39}$"), AfterValidator(_not_reserved)]


class Area(Section):
    tests: Many[Module] = Field(min_length=1)
    """Modules of `runtime_tests`, such as `generic.test_matmul`."""
    keywords: Many[Keyword] = ()
    """Phrases in a report's title or prose."""
    apis: Many[Regex] = ()
    """Patterns for names anywhere in a report, its script included."""
    frames: Many[Regex] = ()
    """Patterns for functions in a report's log, or at the top of the stack of its crash."""
    paths: Many[PathGlob] = ()
    """Source that the log names, or in which the script crashed."""
    symptoms: Many[Name] = ()
    """Checklists that start this area."""

    @cached_property
    def signs(self) -> dict[str, Signs]:
        patterns = {"apis": self.apis, "frames": self.frames}
        return {"keywords": Signs(keywords=self.keywords)} | {
            kind: Signs(patterns={kind: "|".join(sources)}) for kind, sources in patterns.items()
        }


class KnownBug(Section):
    what: str
    """What the runtime does wrong."""
    outcome: Literal["crashed", "failed"] = "crashed"
    """How the test ends because of it. Any other failure is not excused."""
    versions: Versions = ""
    """The releases that have it, such as `<2.17`. By default, all."""

    def is_in(self, version: str) -> bool:
        try:
            return SpecifierSet(self.versions).contains(Version(version).base_version)
        except InvalidVersion:  # an own build with no number
            return not self.versions


class Suite(Section):
    adapter: Module | None = None
    """The module through which the device-generic tests reach the runtime."""
    timeout: PositiveFloat = 120
    """Seconds for one test."""
    areas: dict[AreaName, Area] = Field(default={})
    """By name, in the order in which they run."""
    known_bugs: dict[str, KnownBug] = Field(default={})
    """By test id. Such a test still runs, and is `skipped` with the reason if it fails."""
