"""The part of a runtime's profile that says how to read a crash's native stack."""

import re

from bot.config.base import Section

Patterns = tuple[re.Pattern[str], ...]


class Stacks(Section):
    namespaces: tuple[str, ...] = ()
    """A crash is named after its first frame that starts with one of these, or else its top frame."""
    ignore: Patterns = ()
    """Functions that never name a crash, since many bugs end in them. `std` and the C library never do."""
    same_code: Patterns = ()
    """Text to drop from a function's name, so that variants of one kernel share a signature."""
    source_roots: tuple[str, ...] = ()
    """The repository's top folders, by which source paths are recognised inside the libraries."""
    failed_checks: Patterns = ()
    """The runtime's fatal log lines. A group named `check` picks out the message."""
