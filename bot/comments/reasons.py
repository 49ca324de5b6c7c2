"""Why a run could not be judged, in words."""

from typing import cast

from bot.findings import Reason

# The script ran, so "could not run" would be untrue.
RAN = frozenset(
    {
        *("nothing-to-check", "not-the-runtime", "needs-debug-build", "needs-platform", "gpu-unused"),
        *("other-error", "earlier-error", "call-not-reached", "never-called", "leak-not-measured"),
        *("no-anchor", "more-to-check", "too-few-trials", "other-python", "other-gpu", "never-used"),
        "one-seed",
    }
)
_REASONS: dict[Reason, str] = {
    "unchanged": "the script does just what it does on the reported release",
    "no-anchor": "no run shows all that the report describes, and none proves it absent",
    "more-to-check": "the report has another call or script, which could not be judged",
    "never-used": "the script never uses the object that it makes, and the error may have moved to its first use",
    "one-seed": "the fault needs a picked seed, and a change in rounding may have moved it to another",
    "too-few-trials": "the fault did not show, but in too few trials to rule out chance",
    "other-gpu": "the script does not fail on this GPU, but the fault may need the reporter's card, or several",
    "other-python": "the fault may need the reporter's Python, and the clean run had another",
    "no-script": "the report has no script",
    "needs-file": "the script needs a file that is not in the report",
    "needs-network": "the script needs the network, and the sandbox has none",
    "needs-package": "the script needs a package that is not installed here",
    "needs-gpu": "it needs a GPU",
    "gpu-unused": "the script did not use the GPU that it was given",
    "unsupported-language": "for this runtime only Python scripts can be run",
    "needs-compiler": "it needs a C++ compiler, and none works here",
    "compile-error": "the code does not build against this version's headers",
    "script-error": "the script stops on an error of its own",
    "missing-api": "the script uses an API that this version lacks",
    "earlier-error": "an error stops the script before the call in question",
    "call-not-reached": "the script never reaches the call in question",
    "never-called": "the script never calls the code in question",
    "other-error": "the script meets another error than the one reported",
    "leak-not-measured": "no loop in the script ran often enough to measure a leak",
    "output-changed": "the script does something else, which the report does not ask for",
    "nothing-to-check": "the report gives no error, output or assert that a run could be checked against",
    "not-the-runtime": "the process dies, but not in the framework's code",
    "needs-debug-build": "the fault needs a debug or sanitizer build, and these are release builds",
    "needs-platform": "the report is from another system or device, and a clean run on Linux says nothing of it",
    "time-limit": "the script did not finish within the sandbox's time limit",
    "memory-limit": "the script needs more memory than the sandbox allows",
    "process-limit": "the script starts more processes or threads than the sandbox allows",
    "disk-limit": "the script writes more than the sandbox allows",
    "no-such-version": "the package index has no such build for this machine",
    "no-python": "no Python that this version supports is installed",
    "install-failed": "the build could not be installed",
    "broken-environment": "the control test failed, so the environment is at fault",
    "sandbox-lost": "the sandbox ended before the script did",
}


def explain(reason: str) -> str:
    return _REASONS.get(cast(Reason, reason), reason.replace("-", " "))
