"""Hands out builds and started sandboxes, and keeps a spare one ready."""

import logging
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from bot.builds.cache import Environments, Installed, own_build
from bot.builds.index import Build, Index, candidates, parse_version
from bot.builds.uv import Uv
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, ReprobotError
from bot.findings import Device
from bot.sandbox import machine
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import check_sandbox
from bot.settings import ReproSettings
from bot.trials import gpu
from bot.trials.session import Session
from bot.trials.stacks import Symboliser

log = logging.getLogger(__name__)

_INDEX_MEMORY_SECONDS = 3600
_GPU_CONTROL_SECONDS = 600  # a GPU that is newer than the build first compiles its kernels


def default_jobs(settings: ReproSettings) -> int:
    """How many reports this machine can run at once: one a core, if each has room for a fork and a fresh process."""
    room = machine.memory() // (2 * Caps.from_settings(settings).memory)
    return max(1, min(machine.cores(), room))


@dataclass(frozen=True)
class SessionSpec:
    """All that tells one sandbox from another."""

    profile: Profile
    build: Build
    extras: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    python: Path | None = None
    wheel: Path | None = None
    device: Device = "cpu"


@dataclass(frozen=True)
class _Spare:
    spec: SessionSpec
    session: Session
    cleanup: ExitStack


class Pool:
    """Safe to share between threads."""

    def __init__(self, cache: Path, settings: ReproSettings) -> None:
        self.settings, self.caps = settings, Caps.from_settings(settings)
        self.uv = Uv(cache.absolute(), settings)
        self.environments = Environments(self.uv)
        self.closed = threading.Event()
        self._lock = threading.Lock()
        self._found: dict[tuple[str, Device, str], tuple[float, Build]] = {}
        self._spares: dict[str, _Spare] = {}
        self._preparing: dict[str, threading.Thread] = {}
        self._sandbox_works = False

    def require_sandbox(self) -> None:
        if not self._sandbox_works:
            check_sandbox()
            self._sandbox_works = True

    def require_cache(self) -> None:
        try:
            self.uv.cache.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.uv.cache).close()
        except OSError as error:
            message = f"Cannot write to the cache, {self.uv.cache}: {error.strerror}. Set REPROBOT_CACHE."
            raise ReprobotError(message) from None

    def find(self, profile: Profile, device: Device, word: str, *, refresh: bool = False) -> Build:
        """A version number, "latest" or "nightly". An installed version needs no index."""
        word, packages = word.strip().lower(), profile.running.packages
        if word not in {"latest", "nightly"}:
            version = parse_version(word)
            usable = candidates(packages, device, version.is_devrelease)
            for build in self.environments.installed():
                if build.package in usable and Version(build.version) == version:
                    return build
        key = (profile.name, device, word)
        if refresh or key not in self._found or time.monotonic() > self._found[key][0]:
            build = Index(self.uv, packages, device).find(word)
            self._found[key] = (time.monotonic() + _INDEX_MEMORY_SECONDS, build)
        return self._found[key][1]

    def series(self, profile: Profile, device: Device) -> list[Build]:
        return Index(self.uv, profile.running.packages, device).series()

    @contextmanager
    def install(
        self, spec: SessionSpec, on_progress: Progress = ignore, cancelled: IsCancelled = never
    ) -> Iterator[Installed]:
        """Raises `BuildUnavailable`. The build is not evicted until the block ends."""
        named = gpu.with_cuda_versions if spec.device == "gpu" else lambda installed: installed
        if spec.python:
            yield named(own_build(spec.python, spec.profile, self.uv.cache / "symbols"))
            return
        with ExitStack() as cleanup:

            def lease(extras: tuple[str, ...]) -> Installed:
                return cleanup.enter_context(
                    self.environments.lease(
                        spec.build,
                        spec.profile,
                        extras=extras,
                        wheel=spec.wheel,
                        on_progress=on_progress,
                        cancelled=cancelled,
                    )
                )

            try:
                installed = lease(spec.extras)
            except BuildUnavailable:
                if not spec.extras:
                    raise
                installed = lease(())  # the run will show whether the script can do without
            yield named(installed)

    @contextmanager
    def open(
        self, spec: SessionSpec, on_progress: Progress = ignore, cancelled: IsCancelled = never
    ) -> Iterator[Session]:
        """A sandbox that no report has used, and that none will use after."""
        with self._lock:
            spare = self._spares.pop(spec.profile.name) if self.has_spare(spec) else None
        if spare is None:
            with self._started(spec, on_progress, cancelled) as session:
                yield session
            return
        try:
            with spare.cleanup:
                spare.session.cancelled = cancelled
                yield spare.session
        finally:
            self.keep_spare(spec.profile)

    def has_spare(self, spec: SessionSpec) -> bool:
        spare = self._spares.get(spec.profile.name)
        return spare is not None and spare.spec == spec

    is_warm = has_spare

    def keep_spare(self, profile: Profile) -> threading.Thread:
        with self._lock:
            thread = self._preparing.get(profile.name)
            if thread is None or not thread.is_alive():
                thread = threading.Thread(
                    target=self._prepare_spare, args=(profile,), name="spare", daemon=True
                )
                self._preparing[profile.name] = thread
                thread.start()
            return thread

    def close(self) -> None:
        self.closed.set()
        for thread in list(self._preparing.values()):
            thread.join()
        with self._lock:
            while self._spares:
                self._spares.popitem()[1].cleanup.close()

    @contextmanager
    def _started(self, spec: SessionSpec, on_progress: Progress, cancelled: IsCancelled) -> Iterator[Session]:
        self.require_sandbox()
        view, caps = View(variables=spec.variables), self.caps
        if spec.device == "gpu":
            view, caps = gpu.with_gpu(view, caps)
        with (
            self.install(spec, on_progress, cancelled) as installed,
            Session(installed, spec.profile, caps, view, cancelled) as session,
        ):
            on_progress(f"Starting a sandbox with {installed.build}")
            session.start()
            if spec.device == "gpu":
                control = session.trial(gpu.gpu_control(spec.profile), _GPU_CONTROL_SECONDS)
                if control.outcome != "ok":
                    cause = control.exception or control.outcome
                    raise BuildUnavailable("broken-environment", f"The control failed on the GPU: {cause}")
            yield session

    def _prepare_spare(self, profile: Profile) -> None:
        try:
            if self.closed.is_set() or self.has_spare(
                spec := SessionSpec(profile, self.find(profile, "cpu", "latest"))
            ):
                return
            with ExitStack() as cleanup:
                session = cleanup.enter_context(self._started(spec, ignore, self.closed.is_set))
                Symboliser(session.installed, profile.running.stacks).prepare(
                    session.installed.interpreter.module_folder
                )
                with self._lock:
                    outdated = self._spares.get(profile.name)
                    self._spares[profile.name] = _Spare(spec, session, cleanup.pop_all())
            if outdated:
                outdated.cleanup.close()
        except Cancelled:
            pass
        except ReprobotError as error:
            log.warning("No spare sandbox for %s: %s", profile.title, error)
