"""How a caller follows a long job, and stops it."""

from collections.abc import Callable

Progress = Callable[[str], None]
IsCancelled = Callable[[], bool]


def ignore(_: object) -> None:
    """The callback of a caller who does not listen."""


def never() -> bool:
    return False
