"""Keeps the latest release imported, so that the next report need not wait for that."""

import math
import threading
import time

from bot.errors import BuildUnavailable
from bot.jobs.context import Context
from bot.repro.lab import Lab
from bot.store import runs
from bot.trials.pool import SessionSpec

_RENEW_SECONDS = 600  # for a new latest release
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 6 * 3600


class Spare:
    """A release that does not start is tried again after growing pauses, however many runs end meanwhile."""

    def __init__(self, context: Context, lab: Lab) -> None:
        self._context, self._lab = context, lab
        self._wanted = threading.Event()
        self._failures, self._paused_until = 0, 0.0
        self.want()

    def want(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._paused_until = math.inf
        self._wanted.set()

    def keep(self) -> None:
        """Waits until one is wanted or due, and readies it unless it failed lately."""
        self._wanted.wait(_RENEW_SECONDS)
        self._wanted.clear()
        if time.monotonic() < self._paused_until:
            return
        with self._context.database.reading() as session:
            runtime = runs.last_runtime(session)  # which the next run is likely to need too
        if runtime:
            if self._start(runtime):
                self._failures = 0
            else:
                pause = min(_FIRST_PAUSE_SECONDS * 2**self._failures, _LONGEST_PAUSE_SECONDS)
                self._failures, self._paused_until = self._failures + 1, time.monotonic() + pause

    def _start(self, runtime: str) -> bool:
        """Returns whether it is ready. The pool logs why not."""
        profile, pool = self._context.profile(runtime), self._lab.pool
        self._lab.keep_spare(profile).join()
        try:
            return pool.is_warm(SessionSpec(profile, pool.find(profile, "cpu", "latest")))
        except BuildUnavailable:
            return False
