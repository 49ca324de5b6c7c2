"""The part of a runtime's profile that says what is installed, and from where."""

from typing import Annotated, Literal

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, Field

from bot.config.base import Patterns, Section

Versions = Annotated[str, AfterValidator(lambda text: str(SpecifierSet(text)))]
Dependency = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]
Name = Annotated[str, AfterValidator(lambda text: canonicalize_name(text, validate=True))]
Kind = Literal["cpu", "gpu", "nightly", "nightly_gpu"]


class NamedIndex(Section):
    """An index that some distributions come from, in place of the general one."""

    url: str
    """Its address."""
    holds: tuple[Name, ...] = Field(min_length=1)
    """The distributions that are taken from it. Their dependencies are not."""
    builds: Kind | None = None
    """Which of the runtime's builds it is for. With none, it serves the extra packages of every build."""


class Packages(Section):
    """Each list holds alternatives: of those that have the best match, the first is installed."""

    cpu: tuple[str, ...] = Field(min_length=1)
    """The runtime's distributions for a CPU."""
    gpu: tuple[str, ...] = ()
    """Those for a GPU, with extras in brackets. The default is the CPU's."""
    nightly: tuple[str, ...] = ()
    """Those that hold development builds."""
    nightly_gpu: tuple[str, ...] = ()
    """Development builds for a GPU. The default is `nightly`."""
    companions: tuple[str, ...] = ()
    """Always installed beside the runtime."""
    allowed: dict[str, str] = Field(default_factory=dict)
    """What a script may import besides, as `module: distribution`. Nothing else is ever installed."""
    implied: dict[str, Patterns] = Field(default_factory=dict)
    """For a distribution, what in a script needs it without importing it."""
    same_series: tuple[Name, ...] = ()
    """Allowed distributions whose first two numbers must be the runtime's."""
    always_fit: tuple[Name, ...] = ()
    """Dependencies of the runtime that serve an extra package whichever version it asks for."""
    indexes: dict[str, NamedIndex] = Field(default_factory=dict)
    """By a name under which the operator can give another address."""
    oldest: str = "0"
    """Bisecting goes no further back than this release."""
    bisect_patches: bool = False
    """Whether every release is a step of a bisection, and not only the first of each series."""
    overrides: dict[Versions, tuple[Dependency, ...]] = Field(default_factory=dict)
    """For a range of versions, requirements that replace the ones which those releases state."""
    gpu_requirements: dict[Versions, tuple[Dependency, ...]] = Field(default_factory=dict)
    """For a range of versions, what a `gpu` distribution gets besides its own requirements, or in their place."""

    @property
    def distributions(self) -> list[str]:
        """Every name that the runtime is published under."""
        listed = (*self.cpu, *self.gpu, *self.nightly, *self.nightly_gpu)
        return list(dict.fromkeys(canonicalize_name(Requirement(package).name) for package in listed))

    def overrides_for(self, version: str) -> list[str]:
        return _of_version(self.overrides, version)

    def gpu_requirements_for(self, package: str, version: str) -> list[str]:
        return _of_version(self.gpu_requirements, version) if package in self.gpu else []


def _of_version(by_range: dict[str, tuple[str, ...]], version: str) -> list[str]:
    return [
        requirement
        for versions, requirements in by_range.items()
        if SpecifierSet(versions).contains(version, prereleases=True)
        for requirement in requirements
    ]
