"""A worker's id: unique among live processes, and the same after a restart, so it resumes its jobs at once."""

import itertools
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def worker_id(home: Path) -> Iterator[str]:
    folder = home / "workers"
    folder.mkdir(parents=True, exist_ok=True)
    for slot in itertools.count():
        lock = FileLock(folder / f"{slot}.lock", blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            continue
        name = folder / f"{slot}.id"
        if not (name.exists() and name.read_text()):
            name.write_text(secrets.token_hex(4))
        try:
            yield f"{socket.gethostname()}-{name.read_text()}"
        finally:
            lock.release()
        return
