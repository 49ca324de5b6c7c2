"""Tells whether a few words about a script or a release say that it works or that it fails."""

import re

_FAULT_WORD = r"(?:crash|fail|abort|segfault|error|exception|raise|throw|leak|hang|problem|issue|bug\b)"
_FILLER = r"(?:an?|any|the|such|longer|get|see|cause|trigger|give|produce|have|this) "
_NO_FAULT = re.compile(
    rf"(?i)(?:\b(?:no|not|without|never)|n't) (?:(?:{_FILLER}){{0,3}}{_FAULT_WORD}\w*+ ?){{1,3}}"
)
_FAULT = re.compile(
    r"(?i)\b(?:crash|fail|abort|segfault|repro|error|exception|raise|throw|leak|hang|deadlock|wrong|incorrect"
    r"|broke|break|regress)|n[o']t (?:\w++ )?(?:work|fine|ok|correct)|no longer work|stop\w*+ working"
)
_WORKS = re.compile(
    r"(?i)\b(?:works|worked|(?:will|does|to) work|(?<!minimal )working|fix(?:ed|es)?|as expected"
    r"|correct(?:ly)?|last good|fine|normally|successfully|succeeds|passes|ok|okay)\b"
)


def sentences(prose: str) -> list[str]:
    return re.split(r"[.!?]\s|\n", prose)


def says_it_fails(words: str) -> bool:
    return bool(_FAULT.search(_NO_FAULT.sub(" ", words)))


def says_it_works(words: str) -> bool:
    """Whether they tell of something that went well, and of nothing that did not."""
    return bool(_WORKS.search(words) or _NO_FAULT.search(words)) and not says_it_fails(words)
