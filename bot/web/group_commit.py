"""Commits deliveries that arrive together in one transaction. The disk's sync is most of a commit's cost."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bot.store import inbox
from bot.store.database import Database
from bot.store.inbox import Arrival

_Group = list[tuple[Arrival, asyncio.Future[None]]]


def _still_awaited(group: _Group) -> list[asyncio.Future[None]]:
    return [committed for _, committed in group if not committed.cancelled()]


class GroupCommit:
    def __init__(self, database: Database, on_commit: Callable[[], None]) -> None:
        self._database, self._on_commit = database, on_commit
        self._waiting: _Group = []
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "inbox")

    async def commit(self, arrival: Arrival) -> None:
        """Returns once the delivery is on disk, and raises if it is not."""
        committed = asyncio.get_running_loop().create_future()
        self._waiting.append((arrival, committed))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        await committed

    async def _write_waiting(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                await asyncio.wrap_future(self._thread.submit(self._write, [arrival for arrival, _ in group]))
            except Exception as error:
                for committed in _still_awaited(group):
                    committed.set_exception(error)
            else:
                for committed in _still_awaited(group):
                    committed.set_result(None)
                self._on_commit()

    def _write(self, arrivals: list[Arrival]) -> None:
        with self._database.writing() as session:
            inbox.add(session, arrivals)
