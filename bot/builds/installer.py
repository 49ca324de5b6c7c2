"""Installs a build into a virtual environment, and an extra package into a folder beside it.

Nothing that is installed runs here. Only the Python that an environment was made from is started, which reads
no `.pth` file of the environment's. Wheels go to a target, from which no file can land on that interpreter.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bot.builds.contents import distributions_in
from bot.builds.index import Build, is_out_of_reach
from bot.builds.listings import Listings
from bot.builds.pythons import installed_pythons, own_python, pythons_to_try, site_packages
from bot.builds.sources import named_indexes, page_of
from bot.builds.uv import DOWNLOADS, Uv, UvFailed
from bot.callbacks import IsCancelled
from bot.config.packages import NamedIndex, Packages
from bot.errors import BuildUnavailable, Outage

# Old releases break with today's dependencies; those of a month after the release are known to fit.
_DEPENDENCY_WINDOW = timedelta(days=30)
_NO_WHEELS = re.compile(r"(\w[\w.-]*)(?:[=<>!~]\S*)? ha(?:s|ve) no usable wheels")
_ADDS_CUDA = re.compile(r"(?m)^ \+ (nvidia-(?!ml-py)[\w-]+|cuda-toolkit)\b")
_PYTHON_SCRIPT = re.compile(rb"#!(/bin/sh\n'''exec)?.*python")
_NEVER = "python_version < '0'"


def is_pin(extra: str) -> bool:
    return extra.endswith(".*")


@dataclass(frozen=True)
class Installer:
    """Raises `UvFailed` with what uv said, and `BuildUnavailable` for what we can tell ourselves."""

    uv: Uv
    build: Build
    packages: Packages
    cancelled: IsCancelled
    locks: tuple[int, ...]  # for uv to inherit

    def install_build(self, folder: Path, requirements: Sequence[str], minors: Sequence[int]) -> None:
        """Installs it for the best of these minor versions of Python 3."""
        build = self.build
        self._make_environment(folder, minors)
        # An add-on may depend on another distribution of the runtime, which would overwrite this one.
        rivals = set(self.packages.distributions) - {canonicalize_name(build.name)}
        overrides = [*(f"{name}; {_NEVER}" for name in rivals), *self.packages.overrides_for(build.version)]
        overrides += self.packages.gpu_requirements_for(build.package, build.version)
        index = named_indexes(self.packages, self.uv.settings).get(build.index or "")
        place = _target(folder, site_packages(folder))
        for_cpu = index is not None and index.builds in {"cpu", "nightly"}
        self._install(folder, place, requirements, index, overrides=overrides, refuse_cuda=for_cpu)
        _add_commands(folder)

    def install_extra(self, folder: Path, extra: str, environment: Path) -> None:
        """Installs what `extra` needs and `environment` lacks, in versions that fit what it holds."""
        present, name = (
            distributions_in(site_packages(environment)),
            canonicalize_name(Requirement(extra).name),
        )
        if is_pin(extra):  # of any date, and with only what the build lacks: a misfit fails the control
            folder.mkdir(parents=True)
            return replace(self, build=replace(self.build, uploaded=None))._install(
                folder,
                _target(environment, site_packages(folder)),
                [extra],
                self._index_of(name),
                overrides=[f"{other}; {_NEVER}" for other in present if other != name],
                refuse_cuda=True,
            )
        runtime, version = self.packages.distributions, Version(self.build.version)
        unreleased = self.build.nightly or self.build.own  # which no add-on names as a version that it fits
        present = dict.fromkeys(runtime, self.build.version) | present
        series = (
            f"<{version.major}.{version.minor + 1}" if unreleased else f"=={version.major}.{version.minor}.*"
        )
        constraints = [f"{name}=={version}" for name, version in present.items()]
        constraints += [f"{name}{series}" for name in self.packages.same_series if name not in present]
        index = self._index_of(name)
        listings = Listings(self.uv.cache, self.uv.settings)
        try:
            if index:
                listings.at(index.url, name)
        except Outage as error:
            if index and is_out_of_reach(index, name, self.packages, listings):
                raise BuildUnavailable("install-failed", str(error)) from None
            raise
        unchecked: list[str] = [name for name in self.packages.always_fit if name in present]
        if unreleased and not (index and index.builds):
            unchecked += runtime
        # uv takes what has a folder of metadata for installed, and leaves it alone.
        target = site_packages(folder)
        stubs = [_write_stub(target, *distribution) for distribution in present.items()]
        self._install(
            folder,
            _target(environment, target),
            [extra],
            index,
            overrides=[f"{name}; {_NEVER}" for name in unchecked],
            constraints=constraints,
            refuse_cuda=True,
        )
        for stub in stubs:
            shutil.rmtree(stub)
        return None

    def _make_environment(self, folder: Path, minors: Sequence[int]) -> None:
        build, pythons = self.build, {sys.version_info.minor: own_python()}
        if pythons_to_try(minors, pythons, build.uploaded)[0] not in pythons:
            pythons = installed_pythons(self.uv)  # which starts each of them
        for minor in pythons_to_try(minors, pythons, build.uploaded):
            try:
                self.uv.run(
                    *("venv", "--no-project", "--python", pythons.get(minor, f"3.{minor}"), folder),
                    cancelled=self.cancelled,
                    pass_fds=self.locks,
                )
                return
            except UvFailed as error:
                if error.disk_full or error.was_killed:
                    raise
                cause = error
        wanted = " or ".join(f"3.{minor}" for minor in minors)
        raise BuildUnavailable("no-python", f"{build} needs Python {wanted}. {cause}")

    def _index_of(self, extra: str) -> NamedIndex | None:
        for name, index in named_indexes(self.packages, self.uv.settings).items():
            if extra in index.holds and (index.builds is None or name == self.build.index):
                return index
        return None

    def _install(
        self,
        folder: Path,
        place: Sequence[str | Path],
        requirements: Sequence[str],
        index: NamedIndex | None,
        *,
        overrides: Sequence[str],
        constraints: Sequence[str] = (),
        refuse_cuda: bool,
    ) -> None:
        """Takes from `index` only the pages of what it holds, since it may lack, or not date, their dependencies."""
        listings = Listings(self.uv.cache, self.uv.settings)
        pages, constraints = [], list(constraints)
        for name in index.holds if index else ():
            if index and (releases := listings.at(index.url, name)):
                pages.append(page_of(index.url, name))
                if self.build.nightly:  # uv would prefer a release to the same night's build
                    twin = any(Version(release.version).public == self.build.version for release in releases)
                    constraints.append(f"{name}=={self.build.version}" if twin else f"{name}>=0.dev0")
                elif name != self.build.name and not any(release.uploaded for release in releases):
                    constraints += _of_its_time(name, self.build, listings)
        (folder / "overrides.txt").write_text("\n".join(overrides))
        (folder / "constraints.txt").write_text("\n".join(constraints))
        files = ("--overrides", "overrides.txt", "--constraints", "constraints.txt")
        run = partial(
            self.uv.install,
            folder,
            *place,
            *files,
            pages=pages,
            cancelled=self.cancelled,
            pass_fds=self.locks,
        )

        def install(*arguments: str) -> None:
            plan, most = run("--dry-run", *arguments), self.uv.settings.install_packages
            if refuse_cuda and (found := _ADDS_CUDA.search(plan)):
                raise BuildUnavailable(
                    "install-failed",
                    f"{requirements[0]} would bring several GB of CUDA libraries, such as {found[1]}. "
                    "Name an index of CPU builds in REPROBOT_INDEXES.",
                )
            if plan.count("\n + ") > most:
                raise UvFailed(f"It needs more packages than REPROBOT_INSTALL_PACKAGES, {most}.")
            run("--quiet", *arguments)

        _install_as_of(install, requirements, self.build.uploaded)
        shutil.rmtree(folder / DOWNLOADS)
        # Bytecode that a wheel brings is stale, and would look like damage once it is compiled anew.
        for shipped in list(site_packages(folder).rglob("__pycache__/")):
            shutil.rmtree(shipped, ignore_errors=True)


def _of_its_time(name: str, build: Build, listings: Listings) -> list[str]:
    """Limits a package to the versions of a build's time, by the general index's dates."""
    released = next((one.uploaded for one in listings.of(build.name) if one.version == build.version), None)
    end = released and released + _DEPENDENCY_WINDOW
    then = [Version(one.version) for one in listings.of(name) if end and one.uploaded and one.uploaded <= end]
    return [f"{name}<={max(then).public}"] if then else []


def _add_commands(environment: Path) -> None:
    """A target's commands start the Python that installed them, which lacks the packages."""
    for command in (site_packages(environment) / "bin").glob("*"):
        link = environment / "bin" / command.name
        if command.is_file() and not os.path.lexists(link):
            with command.open("rb") as file:
                start = [str(link.with_name("python"))] if _PYTHON_SCRIPT.match(file.read(1000)) else []
            link.write_text(f'#!/bin/sh\nexec {shlex.join([*start, str(command)])} "$@"\n')
            link.chmod(0o755)


def _target(environment: Path, target: Path) -> tuple[str | Path, ...]:
    return "--python", (environment / "bin" / "python").resolve(), "--target", target


def _write_stub(target: Path, name: str, version: str) -> Path:
    stub = target / f"{name.replace('-', '_')}-{version}.dist-info"
    stub.mkdir(parents=True)
    (stub / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    return stub


def _install_as_of(
    install: Callable[..., object], requirements: Sequence[str], released: datetime | None
) -> None:
    """Installs the versions of a release's time. What had no wheel then, or has no date, is taken as it is today."""
    flags = ["--exclude-newer", f"{released + _DEPENDENCY_WINDOW:%Y-%m-%d}"] if released else []
    while True:
        try:
            install(*flags, "--", *requirements)
            return
        except UvFailed as error:
            if not flags or not error.unsolvable:
                raise
            lacking = _NO_WHEELS.search(" ".join(error.args[0].split()))
            exemption = lacking and f"--exclude-newer-package={lacking[1]}={datetime.now(UTC):%Y-%m-%d}"
            flags = [*flags, exemption] if exemption and exemption not in flags else []
