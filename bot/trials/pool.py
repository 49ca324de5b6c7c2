"""Hands out builds and started sandboxes, and keeps a warm process for each build in use."""

import logging
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.builds.bytecode import compiling
from bot.builds.cache import Environments, Installed, own_build
from bot.builds.index import Build, Index
from bot.builds.pythons import behind_wrapper
from bot.builds.uv import Uv
from bot.callbacks import IsCancelled, Progress, ignore, never
from bot.config.profile import Profile
from bot.errors import Cancelled, Outage, ReprobotError
from bot.findings import Device
from bot.sandbox import machine
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import check_sandbox
from bot.settings import ReproSettings
from bot.trials import gpu
from bot.trials.session import Session, view_of
from bot.trials.stacks import Symboliser
from bot.trials.warm import WarmProcess
from bot.trials.warm_up import MOUNT, WarmUp

log = logging.getLogger(__name__)

_LEAST_WARM_MEMORY = 64 << 20  # counted for each, which also bounds their threads and descriptors


def default_jobs(settings: ReproSettings, per_core: int = 1) -> int:
    """How many reports this machine can run at once, if each has room for a fork and a fresh process."""
    room = machine.memory() // (2 * Caps.from_settings(settings).memory)
    return max(1, min(machine.cores() * per_core, room))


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
    untrusted: bool = False  # `python` may be a stranger's, as a wheel always may
    origin: int = 0  # tells separate imports of one build apart
    minor: int | None = None  # of the Python 3 to install it for, in place of one of its time


@dataclass(eq=False)
class _Warm:
    spec: SessionSpec
    process: WarmProcess
    warm_up: WarmUp | None
    cleanup: ExitStack  # closes the process, and ends the lease of its build
    users: int = 0

    @property
    def can_serve_more(self) -> bool:
        return _may_share(self.spec) and not self.process.is_broken


def _may_share(spec: SessionSpec) -> bool:
    """A wheel may be a stranger's, whose import must not run with the rights to build sandboxes.

    A GPU's driver holds state that no namespace separates.
    """
    return spec.wheel is None and not spec.untrusted and spec.device == "cpu"


class Pool:
    """Safe to share between threads."""

    def __init__(self, cache: Path, settings: ReproSettings, niceness: int = 0) -> None:
        self.settings, self.caps = settings, Caps.from_settings(settings, niceness)
        self.uv = Uv(cache.absolute(), settings)
        self.environments = Environments(self.uv)
        self.closed = threading.Event()
        self._lock = threading.Lock()
        self._warm: list[_Warm] = []  # the least recently used first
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
            raise Outage(message) from None

    def find(self, profile: Profile, device: Device, word: str, *, refresh: bool = False) -> Build:
        """A version number, "latest" or "nightly". An installed version needs no index."""
        return self.index(profile, device, refresh=refresh).find(word, self.environments.installed())

    def index(self, profile: Profile, device: Device, *, refresh: bool = False) -> Index:
        return Index(self.uv, profile.running.packages, device, refresh=refresh)

    @contextmanager
    def install(
        self, spec: SessionSpec, on_progress: Progress = ignore, cancelled: IsCancelled = never
    ) -> Iterator[Installed]:
        """Raises `BuildUnavailable`. The build is not evicted until the block ends."""
        named = gpu.with_cuda_versions if spec.device == "gpu" else lambda installed: installed
        if spec.python:
            python = spec.python if spec.untrusted else behind_wrapper(spec.python)
            yield named(own_build(python, spec.profile, self.uv.cache / "symbols"))
            return
        with self.environments.lease(
            spec.build,
            spec.profile,
            extras=spec.extras,
            wheel=spec.wheel,
            minor=spec.minor,
            on_progress=on_progress,
            cancelled=cancelled,
        ) as installed:
            yield named(installed)

    @contextmanager
    def open(
        self, spec: SessionSpec, on_progress: Progress = ignore, cancelled: IsCancelled = never
    ) -> Iterator[Session]:
        """Sandboxes that no report has used, and that none will use after. It does not wait for the import."""

        def stopped() -> bool:
            return self.closed.is_set() or cancelled()

        warm = self._acquire(spec, on_progress, cancelled)
        try:
            if not warm.process.is_ready:
                on_progress(f"Starting a sandbox with {warm.process.installed.build}")
            with Session(warm.process, warm.warm_up, stopped) as session:
                yield session
        finally:
            with self._lock:
                warm.users -= 1
            self._trim()

    def is_warm(self, spec: SessionSpec) -> bool:
        """Whether a fork is at hand."""
        with self._lock:
            return any(warm.spec == spec and warm.process.is_ready for warm in self._warm)

    def is_idle(self) -> bool:
        with self._lock:
            return not any(warm.users for warm in self._warm)

    def keep_spare(self, profile: Profile) -> threading.Thread:
        """Warms the latest release, in the thread returned."""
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
        self._trim()

    def _acquire(self, spec: SessionSpec, on_progress: Progress, cancelled: IsCancelled) -> _Warm:
        self.require_sandbox()
        with ExitStack() as cleanup:
            installed = cleanup.enter_context(self.install(spec, on_progress, cancelled))
            with self._lock:
                # Extras that the build has already, or that cannot be had, make no other process.
                alike = (warm for warm in self._warm if replace(warm.spec, extras=spec.extras) == spec)
                same = (warm for warm in alike if warm.process.installed == installed)
                found = next((warm for warm in same if warm.can_serve_more), None)
                warm = found or self._start_warm(spec, installed, cleanup)
                warm.users += 1
                self._warm = [*(other for other in self._warm if other is not warm), warm]
        return warm

    def _start_warm(self, spec: SessionSpec, installed: Installed, lease: ExitStack) -> _Warm:
        view, caps, warm_up = (
            view_of(installed, spec.profile, View(variables=spec.variables)),
            self.caps,
            None,
        )
        if spec.device == "gpu":
            view, caps = gpu.with_gpu(view, caps, spec.profile)
        if spec.profile.running.warm_up.source:
            scratch = (
                None if _may_share(spec) else Path(lease.enter_context(TemporaryDirectory(dir=self.uv.cache)))
            )
            if scratch:
                scratch.chmod(0o755)  # root's sandboxes are another user's
            warm_up = WarmUp(installed, spec.profile, scratch)
            view = replace(view, mounts={**view.mounts, MOUNT: warm_up.folder})
        for folder in installed.folders:
            lease.enter_context(compiling(folder, installed.interpreter.executable))
        process = WarmProcess(installed, spec.profile, view, caps, spec.device, shared=_may_share(spec))
        lease.callback(process.close)
        return _Warm(spec, process, warm_up, lease.pop_all())

    def _trim(self) -> None:
        """Closes the idle warm processes that cannot serve again, then the oldest until the rest fit."""
        megabytes = self.settings.warm_memory_mb or machine.memory() // 4 >> 20
        room = 0 if self.closed.is_set() else megabytes << 20
        with ExitStack() as closing, self._lock:
            first_to_go = sorted(self._warm, key=lambda warm: warm.users > 0)
            for warm in reversed(first_to_go):
                if warm.users or warm.can_serve_more:
                    room -= max(warm.process.memory, _LEAST_WARM_MEMORY)
                if not warm.users and (room < 0 or not warm.can_serve_more):
                    self._warm.remove(warm)
                    closing.enter_context(warm.cleanup)

    def _prepare_spare(self, profile: Profile) -> None:
        try:
            if self.closed.is_set():
                return
            spec = SessionSpec(profile, self.find(profile, "cpu", "latest"))
            with self.open(spec, cancelled=self.closed.is_set) as session:
                session.start()
                Symboliser(session.installed, profile.running.stacks).prepare(
                    session.installed.interpreter.module_folder
                )
        except Cancelled:
            pass
        except ReprobotError as error:
            log.warning("No warm process for %s: %s", profile.title, error)
