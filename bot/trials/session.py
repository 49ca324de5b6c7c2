"""One report's trials on one build."""

import re
import threading
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from bot import resources
from bot.builds.cache import Installed
from bot.callbacks import IsCancelled, never
from bot.config.profile import Profile
from bot.sandbox.bubblewrap import View
from bot.trials.supervisor import Supervisor
from bot.trials.trial import Trial
from bot.trials.warm import WarmProcess
from bot.trials.warm_up import WarmUp

_CODE = "/reprobot"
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
        "PYTHONPATH": ":".join(
            [_CODE, f"{_CODE}/reprobot_guest/startup", *map(str, interpreter.extra_paths)]
        ),
        "PYTHONUNBUFFERED": "1",  # a crash must not lose what was printed before it
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # its threads start at import, and would not survive a fork
        **profile.running.variables,
        **profile.running.pinned,
    }
    return View({**mounts, **extra.mounts}, extra.devices, {**variables, **extra.variables})


class Session:
    """Safe to share between threads: trials that run at the same time get a sandbox each.

    A sandbox serves this session alone. One that is killed for a cap is replaced at the next trial.
    """

    def __init__(
        self, warm: WarmProcess, warm_up: WarmUp | None = None, cancelled: IsCancelled = never
    ) -> None:
        self.installed, self.profile, self.cancelled = warm.installed, warm.profile, cancelled
        self._warm, self._warm_up = warm, warm_up
        self._idle: dict[bool, list[Supervisor]] = {False: [], True: []}  # by whether their trials are fresh
        self._lock, self._closed = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def variables(self) -> Mapping[str, str]:
        return self._warm.view.variables

    def start(self) -> None:
        """Waits for the import and the control. Raises `BuildUnavailable` if either failed."""
        self._warm.await_control(self.cancelled)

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
        which takes a fresh interpreter. `cancelled` stops this trial alone. A fresh trial starts beside the
        warm process's import, but no trial is returned unless the control passes: see `start`.
        """
        warm = self._warm
        fresh = fresh or bool(variables) or not self.profile.running.fork

        def stopped() -> bool:
            warm.raise_if_failed()
            return self._closed or self.cancelled() or cancelled()

        def allowed() -> float:
            """The time is the script's own, in a fresh process as in a fork."""
            return timeout + 2 * warm.import_seconds if fresh else timeout

        needs = "\n".join([source, *files.values()])
        request = {
            "source": source,
            "fresh": fresh,
            "trace": trace or heap is not None,
            "heap": heap and asdict(heap) | {"gpu_memory": self.profile.running.gpu_memory},
            "before": before,
            "files": dict(files),
            "variables": dict(variables),
            "warm_files": self._warm_up and self._warm_up.files_for(needs, warm.view, warm.caps, stopped),
        }
        supervisor = self._take(fresh) or warm.supervisor(stopped, fresh=fresh)
        try:
            trial = supervisor.ask(request, allowed, stopped)
        except BaseException:
            supervisor.close()
            raise
        with self._lock:
            self._idle[fresh].append(supervisor)
        if self._closed:
            self.close()
        warm.await_control(stopped)
        trial.fresh = fresh
        return self._finish(trial)

    def close(self) -> None:
        """Trials that are still running raise `Cancelled`."""
        with self._lock:
            self._closed = True
            for idle in self._idle.values():
                while idle:
                    idle.pop().close()

    def _take(self, fresh: bool) -> Supervisor | None:
        with self._lock:
            while self._idle[fresh]:
                if (supervisor := self._idle[fresh].pop()).alive:
                    return supervisor
                supervisor.close()
        return None

    def _finish(self, trial: Trial) -> Trial:
        """Tidies its texts, and tells a limit that the watchdog did not see from a crash."""
        running = self.profile.running
        trial.output = self._warm.tidy(trial.output)
        for shown in trial.shown:
            shown.text = self._warm.tidy(shown.text)
        for raised in trial.errors:
            raised.message = self._warm.tidy(raised.message)
            for pattern in running.message_noise:
                raised.message = pattern.sub("", raised.message)
        if trial.crashed and any(
            pattern.search(trial.output) for pattern in (_OUT_OF_THREADS, *running.limit_errors)
        ):
            trial.limit = "process"
        if trial.disk_full:  # between two looks of the watchdog
            trial.limit = "disk"
        return trial
