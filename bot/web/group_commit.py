"""Commits deliveries that arrive together in one transaction. The disk's sync is most of a commit's cost."""

import asyncio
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
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "inbox")

    async def commit(self, arrival: Arrival) -> None:
        """Returns once the delivery is on disk, and raises if that is not known in time."""
        if self._next is None or self._next.ended.is_set():
            self._next = _Group(self._seconds)
        group = self._next
        group.arrivals.append(arrival)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_groups())
        await group.ended.wait()
        if group.error:
            raise group.error

    async def _write_groups(self) -> None:
        while group := self._next:
            self._next = None
            try:
                await asyncio.wrap_future(self._thread.submit(self._write, group.arrivals))
            except Exception as error:
                group.end(error)
            else:
                group.end()
                self._on_commit()

    def _write(self, arrivals: list[Arrival]) -> None:
        with self._database.writing() as session:
            inbox.add(session, arrivals)
