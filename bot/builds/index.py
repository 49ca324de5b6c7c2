"""Finds the exact build that a version word means."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bot.builds.listings import Listings, Release
from bot.builds.sources import named_indexes
from bot.builds.uv import Uv
from bot.config.packages import Kind, NamedIndex, Packages
from bot.errors import BuildUnavailable, InputError, Outage
from bot.findings import Device


@dataclass(frozen=True)
class Build:
    package: str  # with its extras
    version: str
    pythons: tuple[int, ...] = ()  # the minor versions that it has wheels for
    uploaded: datetime | None = None
    own: bool = False  # a maintainer's, which no index knows
    index: str | None = None  # the name of the profile's index that it comes from
    local: str | None = None  # what follows the plus sign in that index's version, such as `cpu`

    @property
    def name(self) -> str:
        return Requirement(self.package).name

    @property
    def nightly(self) -> bool:
        return Version(self.version).is_devrelease

    @property
    def requirement(self) -> str:
        return f"{self.package}=={self.version}" + (f"+{self.local}" if self.local else "")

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


def is_out_of_reach(index: NamedIndex, distribution: str, packages: Packages, listings: Listings) -> bool:
    """Says whether an index that does not answer is no outage, since many machines reach only the general one.

    It is an outage if the operator named the index, or if it has answered before.
    """
    return index in packages.indexes.values() and not listings.has_answered(index.url, distribution)


class Index:
    """The builds of one runtime for one device. `refresh` sets aside what is remembered of the index."""

    def __init__(self, uv: Uv, packages: Packages, device: Device, *, refresh: bool = False) -> None:
        self._uv, self._packages, self._device = uv, packages, device
        self._listings = Listings(uv.cache, uv.settings, refresh=refresh)
        self._indexes = named_indexes(packages, uv.settings)

    def find(self, word: str, installed: Iterable[Build] = ()) -> Build:
        """Finds "latest", "nightly" or a version. One of the `installed` builds needs no index.

        `2.17` means the first release of that series. So does `2.16.0`, if there never was one.
        """
        word = word.strip().lower()
        version = None if word in {"latest", "nightly"} else parse_version(word)
        nightly = version.is_devrelease if version else word == "nightly"
        packages = candidates(self._packages, self._device, nightly)
        for build in installed if version else ():
            same_kind = build.package in packages and build.index in {None, self._index_name(nightly)}
            if same_kind and version and _is_version(build, version):
                return build
        found = self._choose(version, nightly)
        if found is None and self._listings.remembered:  # it may have come out since
            self._listings = Listings(self._uv.cache, self._uv.settings, refresh=True)
            found = self._choose(version, nightly)
        if found is None:
            names = " or ".join(packages) or "this runtime"
            raise BuildUnavailable(
                "no-such-version",
                f"The package index has no {word} wheel of {names} for this machine and Python 3.8 or later.",
            )
        return found

    def series(self) -> list[Build]:
        """Lists the steps of a bisection, oldest first: the first release of each series, or every release."""
        steps: dict[object, Build] = {}
        for build in sorted(self._current(nightly=False), key=_order):
            version = Version(build.version)
            if not version.is_prerelease and version >= Version(self._packages.oldest):
                steps.setdefault(version if self._packages.bisect_patches else version.release[:2], build)
        return list(steps.values())

    def nightlies(self) -> list[Build]:
        """Lists those that the index still has, oldest first."""
        by_version = {build.version: build for build in reversed(self._current(nightly=True))}
        return sorted(by_version.values(), key=_order)

    def candidate(self) -> Build | None:
        """The release candidate that is newer than every release, if there is one."""
        builds = (build for build in self._current(nightly=False) if not build.nightly)
        newest = max(builds, key=_order, default=None)
        return newest if newest and _order(newest).is_prerelease else None

    def _choose(self, version: Version | None, nightly: bool) -> Build | None:
        if version is None:
            builds = self._current(nightly)
            released = [build for build in builds if nightly or not Version(build.version).is_prerelease]
            return max(released or builds, key=_order, default=None)
        for build, _ in self._published(nightly):
            if _is_version(build, version):
                return build
        if version.micro or not re.fullmatch(r"[\d.]+", str(version)):
            return None
        series = [
            build
            for build in self._current(nightly=False)
            if (_order(build).major, _order(build).minor) == (version.major, version.minor)
        ]
        return min(series, key=lambda build: (_order(build).is_prerelease, _order(build)), default=None)

    def _current(self, nightly: bool) -> list[Build]:
        """Lists what has not been withdrawn. A name that releases share holds a nightly only as a `.dev` version."""
        return [
            build
            for build, release in self._published(nightly)
            if not release.yanked and (build.nightly or not nightly or build.package not in self._releases)
        ]

    @property
    def _releases(self) -> tuple[str, ...]:
        return candidates(self._packages, self._device, nightly=False)

    def _published(self, nightly: bool) -> Iterable[tuple[Build, Release]]:
        """Yields builds in the order of preference, and asks for a package only once those before it are used up."""
        index_name = self._index_name(nightly)
        index = self._indexes[index_name] if index_name else None
        for package in candidates(self._packages, self._device, nightly):
            name = canonicalize_name(Requirement(package).name)
            try:
                releases = self._listings.of(name, index.url if index else None)
            except Outage as error:
                # Releases alone make a verdict.
                if nightly and index and is_out_of_reach(index, name, self._packages, self._listings):
                    raise BuildUnavailable("no-such-version", str(error)) from None
                cure = f" To use another, set REPROBOT_INDEXES={index_name}=URL." if index_name else ""
                raise Outage(f"{error}{cure}") from None
            for release in sorted(releases, key=lambda one: Version(one.version).local != self._device):
                version = Version(release.version)
                build = Build(
                    package,
                    version.public,
                    release.pythons,
                    release.uploaded,
                    index=index_name,
                    local=version.local,
                )
                yield build, release

    def _index_name(self, nightly: bool) -> str | None:
        kind: Kind = self._device
        if nightly:
            kind = "nightly_gpu" if self._device == "gpu" else "nightly"
        return next((name for name, index in self._indexes.items() if index.builds == kind), None)


def _order(build: Build) -> Version:
    return Version(build.version)


def _is_version(build: Build, version: Version) -> bool:
    return _order(build) == Version(version.public) and version.local in {None, build.local}
