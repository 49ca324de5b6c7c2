"""Keeps what GitHub has sent, so that it need not be paid for again."""

import pickle
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

MOST_BYTES = 32 << 20
_ENTRY_BYTES = 1000  # for its key and its place in the table


def _size(content: bytes) -> int:
    return len(content) + _ENTRY_BYTES


@dataclass(frozen=True)
class Cache:
    """One installation's entries, in a table that drops what was used longest ago.

    They are held pickled, so that their size is known and no two threads share one.
    """

    installation_id: int | None = None
    table: LRUCache[Hashable, bytes] = field(default_factory=lambda: LRUCache(MOST_BYTES, _size))
    lock: threading.Lock = field(default_factory=threading.Lock)

    def of(self, installation_id: int | None) -> "Cache":
        """Another installation's entries in the same table, so that one limit holds for all."""
        return Cache(installation_id, self.table, self.lock)

    def get(self, key: Hashable) -> Any:
        with self.lock:
            content = self.table.get((self.installation_id, key))
        return content and pickle.loads(content)

    def put(self, key: Hashable, entry: object) -> None:
        content = pickle.dumps(entry)
        with self.lock:
            self.table.pop((self.installation_id, key), None)
            if _size(content) <= self.table.maxsize:
                self.table[self.installation_id, key] = content
