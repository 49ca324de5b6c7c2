"""Lets as many reports run at once as keep the cores busy, since many scripts sleep or wait for an install."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from bot.callbacks import IsCancelled
from bot.sandbox import machine

_WATCH_SECONDS = 0.4


class Turns:
    """`usual` reports always run at once. One more may start only while a core is idle."""

    def __init__(self, usual: int, stopped: IsCancelled) -> None:
        self._usual, self._stopped = usual, stopped
        self._first_in_line = threading.Lock()
        self._running: set[int] = set()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._first_in_line:
            while len(self._running) >= self._usual and not self._stopped():
                if machine.has_idle_core(_WATCH_SECONDS):
                    break
            self._running.add(threading.get_ident())
        try:
            yield
        finally:
            self._running.remove(threading.get_ident())
