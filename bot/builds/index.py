"""Finds the exact build that a version word means."""

import re
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from bot.builds.pythons import MINORS
from bot.builds.uv import Uv, UvFailed
from bot.config.packages import Packages
from bot.errors import BuildUnavailable, InputError
from bot.findings import Device


@dataclass(frozen=True)
class Build:
    package: str  # with its extras
    version: str
    pythons: tuple[int, ...] = ()  # the minor versions that it has wheels for
    uploaded: datetime | None = None
    own: bool = False  # a maintainer's, which no index knows

    @property
    def name(self) -> str:
        return Requirement(self.package).name

    @property
    def nightly(self) -> bool:
        return Version(self.version).is_devrelease

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


def parse_version(word: str) -> Version:
    try:
        if len(word) > 64:
            raise InvalidVersion
        return Version(word)
    except InvalidVersion:
        raise InputError(f"{word[:64]!r} is not a version. Give a number, latest or nightly.") from None


def candidates(packages: Packages, device: Device, nightly: bool) -> tuple[str, ...]:
    if nightly:
        return (device == "gpu" and packages.nightly_gpu) or packages.nightly
    return (device == "gpu" and packages.gpu) or packages.cpu


class Index:
    def __init__(self, uv: Uv, packages: Packages, device: Device) -> None:
        self._uv, self._packages, self._device = uv, packages, device

    def find(self, word: str) -> Build:
        """`2.17` means the first release of that series. So does `2.16.0`, if there never was one."""
        if word in {"latest", "nightly"}:
            found = self._best(">=0.dev0" if word == "nightly" else "", nightly=word == "nightly")
        elif (version := parse_version(word)).is_devrelease:
            found = self._best(f"=={version}", nightly=True)
        else:
            found = self._best(f"=={version}")
            if not found and version.micro == 0 and re.fullmatch(r"[\d.]+", str(version)):
                series = ".".join(map(str, version.release[:2]))
                found = self._best(f"=={series}.*", oldest=True)
        if found is None:
            names = " or ".join(candidates(self._packages, self._device, word == "nightly")) or "this runtime"
            raise BuildUnavailable(
                "no-such-version",
                f"The package index has no {word} build of {names} for this machine and Python 3.8 or later.",
            )
        return found

    def series(self) -> list[Build]:
        """The first release of each series, oldest first."""
        builds: list[Build] = []
        start = self._packages.oldest
        while build := self._best(f">={start}", oldest=True):
            version = Version(build.version)
            if not version.is_prerelease:
                builds.append(build)
            start = f"{version.major}.{version.minor + 1}"
        return builds

    def _best(self, specifier: str, *, nightly: bool = False, oldest: bool = False) -> Build | None:
        found: list[Build] = []
        for package in candidates(self._packages, self._device, nightly):
            with ThreadPoolExecutor() as pool:
                asked = [pool.submit(self._ask, package, specifier, minor, oldest) for minor in MINORS]
            found += filter(None, (answer.result() for answer in asked))
            if found and specifier.startswith("=="):
                break
        if not found:
            return None
        best = (min if oldest else max)(found, key=lambda build: Version(build.version))
        same = [build for build in found if (build.package, build.version) == (best.package, best.version)]
        return replace(best, pythons=tuple(build.pythons[0] for build in same))

    def _ask(self, package: str, specifier: str, minor: int, oldest: bool) -> Build | None:
        """uv resolves for one Python at a time, and its lock format carries the upload time."""
        try:
            lock = self._uv.run(
                *("pip", "compile", "-", "--no-deps", "--format", "pylock.toml", "--quiet"),
                *("--python", sys.executable, "--python-version", f"3.{minor}"),
                *("--resolution", "lowest-direct" if oldest else "highest", *self._uv.source_flags),
                stdin=Requirement(package).name + specifier,
            )
        except UvFailed as error:
            if "No solution found" in str(error):
                return None
            raise BuildUnavailable("install-failed", f"The package index did not answer: {error}") from None
        entry = tomllib.loads(lock)["packages"][0]
        return Build(package, entry["version"], (minor,), entry["wheels"][0].get("upload-time"))
