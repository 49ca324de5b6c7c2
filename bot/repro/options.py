"""What a caller asks of a reproduction."""

from dataclasses import dataclass
from pathlib import Path

from bot.findings import Device


@dataclass(frozen=True)
class ReproOptions:
    versions: tuple[str, ...] = ()  # numbers, "latest" or "nightly"; none means reported, latest and nightly
    device: Device = "cpu"
    python: Path | None = None  # an interpreter or virtual environment that has the runtime
    wheel: Path | None = None
    timeout: float = 60  # seconds for one trial
    minimize: bool = False
    bisect: bool = False
    budget: float = 1800  # seconds for the whole report, after which no further step starts
    nightly: bool = True
    switches: bool = False
    untrusted: bool = False  # `python` may be a stranger's, so its import gets no more rights than a script
    bisect_nightlies: bool = False  # narrow what `bisect` found to two nightlies
    regression_test: bool = False
    reuse: bool = False  # a build of which an earlier verdict has the Records is not run anew
