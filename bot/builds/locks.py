"""Locks a file of the cache, for as long as a block lasts. The kernel drops a dead process's locks."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.callbacks import IsCancelled
from bot.errors import Cancelled


@contextmanager
def locked(path: Path, cancelled: IsCancelled, *, shared: bool = False) -> Iterator[int]:
    """Yields the lock's descriptor, for a child to inherit."""
    with path.open("a") as file:
        while True:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if cancelled():
                    raise Cancelled from None
                time.sleep(0.1)
        yield file.fileno()
