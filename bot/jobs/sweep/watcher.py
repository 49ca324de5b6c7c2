"""How a sweep tells of its progress and its troubles."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from bot.errors import InputError, ReprobotError
from bot.github.faults import AccessLost, Refused
from bot.store.database import DatabaseError

Item = TypeVar("Item")


class Watcher(Protocol):
    def track(self, doing: str, items: Iterable[Item], total: int) -> Iterable[Item]:
        """Passes the items on, and counts each as done when the next is asked for."""

    def say(self, message: str) -> None: ...

    def detail(self, message: str) -> None:
        """What is going on just now, and not worth keeping."""

    def fault(self, message: str) -> None: ...


@contextmanager
def going_on_after_faults(watcher: Watcher, number: int) -> Iterator[None]:
    """What is wrong with one issue does not stop the rest. What would be wrong with every one does."""
    try:
        yield
    except (InputError, AccessLost, DatabaseError):
        raise
    except Refused as refusal:
        if refusal.status in {401, 403}:
            raise
        watcher.fault(f"#{number}: {refusal}")
    except ReprobotError:
        raise
    except Exception as error:
        watcher.fault(f"#{number}: {type(error).__name__}: {error}")
