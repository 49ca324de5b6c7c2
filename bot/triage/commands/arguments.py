"""Reads what follows a command's name."""

import re
from collections.abc import Iterator

from bot.config.values import LOGIN
from bot.triage.label_names import LabelNames

_WORD = re.compile(r"[^\s,`]+")
_PIECE = re.compile(r'\s*[+-]?(?:"[^"]*"|`[^`]*`)\s*(?=,|$)|[^,]+')
_ISSUE = re.compile(r"(?:of )?(?:#|(\S+)/(?:issues|pull)/)?([1-9][0-9]{0,8})\.?", re.IGNORECASE)


def words(argument: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(argument)))


def logins(argument: str, speaker: str) -> list[str] | None:
    """Nobody named means the speaker. Once a name has an @, the words without one are mere talk."""
    named = [word.rstrip(".") for word in words(argument)]
    named = [word for word in named if word.startswith("@")] or named or ["me"]
    people = [speaker if word.lower() == "me" else word.removeprefix("@") for word in named]
    return people if all(LOGIN.fullmatch(login) for login in people) else None


def labels(argument: str, names: LabelNames) -> list[tuple[str, bool]]:
    """Each label as typed, and whether to add it. Commas part them, and so do spaces between known ones."""
    found = []
    for part in _parts(argument, names):
        pieces = [_signed(piece) for piece in part.split()]
        several = not names.find([_signed(part)[0]]) and all(names.find([name]) for name, _ in pieces)
        found += pieces if several else [_signed(part)]
    return [(name, add) for name, add in found if name]


def _parts(argument: str, names: LabelNames) -> Iterator[str]:
    """A comma within quotes, or within the name of a known label, parts nothing."""
    pieces = _PIECE.findall(argument)
    while pieces:
        whole = (
            count
            for count in range(len(pieces), 1, -1)
            if names.has(_signed(",".join(pieces[:count]).strip())[0])
        )
        count = next(whole, 1)
        if part := ",".join(pieces[:count]).strip():
            yield part
        del pieces[:count]


def _signed(text: str) -> tuple[str, bool]:
    return text.lstrip("+-").strip("`\"' "), not text.startswith("-")


def issue_number(argument: str, repository_url: str) -> int | None:
    match = _ISSUE.fullmatch(argument)
    return int(match[2]) if match and (match[1] or repository_url).lower() == repository_url.lower() else None


def without_duplicate(argument: str) -> str:
    """`#12` for `as a duplicate #12`."""
    return re.sub(r"(?i)^(?:as )?(?:an? )?duplicate ", "", argument)
