"""Commits deliveries that arrive together in one transaction. The disk's sync is most of a commit's cost."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bot.store import inbox
from bot.store.database import Database
from bot.store.inbox import Arrival

_ANSWER_SECONDS = 9  # GitHub waits 10


class _Group:
    """Its deliveries share one deadline and one outcome."""

    def __init__(self, seconds: float) -> None:
        self.arrivals: list[Arrival] = []
        self.ended = asyncio.Event()
        self.error: Exception | None = None
        self._deadline = asyncio.get_running_loop().call_later(seconds, self.end, TimeoutError())

    def end(self, error: Exception | None = None) -> None:
        if not self.ended.is_set():
            self.error = error
            self._deadline.cancel()
            self.ended.set()


class GroupCommit:
    def __init__(
        self, database: Database, on_commit: Callable[[], None], seconds: float = _ANSWER_SECONDS
    ) -> None:
        self._database, self._on_commit, self._seconds = database, on_commit, seconds
        self._next: _Group | None = None
        self._taking = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "inbox")

    async def commit(self, arrival: Arrival) -> None:
        """Returns once the delivery is on disk, and raises if that is not known in time."""
        with self._taking:
            if self._next is None or self._next.ended.is_set():
                self._next = _Group(self._seconds)
                self._thread.submit(self._write_next, asyncio.get_running_loop())
            group = self._next
            group.arrivals.append(arrival)
        await group.ended.wait()
        if group.error:
            raise group.error

    def _write_next(self, loop: asyncio.AbstractEventLoop) -> None:
        """The thread takes its own next group, so that it writes while the loop reads more requests."""
        with self._taking:
            group, self._next = self._next, None
        if group is None:  # it ran out of time, and an earlier call took its successor
            return
        try:
            with self._database.writing() as session:
                inbox.add(session, group.arrivals)
        except Exception as error:
            loop.call_soon_threadsafe(group.end, error)
        else:
            loop.call_soon_threadsafe(group.end)
            self._on_commit()
