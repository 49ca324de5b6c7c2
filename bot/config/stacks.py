"""The part of a runtime's profile that says how to read a crash's native stack."""

from pydantic import Field

from bot.config.base import Patterns, Section


class Stacks(Section):
    namespaces: tuple[str, ...] = ()
    """A crash is named after its first frame that starts with one of these, or else its top frame."""
    ignore: Patterns = ()
    """Functions that never name a crash, since many bugs end in them. `std` and the C library never do."""
    dispatchers: dict[str, Patterns] = Field(default_factory=dict)
    """Functions that call the code of any operation, under a name for that code. Frames from one on name no crash."""
    operations: Patterns = ()
    """Python frames, as `file:function`, whose first group is the operation that a dispatcher was running."""
    same_code: Patterns = ()
    """Text to drop from a function's name, so that variants of one kernel share a signature."""
    source_roots: tuple[str, ...] = ()
    """The repository's top folders, by which source paths are recognised inside the libraries."""
    failed_checks: Patterns = ()
    """The runtime's fatal log lines. A group named `check` picks out the message."""
