"""Installed builds, in a cache that processes share.

Whoever uses an environment holds a shared lock on it, and eviction needs that lock exclusively. A folder
counts as installed once its record is written, which is last. Each extra package has a folder inside its
build's, and is evicted with it.
"""

import errno
import fcntl
import hashlib
import logging
import re
import shutil
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from pydantic import BaseModel, ValidationError

from bot.builds.bytecode import bytecode_size
from bot.builds.contents import bytes_in, distributions_in, is_unchanged, note_contents
from bot.builds.index import Build
from bot.builds.installer import Installer, is_pin
from bot.builds.pythons import MINORS, Interpreter, inspect_python, site_packages
from bot.builds.shared_files import locked, write_whole
from bot.builds.uv import Uv, UvFailed
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, InputError, Outage

log = logging.getLogger(__name__)

_RECORD = "reprobot.json"
_CONTENTS = "contents.json"
_SET_ASIDE = "~"  # in the name of a damaged folder, after the name that it had
_RETRY_EXTRA_SECONDS = 3600


class _Record(BaseModel):
    build: Build
    bytes: int


@dataclass(frozen=True)
class Installed:
    """A runtime that a sandbox can run."""

    interpreter: Interpreter
    version: str
    build: str  # the package and its exact version
    symbols: Path  # where indexes of its libraries are kept
    nightly: bool = False
    own: bool = False
    folders: tuple[Path, ...] = ()  # in the cache: its own, and those of its extra packages
    inodes: tuple[int, ...] = ()  # of these, which tell it from the damaged install that it replaced


def own_build(python: Path, profile: Profile, symbols: Path) -> Installed:
    interpreter = inspect_python(python, profile.module)
    folders = [str(folder) for folder in interpreter.mounts if folder.is_dir()]
    for name in profile.running.packages.distributions:
        for found in metadata.distributions(name=name, path=folders):
            version = re.sub(r"[^\w.+!-]", "", found.version or "local")[:64]  # it may be a stranger's text
            return Installed(interpreter, version, f"{name} {version} (own build)", symbols, own=True)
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


class Environments:
    """Safe to share between threads, since every lock is a file's."""

    def __init__(self, uv: Uv) -> None:
        self._uv = uv
        self._root = uv.cache / "environments"
        self._locks = uv.cache / "locks"

    def installed(self) -> list[Build]:
        """Lists the builds that came from an index."""
        records = filter(None, map(_read_record, self._root.glob("*")))
        return [record.build for record in records if not record.build.own]

    def size(self) -> int:
        return sum(map(_size, self._root.glob("*")))

    def damaged(self) -> list[Path]:
        """Lists the folders that were installed whole, and no longer are."""
        records = (*self._root.glob(f"*/{_RECORD}"), *self._root.glob(f"*/extras/*/{_RECORD}"))
        folders = (path.parent for path in records)
        return sorted(folder for folder in folders if not _is_whole(folder) and (folder / _RECORD).exists())

    @contextmanager
    def lease(
        self,
        build: Build,
        profile: Profile,
        *,
        extras: tuple[str, ...] = (),
        wheel: Path | None = None,
        minor: int | None = None,
        on_progress: Progress = ignore,
        cancelled: IsCancelled = never,
    ) -> Iterator[Installed]:
        """Installs the build if need be, and keeps it from eviction meanwhile. Raises `BuildUnavailable`.

        An extra package that does not fit the build is left out: the run will show whether the script needs it.
        One that is pinned to a version takes the place of the build's own.
        """
        packages = profile.running.packages
        requirements = [str(wheel.resolve()) if wheel else build.requirement, *sorted({*packages.companions})]
        requirements += packages.gpu_requirements_for(build.package, build.version)
        identity = hashlib.sha256(" ".join([*requirements, *packages.overrides_for(build.version)]).encode())
        if minor:
            identity.update(f" for Python 3.{minor}".encode())
        if wheel:
            with wheel.open("rb") as file:
                identity.update(hashlib.file_digest(file, "sha256").digest())
        folder = self._root / f"{canonicalize_name(build.name)}-{build.version}-{identity.hexdigest()[:8]}"
        with ExitStack() as held:
            with self._explaining_failure(build):
                self._locks.mkdir(parents=True, exist_ok=True)
                held.callback(self._remove_leftovers)
                using = held.enter_context(locked(self._locks / f"{folder.name}.use", cancelled, shared=True))
                lease = _Lease(self._uv, build, profile, folder, using, on_progress, cancelled)
                lease.install_build(requirements, (minor,) if minor else build.pythons)
                # Every environment had it then, so releases use its `pkg_resources` without saying so.
                usual = ["setuptools"] if build.uploaded and build.uploaded.year < 2023 else []
                pins_first = sorted([*extras, *usual], key=lambda extra: not is_pin(extra))
                beside = tuple(filter(None, map(lease.install_extra, pins_first)))
                (folder / _RECORD).touch()
                self.evict()
            try:
                interpreter = inspect_python(folder, profile.module, editable=False)
            except InputError as error:
                raise BuildUnavailable("broken-environment", str(error)) from None
            paths = tuple(map(site_packages, beside))
            mounts = (*interpreter.mounts, *(path.parent for path in paths))
            yield Installed(
                replace(interpreter, mounts=mounts, extra_paths=paths),
                build.version,
                f"{build} (own wheel)" if wheel else str(build),
                folder / "symbols",
                build.nightly and not wheel,
                build.own,
                (folder, *beside),
                tuple(path.stat().st_ino for path in (folder, *beside)),
            )

    def evict(self) -> None:
        """Removes what is unfinished or damaged, then the least recently used until the cache fits."""
        self._remove_leftovers()
        entries = []
        for record in self._root.glob(f"*/{_RECORD}"):
            with suppress(FileNotFoundError):  # evicted by another process just now
                entries.append((record.stat().st_mtime, _size(record.parent), record.parent))
        excess = sum(size for _, size, _ in entries) - self._uv.settings.cache_gb * 1e9
        for _, size, folder in sorted(entries):
            if excess > 0 and self._remove_if_idle(folder):
                excess -= size

    def _remove_leftovers(self) -> None:
        for folder in self._root.glob("*"):
            if _read_record(folder) is None:
                self._remove_if_idle(folder, only_unfinished=True)

    def _remove_if_idle(self, folder: Path, only_unfinished: bool = False) -> bool:
        lock_file = self._locks / f"{folder.name.partition(_SET_ASIDE)[0]}.use"
        with suppress(OSError), lock_file.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not (only_unfinished and _read_record(folder)):
                (folder / _RECORD).unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
                return True
        return False

    @contextmanager
    def _explaining_failure(self, build: Build) -> Iterator[None]:
        try:
            yield
        except (UvFailed, OSError) as error:
            cause = str(error)
            if (
                error.disk_full
                if isinstance(error, UvFailed)
                else error.errno in {errno.ENOSPC, errno.EDQUOT}
            ):
                cause = (
                    f"the disk of the cache, {self._uv.cache}, is full. "
                    "Make room, lower REPROBOT_CACHE_GB, or set REPROBOT_CACHE to a larger disk."
                )
            elif isinstance(error, UvFailed) and error.refused:
                cause = f"the package index refused the credentials. {error}"
            message = f"{build} could not be installed: {cause}"
            if isinstance(error, UvFailed) and not error.is_our_fault:
                raise BuildUnavailable("install-failed", message) from None
            raise Outage(message) from None


@dataclass(frozen=True)
class _Lease:
    """Installs into one environment, whose lock for use is held."""

    uv: Uv
    build: Build
    profile: Profile
    folder: Path
    using: int
    on_progress: Progress
    cancelled: IsCancelled

    def install_build(self, requirements: list[str], minors: tuple[int, ...]) -> None:
        if not _is_whole(self.folder):
            self.on_progress(f"Installing {self.build} (once)")
            self._fill(
                self.folder, lambda installer: installer.install_build(self.folder, requirements, minors)
            )

    def install_extra(self, extra: str) -> Path | None:
        """Returns its folder, unless the build has it already or it cannot be had."""
        name = canonicalize_name(Requirement(extra).name)
        if name in distributions_in(site_packages(self.folder)) and not is_pin(extra):
            return None
        folder = self.folder / "extras" / f"{name}-{hashlib.sha256(extra.encode()).hexdigest()[:8]}"
        if _is_whole(folder):
            return folder
        # Other settings may well find it.
        sources = self.uv.settings.model_dump_json(include={"index_url", "indexes", "wheel_folder"})
        failure = folder.with_name(f"{folder.name}-{hashlib.sha256(sources.encode()).hexdigest()[:8]}.failed")
        if failure.exists() and 0 <= time.time() - failure.stat().st_mtime < _RETRY_EXTRA_SECONDS:
            return None
        self.on_progress(f"Installing {extra} beside {self.build} (once)")
        try:
            self._fill(folder, lambda installer: installer.install_extra(folder, extra, self.folder))
        except (UvFailed, BuildUnavailable) as error:
            if error.is_our_fault if isinstance(error, UvFailed) else isinstance(error, Outage):
                raise
            log.info("%s runs without %s: %s", self.build, extra, error)
            self.on_progress(f"Going on without {extra}, which cannot be installed beside {self.build}")
            failure.parent.mkdir(exist_ok=True)
            failure.write_text(f"{error}\n")
            return None
        return folder

    def _fill(self, folder: Path, install: Callable[[Installer], None]) -> None:
        locks = self.uv.cache / "locks"
        with locked(locks / f"{self.folder.name}.install", self.cancelled) as installing:
            if _is_whole(folder):
                return
            if (folder / _RECORD).exists():
                log.warning("%s is damaged, and is installed again.", folder)
                # Sandboxes may be using it, and their mounts follow it to a new name.
                (folder / _RECORD).unlink()
                folder.rename(self.folder.with_name(f"{self.folder.name}{_SET_ASIDE}{uuid.uuid4().hex[:8]}"))
            shutil.rmtree(folder, ignore_errors=True)
            # uv inherits the locks, so that it still holds them should we be killed.
            locks_held, packages = (self.using, installing), self.profile.running.packages
            try:
                install(Installer(self.uv, self.build, packages, self.cancelled, locks_held))
                _write_record(folder, self.build)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise


def _write_record(folder: Path, build: Build) -> None:
    note_contents(site_packages(folder), folder / _CONTENTS)
    write_whole(folder / _RECORD, _Record(build=build, bytes=bytes_in(folder)).model_dump_json().encode())


def _read_record(folder: Path) -> _Record | None:
    with suppress(OSError, ValidationError):
        return _Record.model_validate_json((folder / _RECORD).read_bytes())
    return None


def _size(environment: Path) -> int:
    folders = [environment, *environment.glob("extras/*")]
    return sum(record.bytes + bytecode_size(one) for one in folders if (record := _read_record(one)))


def _is_whole(folder: Path) -> bool:
    """Says whether a folder has its record and its files, and an environment the Python that it was made from."""
    record = _read_record(folder)
    if record is None or not (folder.parent.name == "extras" or (folder / "bin" / "python").exists()):
        return False
    with suppress(OSError):
        return is_unchanged(site_packages(folder), folder / _CONTENTS)
    return False
