"""The part of a runtime's profile that says how to install and run it."""

import re
from typing import Annotated

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, Field

from bot.config.base import Section

Patterns = tuple[re.Pattern[str], ...]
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


class Stacks(Section):
    namespaces: tuple[str, ...] = ()
    """A crash is named after its first frame that starts with one of these, or else its top frame."""
    ignore: Patterns = ()
    """Functions that never name a crash, since many bugs end in them. `std` and the C library never do."""
    same_code: Patterns = ()
    """Text to drop from a function's name, so that variants of one kernel share a signature."""
    source_roots: tuple[str, ...] = ()
    """The repository's top folders, by which source paths are recognised inside the libraries."""
    failed_checks: Patterns = ()
    """The runtime's fatal log lines. A group named `check` picks out the message."""


class Native(Section):
    """Paths start at the folder of the runtime's module."""

    includes: tuple[str, ...] = ()
    """Folders of headers. With none, C and C++ are not run."""
    libraries: tuple[str, ...] = ()
    """Shared libraries to link. Those that a release lacks are left out."""


class Running(Section):
    packages: Packages
    control: str = ""
    """Python that raises unless the runtime computes correctly. By default the import alone is the control."""
    variables: dict[str, str] = Field(default_factory=dict)
    """Environment variables for every run."""
    pinned: dict[str, str] = Field(default_factory=dict)
    """Variables that can decide a crash. A report may set another value, and the verdict names them."""
    fork: bool = True
    """Whether a process that has only imported the runtime can be forked."""
    after_import: str = ""
    """Python that runs once before the forks, to make each cheaper. It must start no thread."""
    after_fork: str = ""
    """Python that each fork runs first, such as reseeding a generator that was seeded at import."""
    deferred_calls: Patterns = ()
    """Python files of the runtime that run work which the script defined on an earlier line."""
    needs: dict[str, Patterns] = Field(default_factory=dict)
    """The runtime's own errors that mean a lack of `file`, `network`, `package` or `gpu`."""
    gpu_evidence: Patterns = ()
    """What in a script or a log puts a failure on a GPU."""
    limit_errors: Patterns = ()
    """What the runtime prints as it dies for want of a thread."""
    noise: Patterns = ()
    """Lines of the runtime that tell nothing, such as its greeting, which are left out of a run's output."""
    message_noise: Patterns = ()
    """Boilerplate to drop from an exception's message, so that its point fits in a line."""
    stacks: Stacks = Stacks()
    native: Native = Native()
    """How a report's C or C++ is built."""
