"""A process that has imported one build, and from which each report gets a sandbox of its own."""

import json
import logging
import math
import re
import stat
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace

from bot.builds.cache import Installed
from bot.callbacks import IsCancelled
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled, SandboxUnavailable
from bot.findings import Device
from bot.sandbox.bubblewrap import WORK_FOLDER, View, becomes_nobody
from bot.sandbox.caps import SCRATCH_FOLDERS, Caps
from bot.sandbox.process import POLL_SECONDS
from bot.sandbox.seccomp import compiled_filter
from bot.trials import gpu
from bot.trials.supervisor import SETUP_SECONDS, Supervisor
from bot.trials.trial import Trial

log = logging.getLogger(__name__)

_GPU_CONTROL_SECONDS = 600  # a GPU that is newer than the build first compiles its kernels
_PLAIN_REQUEST: dict[str, object] = {
    "fresh": False,
    "trace": False,
    "heap": None,
    "variables": {},
    "warm_files": None,
}


class WarmProcess:
    """Imports the runtime and runs the control, in the background. Safe to share between threads.

    Where one import cannot serve several reports, or `shared` forbids it, each supervisor imports for itself.
    """

    def __init__(
        self, installed: Installed, profile: Profile, view: View, caps: Caps, device: Device, *, shared: bool
    ) -> None:
        self.installed, self.profile, self.view, self.caps = installed, profile, view, caps
        self.import_seconds = math.inf  # with the control; known once that has ended
        self.memory, self._seconds_spent = 0, 0.0
        self._device = device
        self._shared = shared and profile.running.fork and _is_readable_when_nested(view)
        self._preload = f"import {profile.module}\n{profile.running.after_import}"
        self._process: Supervisor | None = None  # the warm process speaks a supervisor's first line
        self._unused: list[Supervisor] = []  # with no warm process, the one that ran the control
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._ready: Future[None] = Future()
        threading.Thread(target=self._prepare, name="warm", daemon=True).start()

    @property
    def is_ready(self) -> bool:
        """Whether a fork is at hand."""
        return self._ready.done() and not self.is_broken and bool(self._process or self._unused)

    @property
    def is_broken(self) -> bool:
        failed = self._ready.done() and self._ready.exception() is not None
        return failed or (self._ready.done() and self._process is not None and not self._process.alive)

    def raise_if_failed(self) -> None:
        if self._ready.done():
            self._ready.result()

    def await_control(self, cancelled: IsCancelled) -> None:
        """Raises `BuildUnavailable` if the import or the control failed."""
        while not wait([self._ready], POLL_SECONDS).done:
            if cancelled():
                raise Cancelled
        self._ready.result()

    def supervisor(self, cancelled: IsCancelled, *, fresh: bool) -> Supervisor:
        """One that no report has used. For `fresh` trials it imports nothing, and needs no waiting."""
        if not fresh:
            self.await_control(cancelled)
            with self._lock:
                while self._unused:
                    if (unused := self._unused.pop()).alive:
                        return unused
                    unused.close()
            if process := self._process:
                with suppress(SandboxUnavailable):  # the warm process has been killed
                    return self._fork(process, cancelled)
        return self._start_supervisor(cancelled, fresh=fresh)

    def close(self) -> None:
        self._closed.set()
        wait([self._ready])
        self._close_sandboxes()

    def tidy(self, text: str) -> str:
        """Drops the runtime's greeting, and this machine's folders from paths."""
        noise = self.profile.running.noise
        lines = text.splitlines(keepends=True)
        text = "".join(line for line in lines if not any(pattern.search(line[:300]) for pattern in noise))
        for folder in self.installed.interpreter.mounts:
            if folder.name == "lib" and folder.parent.name != "usr":
                text = text.replace(f"{folder}/", ".../")
        return text.replace(f"{WORK_FOLDER}/", "")

    def _close_sandboxes(self) -> None:
        with self._lock:
            for supervisor in filter(None, [*self._unused, self._process]):
                supervisor.close()
            self._process, self._unused = None, []

    def _fork(self, process: Supervisor, cancelled: IsCancelled) -> Supervisor:
        return self._once_ready(Supervisor.fork(process.channel, self.caps), cancelled)

    def _start_supervisor(self, cancelled: IsCancelled, *, fresh: bool) -> Supervisor:
        arguments = ["" if fresh else self._preload, self.profile.running.after_fork]
        return self._once_ready(
            Supervisor.start(self._program("supervisor"), arguments, self.view, self.caps), cancelled
        )

    def _program(self, name: str) -> list[str]:
        return [str(self.installed.interpreter.executable), "-m", f"reprobot_guest.{name}"]

    def _prepare(self) -> None:
        try:
            first = self._first_supervisor()
            self._unused.append(first)
            self._run_controls(first)
            self.import_seconds = self._seconds_spent
            if self._process:  # a fork is cheap, and one that waits would have to be watched
                self._unused.pop().close()
            self.memory = (self._process or first).sandbox.memory()
            self._ready.set_result(None)
        except BaseException as error:
            self._close_sandboxes()
            self._ready.set_exception(error)

    def _first_supervisor(self) -> Supervisor:
        cancelled = self._closed.is_set
        if self._shared:
            try:
                self._process = self._start_process()
                return self._fork(self._process, cancelled)
            except (BuildUnavailable, SandboxUnavailable) as error:
                log.info("One import of %s cannot serve several reports: %s", self.installed.build, error)
                self._close_sandboxes()
        first = self._start_supervisor(cancelled, fresh=not self.profile.running.fork)
        self._seconds_spent = first.sandbox.cpu.clock()
        return first

    def _start_process(self) -> Supervisor:
        limits = {"scratch": SCRATCH_FOLDERS, "disk": self.caps.disk, "processes": self.caps.processes}
        limits["filter"] = compiled_filter().hex()
        arguments = [self._preload, self.profile.running.after_fork, json.dumps(limits)]
        process = Supervisor.start(
            self._program("warm"), arguments, replace(self.view, nesting=True), self.caps
        )
        self._once_ready(process, self._closed.is_set).sandbox.stop_measuring()
        self._seconds_spent = process.sandbox.cpu.clock()
        return process

    def _run_controls(self, supervisor: Supervisor) -> None:
        def run(source: str, seconds: float, name: str) -> None:
            request = _PLAIN_REQUEST | {"source": source, "fresh": not self.profile.running.fork}
            control = supervisor.ask(request, lambda: seconds, self._closed.is_set)
            if control.outcome != "ok":
                raise self._failure(name, control)
            self._seconds_spent += supervisor.sandbox.cpu.clock()

        run(
            f"import {self.profile.module}\n{self.profile.running.control}",
            SETUP_SECONDS,
            "The control failed",
        )
        if self._device == "gpu":
            run(gpu.gpu_control(self.profile), _GPU_CONTROL_SECONDS, "The control failed on the GPU")

    def _once_ready(self, supervisor: Supervisor, cancelled: IsCancelled) -> Supervisor:
        greeting = supervisor.await_ready(cancelled)
        if greeting.outcome != "ok":
            supervisor.close()
            raise self._failure("The control failed", greeting)
        return supervisor

    def _failure(self, what: str, trial: Trial) -> BuildUnavailable:
        output = self.tidy(trial.output)
        # An exception's message may run over many lines, of which the first says most.
        lines = re.findall(r"(?m)^[\w.]+(?:Error|Exception): .*", output) or output.strip().splitlines()
        last_words = self.tidy(str(trial.exception or "")) or "".join(lines[-1:])[:300]
        cause = f"it met the sandbox's {trial.limit} limit" if trial.limit else last_words
        return BuildUnavailable("broken-environment", f"{what}: {cause or trial.outcome}")


def _is_readable_when_nested(view: View) -> bool:
    """Root's sandboxes run as the user nobody, who in a nested one has no more rights than any user."""
    return not becomes_nobody() or all(path.stat().st_mode & stat.S_IROTH for path in view.mounts.values())
