"""The part of a runtime's profile that says what is installed, and from where."""

from typing import Annotated

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, Field

from bot.config.base import Section

Versions = Annotated[str, AfterValidator(lambda text: str(SpecifierSet(text)))]
Dependency = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]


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
    oldest: str = "0"
    """Bisecting goes no further back than this release."""
    overrides: dict[Versions, tuple[Dependency, ...]] = Field(default_factory=dict)
    """For a range of versions, requirements that replace the ones which those releases state."""

    def overrides_for(self, version: str) -> list[str]:
        return [
            requirement
            for versions, requirements in self.overrides.items()
            if SpecifierSet(versions).contains(version, prereleases=True)
            for requirement in requirements
        ]
