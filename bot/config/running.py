"""The part of a runtime's profile that says how to install and run it."""

from pydantic import Field

from bot.config.base import Patterns, Section
from bot.config.packages import Packages
from bot.config.stacks import Stacks


class Native(Section):
    """Paths start at the folder of the runtime's module."""

    includes: tuple[str, ...] = ()
    """Folders of headers. With none, C and C++ are not run."""
    libraries: tuple[str, ...] = ()
    """Shared libraries to link. Those that a release lacks are left out."""


class WarmUp(Section):
    """Slow first-time work, such as a compiler's: done once for each build, and the control of scripts that need it."""

    when: Patterns = ()
    """What in a script shows that it needs this."""
    source: str = ""
    """Python that does the work. Such a script starts with a copy of the files that it leaves in `/tmp`."""


class History(Section):
    """How a range of builds leads to the commits in it."""

    commit: str = ""
    """Python that prints the commit that the runtime was built from: the last word of 7 to 40 hex digits."""
    compare: str = ""
    """The address of a comparison of two commits, with `{before}` and `{after}`."""
    nightly_commit: str = ""
    """Where a nightly's commit is only a copy, whose message names the real one: the address of `{commit}`."""
    nightly_lag_days: int = Field(default=0, ge=0)
    """How far a nightly may be behind the main branch."""
    most_nightlies: int = Field(default=8, ge=0, le=20)
    """How many nightlies may be installed to narrow one range. Eight are enough for 255."""


class GpuNeeds(Section):
    """What `doctor` asks of a GPU and its driver."""

    cuda: str = Field(default="12.0", pattern=r"^\d+\.\d+$")
    """The version of CUDA that the driver must support."""
    capability: str = Field(default="5.0", pattern=r"^\d+\.\d+$")
    """The least compute capability."""


class Running(Section):
    packages: Packages
    control: str = ""
    """Python that raises unless the runtime computes correctly. By default the import alone is the control."""
    gpu_control: str = ""
    """Python that raises unless the runtime computes on the GPU. By default a product through the suite's adapter."""
    gpu_memory: str = ""
    """A Python expression for the bytes that the runtime holds on the GPU. Without it, no leak is measured there."""
    gpu_needs: GpuNeeds = GpuNeeds()
    variables: dict[str, str] = Field(default_factory=dict)
    """Environment variables for every run."""
    gpu_variables: dict[str, str] = Field(default_factory=dict)
    """More of them for a run on a GPU."""
    pinned: dict[str, str] = Field(default_factory=dict)
    """Variables that can decide a crash. A report may set another value, and the verdict names them."""
    fork: bool = True
    """Whether a process that has only imported the runtime can be forked."""
    after_import: str = ""
    """Python that runs once before the forks, to make each cheaper. It must start no thread."""
    after_fork: str = ""
    """Python that each fork runs first, such as reseeding the runtime's generator. Python's and NumPy's always are."""
    warm_up: WarmUp = WarmUp()
    deferred_calls: Patterns = ()
    """Python files of the runtime that run work which the script defined on an earlier line."""
    needs: dict[str, Patterns] = Field(default_factory=dict)
    """The runtime's own errors that mean a lack of `file`, `network`, `package`, `compiler` or `gpu`."""
    gpu_evidence: Patterns = ()
    """What in a script or a log puts a failure on a GPU."""
    limit_errors: Patterns = ()
    """What the runtime prints as it dies for want of a thread."""
    noise: Patterns = ()
    """Lines of the runtime that tell nothing, such as its greeting, which are left out of a run's output."""
    message_noise: Patterns = ()
    """Boilerplate to drop from an exception's message, so that its point fits in a line."""
    history: History = History()
    stacks: Stacks = Stacks()
    native: Native = Native()
    """How a report's C or C++ is built."""
