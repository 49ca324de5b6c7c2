"""A sandbox that has imported the runtime once, and runs trials for one report."""

import json
import re
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from bot import resources
from bot.builds.cache import Installed
from bot.callbacks import IsCancelled, never
from bot.config.profile import Profile
from bot.errors import BuildUnavailable, Cancelled
from bot.sandbox.bubblewrap import WORK_FOLDER, View
from bot.sandbox.caps import Caps
from bot.sandbox.process import POLL_SECONDS, Sandbox, select_readable
from bot.trials.trial import Trial

_CODE = "/reprobot"
_SETUP_SECONDS = 300  # for the import and the control, on a loaded machine with a cold disk
_ANSWER_SECONDS = 10  # past a trial's own timeout, which the supervisor inside holds
_LONGEST_ANSWER = 4 << 20
_OUT_OF_THREADS = re.compile(
    r"(?i)(thread|fork|system_error)[^\n]{0,200}\n?[^\n]{0,40}temporarily unavailable"
)


@dataclass(frozen=True)
class HeapWatch:
    seconds: float  # the trial is stopped once a loop has run this long
    stop_at: tuple[int, int, int] | None = None  # or at a loop's place and iteration


def view_of(installed: Installed, profile: Profile, extra: View | None = None) -> View:
    """What a sandbox needs to run an installed runtime, with its interpreter first on the path."""
    extra = extra or View()
    interpreter = installed.interpreter
    mounts = {str(path): path for path in interpreter.mounts} | {
        f"{_CODE}/reprobot_guest": Path(__file__).parent / "guest",
        f"{_CODE}/runtime_tests": resources.RUNTIME_TESTS,
    }
    variables = {
        "PATH": f"{interpreter.executable.parent}:/usr/bin:/bin",
        "PYTHONPATH": _CODE,
        "PYTHONUNBUFFERED": "1",  # a crash must not lose what was printed before it
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # its threads start at import, and would not survive a fork
        **profile.running.variables,
        **profile.running.pinned,
    }
    return View({**mounts, **extra.mounts}, extra.devices, {**variables, **extra.variables})


def _last_error(output: str) -> str:
    """An exception's message may run over many lines, of which the first says most."""
    lines = re.findall(r"(?m)^[\w.]+(?:Error|Exception): .*", output) or output.strip().splitlines()
    return "".join(lines[-1:])[:300]


class Session:
    """Not for several threads at once. A sandbox that is killed for a cap is replaced at the next trial."""

    def __init__(
        self,
        installed: Installed,
        profile: Profile,
        caps: Caps,
        extra: View | None = None,
        cancelled: IsCancelled = never,
    ) -> None:
        self.installed, self.profile, self.cancelled = installed, profile, cancelled
        self._view, self._caps = view_of(installed, profile, extra), caps
        self._sandbox: Sandbox | None = None
        self._import_seconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def variables(self) -> Mapping[str, str]:
        return self._view.variables

    def start(self) -> None:
        """Imports the runtime and runs the control. Raises `BuildUnavailable` if either fails."""
        if self._sandbox and not self._sandbox.wait(0):
            return
        self.close()
        running = self.profile.running
        preload = f"import {self.profile.module}\n{running.after_import}"
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(_ANSWER_SECONDS)
        with theirs:
            command = [str(self.installed.interpreter.executable), "-m", "reprobot_guest.supervisor"]
            command += [str(theirs.fileno()), preload if running.fork else "", running.after_fork]
            try:
                self._sandbox = Sandbox(command, self._view, self._caps, [theirs.fileno()])
            except BaseException:
                self._channel.close()
                raise
        started = time.monotonic()
        control = self._receive(_SETUP_SECONDS)
        if control.outcome == "ok":
            control = self._ask(f"import {self.profile.module}\n{running.control}", _SETUP_SECONDS)
        if control.outcome != "ok":
            self.close()
            last_words = control.exception or _last_error(control.output)
            cause = f"it met the sandbox's {control.limit} limit" if control.limit else last_words
            raise BuildUnavailable("broken-environment", f"The control failed: {cause or control.outcome}")
        self._import_seconds = time.monotonic() - started

    def trial(
        self,
        source: str,
        timeout: float,
        *,
        fresh: bool = False,
        trace: bool = False,
        heap: HeapWatch | None = None,
        before: str = "",
        files: Mapping[str, str] = {},
        variables: Mapping[str, str] = {},
        cancelled: IsCancelled = never,
    ) -> Trial:
        """Runs Python in a fork, or else in a fresh interpreter. No process or file of it remains.

        `before` runs ahead of the script, and `files` lie beside it. `variables` are added to the environment,
        which takes a fresh interpreter. `cancelled` stops this trial alone.
        """
        self.start()
        fresh = fresh or bool(variables)
        if fresh or not self.profile.running.fork:
            timeout += 2 * self._import_seconds  # the time is the script's own, as it is in a fork
        more = {"before": before, "files": dict(files), "variables": dict(variables)}
        return self._ask(source, timeout, fresh, trace or heap is not None, heap, more, cancelled)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.kill()
            self._channel.close()
            self._sandbox = None

    def _ask(
        self,
        source: str,
        timeout: float,
        fresh: bool = False,
        trace: bool = False,
        heap: HeapWatch | None = None,
        more: Mapping[str, object] = {},
        cancelled: IsCancelled = never,
    ) -> Trial:
        fresh = fresh or not self.profile.running.fork
        request = {"source": source, "timeout": timeout, "fresh": fresh, "trace": trace, **more}
        with suppress(OSError):  # a sandbox that has gone shows as a missing answer
            self._channel.sendall(json.dumps(request | {"heap": heap and asdict(heap)}).encode() + b"\n")
        trial = self._receive(timeout + _ANSWER_SECONDS, cancelled)
        trial.fresh = fresh
        limit_errors = (_OUT_OF_THREADS, *self.profile.running.limit_errors)
        if trial.crashed and any(pattern.search(trial.output) for pattern in limit_errors):
            trial.limit = "process"
        if trial.disk_full:  # between two looks of the watchdog
            trial.limit = "disk"
        return trial

    def _receive(self, seconds: float, cancelled: IsCancelled = never) -> Trial:
        assert self._sandbox
        sandbox, started, answer = self._sandbox, time.monotonic(), bytearray()
        while not answer.endswith(b"\n") and len(answer) < _LONGEST_ANSWER:
            if self.cancelled() or cancelled():
                self.close()
                raise Cancelled("The run was cancelled.")
            if time.monotonic() > started + seconds:
                sandbox.kill("time")
                break
            if select_readable([self._channel.fileno()], POLL_SECONDS):
                try:
                    chunk = self._channel.recv(1 << 16)
                except OSError:
                    chunk = b""
                if not chunk:
                    sandbox.wait(1)  # for its last words
                    break
                answer += chunk
        try:
            trial = Trial.model_validate_json(answer)
        except ValidationError:
            self.close()
            trial = Trial(lost=True)
        trial.output, trial.limit = self._tidy(sandbox.take_output()), sandbox.limit
        trial.seconds = time.monotonic() - started
        for raised in filter(None, [trial.exception, *trial.caught]):
            raised.message = self._tidy(raised.message)
            for pattern in self.profile.running.message_noise:
                raised.message = pattern.sub("", raised.message)
        return trial

    def _tidy(self, text: str) -> str:
        """Drops the runtime's greeting, and this machine's folders from paths."""
        noise = self.profile.running.noise
        lines = text.splitlines(keepends=True)
        text = "".join(line for line in lines if not any(pattern.search(line[:300]) for pattern in noise))
        for folder in self.installed.interpreter.mounts:
            if folder.name == "lib" and folder.parent.name != "usr":
                text = text.replace(f"{folder}/", ".../")
        return text.replace(f"{WORK_FOLDER}/", "")
