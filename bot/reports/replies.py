"""Takes the reporter's own words out of their replies."""

import re
from collections.abc import Iterator, Sequence

from bot.reports.layout import split_lines
from bot.reports.model import MAX_BODY_CHARACTERS

MAX_REPLIES = 50  # of the reporter's, that are read as part of the report

_QUOTE = re.compile(r" {0,3}>(?!>>(?: |$))")
_FENCE = re.compile(r" {0,3}(?:```|~~~)[^`]*+$")
_MAIL_QUOTE = re.compile(r"On .{10,200} wrote:\s*+$|-{3,}+ ?Original Message")


def own_words(replies: Sequence[str]) -> Iterator[str]:
    """The first replies that say something, without what they quote. Together they hold at most one body's worth.

    The first ones, and not the last, so that a long thread never forgets its script.
    """
    room, taken = MAX_BODY_CHARACTERS, 0
    for reply in replies:
        text = "\n".join(_unquoted(reply[:MAX_BODY_CHARACTERS])).strip("\n")
        if text.strip() and len(text) <= room:
            room, taken = room - len(text), taken + 1
            yield text
        if taken == MAX_REPLIES:
            return


def _unquoted(reply: str) -> Iterator[str]:
    in_fence = False
    for line in split_lines(reply):
        in_fence ^= bool(_FENCE.match(line))
        if not in_fence and _MAIL_QUOTE.match(line):
            return
        if in_fence or not _QUOTE.match(line):
            yield line
