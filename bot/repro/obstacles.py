"""Tells an exception that is the runtime's answer from one that kept the script from asking."""

import re

from bot.config.profile import Profile
from bot.trials.trial import Raised

_LACKS = {
    "compile-error": r"^CompileError: ",
    "disk-limit": r"No space left on device|File too large",
    "process-limit": r"can't start new thread|^BlockingIOError: \[Errno 11\]",
    "needs-network": r"^(URLError|gaierror|ConnectionError|NewConnectionError|MaxRetryError)|name resolution"
    r"|Name or service not known|Network is unreachable|(?i:couldn't (resolve|connect to))",
    "needs-gpu": r"^(SystemExit|SystemError|AssertionError): .{0,60}\b(GPU|CUDA)s?\b",  # the script's own check
    "needs-file": r"^FileNotFoundError|No such file or directory|Read-only file system",
}
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_NOT_INSTALLED = re.compile(r"NotInstalled|PackageNotFound|MissingDependency")
_MISSING_API = re.compile(
    r"^AttributeError: module '|^ImportError|^ModuleNotFoundError"
    r"|^TypeError: .*(unexpected keyword argument|missing \d+ required|takes (from )?\d+.* positional argument)"
    r"|^ValueError: Unrecognized keyword arguments"
)
_SCRIPT_ERROR = re.compile(r"(Attribute|EOF|Indentation|Name|Syntax|Tab|UnboundLocal)Error|SystemExit")


def lack(raised: Raised, profile: Profile) -> str | None:
    """What the sandbox could not give the script."""
    text = f"{raised.type}: {raised.message}"
    module = _MISSING_MODULE.match(raised.message)
    if (module and module[1] != profile.module) or _NOT_INSTALLED.search(raised.type):
        return "needs-package"
    for reason, pattern in _LACKS.items():
        if re.search(pattern, text):
            return reason
    needs = profile.running.needs.items()
    return next((f"needs-{what}" for what, patterns in needs if any(p.search(text) for p in patterns)), None)


def obstacle(raised: Raised, profile: Profile) -> str | None:
    """None if the exception is a clean refusal of the call."""
    if reason := lack(raised, profile):
        return reason
    if any(
        p.search(f"{raised.type}: {raised.message}") for p in (_MISSING_API, *profile.judging.removed_api)
    ):
        return "missing-api"
    return "script-error" if _SCRIPT_ERROR.fullmatch(raised.type) else None
