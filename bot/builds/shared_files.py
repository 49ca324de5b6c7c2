"""Locks and writes files of the cache, which processes share."""

import fcntl
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.callbacks import IsCancelled
from bot.errors import Cancelled


@contextmanager
def locked(path: Path, cancelled: IsCancelled, *, shared: bool = False) -> Iterator[int]:
    """Yields the lock's descriptor, for a child to inherit. The kernel drops a dead process's locks."""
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


def write_whole(path: Path, content: bytes) -> None:
    """Replaces a file in one step, since other processes may be reading it."""
    unfinished = path.with_name(f".{uuid.uuid4().hex}")
    try:
        unfinished.write_bytes(content)
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)
