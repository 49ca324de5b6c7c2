"""Installed builds, in a cache that processes share.

Whoever uses an environment holds a shared lock on it, and eviction needs that lock exclusively. The kernel
drops a dead process's locks. An environment counts as installed once its record is written, which is last.
"""

import fcntl
import hashlib
import json
import re
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from pydantic import TypeAdapter

from bot.builds.index import Build
from bot.builds.pythons import MINORS, Interpreter, choose_python, inspect_python, installed_pythons
from bot.builds.uv import Uv, UvFailed
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, InputError

# Old releases break with today's dependencies; those of a month after the release are known to fit.
_DEPENDENCY_WINDOW = timedelta(days=30)
_NO_WHEELS = re.compile(r"(\w[\w.-]*)(?:[=<>!~]\S*)? ha(?:s|ve) no usable wheels")
_RECORD = "reprobot.json"
_BUILD = TypeAdapter(Build)


@dataclass(frozen=True)
class Installed:
    """A runtime that a sandbox can run."""

    interpreter: Interpreter
    version: str
    build: str  # the package and its exact version
    symbols: Path  # where indexes of its libraries are kept
    nightly: bool = False
    own: bool = False


def own_build(python: Path, profile: Profile, symbols: Path) -> Installed:
    interpreter = inspect_python(python, profile.module)
    packages = profile.running.packages
    names = [*packages.cpu, *packages.gpu, *packages.nightly, *packages.nightly_gpu]
    folders = [str(folder) for folder in interpreter.mounts if folder.is_dir()]
    for name in (Requirement(name).name for name in names):
        for found in metadata.distributions(name=name, path=folders):
            return Installed(
                interpreter, found.version, f"{name} {found.version} (own build)", symbols, own=True
            )
    return Installed(interpreter, "local", f"{profile.module} (own build)", symbols, own=True)


def wheel_build(wheel: Path) -> Build:
    if not wheel.is_file():
        raise InputError(f"There is no wheel at {wheel}.")
    try:
        name, version, _, tags = parse_wheel_filename(wheel.name)
    except InvalidWheelFilename as error:
        raise InputError(f"{wheel.name} is not a wheel's name: {error}") from None
    if not zipfile.is_zipfile(wheel):
        raise InputError(f"{wheel} is not a wheel: it is no zip file, or was cut short.")
    exact = {int(tag.interpreter[3:]) for tag in tags if tag.interpreter.startswith("cp3")}
    portable = any(tag.abi in {"abi3", "none"} for tag in tags)
    pythons = [minor for minor in MINORS if minor >= min(exact, default=0)] if portable else sorted(exact)
    if not pythons:
        raise InputError(f"{wheel.name} is not a wheel for CPython 3.")
    return Build(name, str(version), tuple(pythons), own=True)


@contextmanager
def _locked(path: Path, mode: int, cancelled: IsCancelled = never) -> Iterator[int]:
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, mode | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if cancelled():
                    raise Cancelled("The run was cancelled.") from None
                time.sleep(0.1)
        yield file.fileno()


class Environments:
    def __init__(self, uv: Uv) -> None:
        self._uv = uv
        self._root = uv.cache / "environments"
        self._locks = uv.cache / "locks"

    def installed(self) -> list[Build]:
        """Those that came from the index."""
        builds = (_BUILD.validate_python(record["build"]) for _, record in self._records())
        return [build for build in builds if not build.own]

    def size(self) -> int:
        return sum(record["bytes"] for _, record in self._records())

    @contextmanager
    def lease(
        self,
        build: Build,
        profile: Profile,
        *,
        extras: tuple[str, ...] = (),
        wheel: Path | None = None,
        on_progress: Progress = ignore,
        cancelled: IsCancelled = never,
    ) -> Iterator[Installed]:
        """Installs the build if need be, and keeps it from eviction meanwhile."""
        runtime = str(wheel.resolve()) if wheel else f"{build.package}=={build.version}"
        requirements = [runtime, *sorted({*profile.running.packages.companions, *extras})]
        overrides = profile.running.packages.overrides_for(build.version)
        identity = hashlib.sha256(" ".join([*requirements, *overrides]).encode())
        if wheel:
            with wheel.open("rb") as file:
                identity.update(hashlib.file_digest(file, "sha256").digest())
        folder = self._root / f"{canonicalize_name(build.name)}-{build.version}-{identity.hexdigest()[:8]}"
        self._locks.mkdir(parents=True, exist_ok=True)
        with _locked(self._locks / f"{folder.name}.use", fcntl.LOCK_SH, cancelled) as using:
            if not _is_whole(folder):
                on_progress(f"Installing {' with '.join([str(build), *extras])} (once; about a minute)")
                with _locked(self._locks / f"{folder.name}.install", fcntl.LOCK_EX, cancelled) as installing:
                    if not _is_whole(folder):
                        # uv inherits the locks, so that it still holds them should we be killed.
                        run_uv = partial(self._uv.run, cancelled=cancelled, pass_fds=(using, installing))
                        self._install(folder, build, requirements, profile, run_uv)
            self.evict()
            (folder / _RECORD).touch()
            try:
                interpreter = inspect_python(folder, profile.module)
            except InputError as error:
                raise BuildUnavailable("broken-environment", str(error)) from None
            title = f"{build} (own wheel)" if wheel else str(build)
            yield Installed(
                interpreter, build.version, title, folder / "symbols", build.nightly and not wheel, build.own
            )

    def evict(self) -> None:
        """Removes what an interrupted install left, then the least recently used until the cache fits."""
        for folder in self._root.glob("*"):
            if not (folder / _RECORD).exists():
                self._remove_if_idle(folder, only_unfinished=True)
        records = self._records()
        excess = sum(record["bytes"] for _, record in records) - self._uv.settings.cache_gb * 1e9
        for folder, record in records:
            if excess > 0 and self._remove_if_idle(folder):
                excess -= record["bytes"]

    def _remove_if_idle(self, folder: Path, only_unfinished: bool = False) -> bool:
        with (self._locks / f"{folder.name}.use").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            if only_unfinished and (folder / _RECORD).exists():
                return False
            (folder / _RECORD).unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            return True

    def _records(self) -> list[tuple[Path, dict[str, Any]]]:
        """The least recently used first."""
        found = []
        for path in self._root.glob(f"*/{_RECORD}"):
            with suppress(FileNotFoundError):  # evicted by another process just now
                found.append((path.stat().st_mtime, path.parent, json.loads(path.read_bytes())))
        return [(folder, record) for _, folder, record in sorted(found, key=lambda entry: entry[0])]

    def _install(
        self,
        folder: Path,
        build: Build,
        requirements: list[str],
        profile: Profile,
        run_uv: Callable[..., str],
    ) -> None:
        pythons = installed_pythons(self._uv)
        minor = choose_python(build.pythons, pythons)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            python = pythons.get(minor, f"3.{minor}")
            run_uv("venv", "--no-project", "--python", python, folder)
        except UvFailed as error:
            wanted = " or ".join(f"3.{minor}" for minor in build.pythons)
            raise BuildUnavailable("no-python", f"{build} needs Python {wanted}. {error}") from None
        # An add-on may depend on another distribution of the runtime, which would overwrite this one.
        packages = profile.running.packages
        rivals = {Requirement(name).name for name in (*packages.cpu, *packages.gpu)} - {build.name}
        overrides = [f"{name}; python_version < '0'" for name in rivals]
        (folder / "overrides.txt").write_text("\n".join(overrides + packages.overrides_for(build.version)))
        downloads = folder / "downloads"  # not uv's shared cache, which would hold on to evicted files
        install = partial(
            run_uv,
            *("--directory", folder, "--cache-dir", downloads, "pip", "install", "--python", folder),
            *("--quiet", "--compile-bytecode", "--overrides", "overrides.txt", *self._uv.source_flags),
        )
        try:
            _install_as_of(install, requirements, build.uploaded)
        except UvFailed as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise BuildUnavailable("install-failed", f"{build} could not be installed: {error}") from None
        shutil.rmtree(downloads)
        record = {
            "build": _BUILD.dump_python(build, mode="json"),
            "bytes": sum(path.lstat().st_size for path in folder.rglob("*")),
        }
        unfinished = folder / f"{_RECORD}.new"
        unfinished.write_text(json.dumps(record))
        unfinished.rename(folder / _RECORD)


def _install_as_of(install: Callable[..., str], requirements: list[str], released: datetime | None) -> None:
    """A dependency that had no wheel yet at that time is taken as it is today."""
    flags = ["--exclude-newer", f"{released + _DEPENDENCY_WINDOW:%Y-%m-%d}"] if released else []
    while True:
        try:
            install(*flags, "--", *requirements)
            return
        except UvFailed as error:
            lacking = _NO_WHEELS.search(str(error))
            exemption = lacking and f"--exclude-newer-package={lacking[1]}={datetime.now(UTC):%Y-%m-%d}"
            if not released or not exemption or exemption in flags:
                raise
            flags.append(exemption)


def _is_whole(folder: Path) -> bool:
    """Also false once the Python that it was made from has been removed."""
    return (folder / _RECORD).exists() and (folder / "bin" / "python").exists()
