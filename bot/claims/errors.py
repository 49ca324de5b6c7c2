"""When two errors or warnings are the same, and which errors only kept the script from asking."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PureWindowsPath

from bot.claims.record import Raised
from bot.config.profile import Profile
from bot.findings import Reason

Words = dict[str, int]  # in lower case, each with its weight

WARNING = re.compile(
    r"(?:\b\w{0,30}Warning: |\bWARNING:(?:[\w.]{1,30}:)?"
    r"|(?:: [WE] |\b[WE]\d{4} [\d:. ]{1,40})[\w./-]{1,200}:\d+\] )(?P<text>.+)"
)
_SAME = 0.75  # the share of a quoted message's weight that must be found
_WEIGHT_OF_A_NAME = 3  # in "'tuple' object has no attribute 'shape'", the names are what identifies it
_TELLING_WEIGHT = 8  # of words that identify an error by themselves
_NO_WORDS = re.compile(r"\x1b\[\d*m|<[^<>]{0,200} at 0x\w+>|0x\w+|\S{0,200}[/\\]\S{0,200}|(?<=[a-z])_\d+")
_TRACEBACK = re.compile(r'(?m)^\s*(File "|at \S+:\d|\S+\.py:\d+).*(\n {4,}\S.*)?')
_WORD = re.compile(r"""(['"`]?)([A-Za-z_]\w+)""")
_NAME = re.compile(r"_|[a-z][A-Z]")

_LACKS: dict[Reason, str] = {
    "compile-error": r"^CompileError: ",
    "disk-limit": r"No space left on device|File too large",
    "process-limit": r"can't start new thread|^BlockingIOError: \[Errno 11\]",
    "needs-network": r"^(URLError|gaierror|ConnectionError|NewConnectionError|MaxRetryError)|name resolution"
    r"|Name or service not known|Network is unreachable|(?i:couldn't (resolve|connect to))",
    "needs-gpu": r"^(SystemExit|SystemError|AssertionError): .{0,60}\b(GPU|CUDA)s?\b",  # the script's own check
    "needs-file": r"^FileNotFoundError|No such file or directory|Read-only file system",
}
_NEEDS: dict[str, Reason] = {
    "file": "needs-file", "network": "needs-network", "package": "needs-package", "gpu": "needs-gpu",
    "compiler": "needs-compiler",
}  # fmt: skip
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_NOT_INSTALLED = re.compile(r"NotInstalled|PackageNotFound|MissingDependency")
_MISSING_API = re.compile(
    r"^AttributeError: module '|^TypeError: 'module' object|^ImportError|^ModuleNotFoundError"
    r"|^TypeError: .*(unexpected keyword argument|missing \d+ required|takes (from )?\d+.* positional argument)"
    r"|^ValueError: Unrecognized keyword arguments"
)
_SCRIPT_ERROR = re.compile(r"(Attribute|EOF|Indentation|Name|Syntax|Tab|UnboundLocal)Error|SystemExit")


def lack(raised: Raised, profile: Profile) -> Reason | None:
    """What the sandbox could not give the script."""
    text = f"{raised.type}: {raised.message}"
    module = _MISSING_MODULE.match(raised.message)
    if (module and module[1] != profile.module) or _NOT_INSTALLED.search(raised.type):
        return "needs-package"
    ours = (reason for reason, pattern in _LACKS.items() if re.search(pattern, text))
    needs = profile.running.needs.items()
    its_own = (_NEEDS.get(what) for what, patterns in needs if any(p.search(text) for p in patterns))
    return next(its_own, None) or next(ours, None)


def obstacle(raised: Raised, profile: Profile) -> Reason | None:
    """None if the exception is a clean refusal of the call."""
    if reason := lack(raised, profile):
        return reason
    if any(
        p.search(f"{raised.type}: {raised.message}") for p in (_MISSING_API, *profile.judging.removed_api)
    ):
        return "missing-api"
    return "script-error" if _SCRIPT_ERROR.fullmatch(raised.type) else None


def own_words(message: str, profile: Profile) -> list[Words]:
    """Those of each line that has any, without the wording that many messages share."""
    lines = []
    for line in _TRACEBACK.sub("", message[:8000])[:4000].splitlines():
        for pattern in profile.judging.stock_wording:
            line = pattern.sub(" ", line)
        found = _WORD.findall(_NO_WORDS.sub(" ", line))
        if words := {
            word.lower(): _WEIGHT_OF_A_NAME if mark or _NAME.search(word) else 1 for mark, word in found
        }:
            lines.append(words)
    return lines


def is_among(quoted: Words, lines: Sequence[Words]) -> bool:
    """Most words must be there, and half in their order. A word or two must be the whole line."""
    if len(quoted) <= 2:
        return any(line.keys() == quoted.keys() for line in lines)
    neighbours = {pair for line, after in pairwise([*lines, {}]) for pair in pairwise(line | after)}
    in_order = sum(pair in neighbours for pair in pairwise(quoted))
    return _share_found(quoted, lines) >= _SAME and 2 * in_order >= len(quoted) - 1


def is_telling(words: Words) -> bool:
    return sum(words.values()) >= _TELLING_WEIGHT


def is_same_error(error: Raised, type_: str, message: str, profile: Profile) -> bool:
    """Whether it is the error that has this type and message. With no message, the type decides."""
    theirs, ours = own_words(message, profile), own_words(error.message, profile)
    if message and (place := asserted_in(message, profile) or asserted_in(error.message, profile)):
        # One file can hold many assertions, and line numbers change between releases.
        same_place = place == asserted_in(error.message, profile) == asserted_in(message, profile)
        return same_place and (not theirs or _share_found(theirs[0], ours) >= 0.5)
    # A runtime may wrap the error, and name its type inside the message.
    same_type = type_ == error.type or f"{type_}:" in error.message
    if not theirs:
        return same_type
    if is_among(theirs[0], ours):
        return same_type or is_telling(theirs[0])
    # Another release may lead with what the reporter's said further down.
    return same_type and bool(ours) and is_telling(ours[0]) and is_among(ours[0], theirs)


def asserted_in(message: str, profile: Profile) -> str | None:
    """The source file of an internal assertion."""
    found = (pattern.search(message[:2000]) for pattern in profile.judging.internal_errors)
    return next((PureWindowsPath(match["place"]).name for match in found if match), None)


def warnings_in(lines: Sequence[str], profile: Profile) -> list[str]:
    """Without those that the runtime prints for everyone, or that speak of the machine."""
    noise = (*profile.running.noise, *profile.judging.setup_warnings)
    found = filter(None, (WARNING.search(line[:1000]) for line in lines))
    own = (match["text"].strip() for match in found if not any(p.search(match.string) for p in noise))
    return list(dict.fromkeys(own))[:50]


def gist(message: str, profile: Profile) -> str:
    return " ".join(word for words in own_words(message, profile)[:1] for word in list(words)[:10])[:120]


def _share_found(quoted: Words, lines: Sequence[Words]) -> float:
    """The most of `quoted` that two lines in a row hold, since a message may be wrapped differently."""
    pairs = (line | after for line, after in pairwise([*lines, {}]))
    best = max((sum(weight for word, weight in quoted.items() if word in pair) for pair in pairs), default=0)
    return best / sum(quoted.values())
