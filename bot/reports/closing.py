"""Finds the issues that a pull request says it fixes, by GitHub's closing keywords."""

import re

from bot.reports.model import MAX_BODY_CHARACTERS

# GitHub reads no keyword in code, nor in the HTML comments that templates use for their instructions.
_NOT_PROSE = re.compile(r"(?s)<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]{1,1000}`")
REFERENCE = (
    r"(?:https?://[\w.:-]{1,200}/)?(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})?"
    r"(?:#|GH-|/issues/|/pull/)(?P<number>\d{1,9})\b"
)
_CLOSING = re.compile(rf"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::[ \t]*|[ \t]+){REFERENCE}")


def closed_by(repository: str, *texts: str) -> tuple[int, ...]:
    """The numbers in `repository`, in order. As on GitHub, each needs a keyword of its own."""
    prose = (_NOT_PROSE.sub("\n", text[:MAX_BODY_CHARACTERS]) for text in texts)
    numbers = (
        int(found["number"])
        for text in prose
        for found in _CLOSING.finditer(text)
        if (found["repository"] or repository).lower() == repository.lower()
    )
    return tuple(dict.fromkeys(numbers))
