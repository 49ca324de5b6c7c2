"""What a caller asks for, and what the operator allows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, PositiveFloat, PositiveInt
from pydantic_settings import NoDecode

from bot.findings import Device
from bot.settings import Folder, SettingsGroup

Progress = Callable[[str], None]
IsCancelled = Callable[[], bool]


def ignore(_: object) -> None:
    """The callback of a caller who does not listen."""


def never() -> bool:
    return False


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


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class ReproSettings(SettingsGroup):
    sandbox_memory_mb: PositiveInt = 2048
    sandbox_processes: PositiveInt = 1024  # threads count too
    sandbox_disk_mb: PositiveInt = 512
    sandbox_output_kb: PositiveInt = 32
    cache_gb: PositiveFloat = 30
    index_url: str | None = None
    wheel_folder: Folder | None = None
    allowed_packages: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_words)] = ()
