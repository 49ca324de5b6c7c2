"""Turns a report's C or C++ into Python that builds and runs it, so that it is judged like any script."""

import re
import shutil
from dataclasses import replace

from bot.comments.verdict import evidence_of
from bot.config.profile import Profile
from bot.findings import Verdict
from bot.reports.model import Script
from bot.sandbox.caps import Caps

_SHARE_FOR_BUILDING = 0.75  # of a trial's time and memory
_OPENS_A_FILE = re.compile(r"\b(?:dlopen|fopen|\w{0,40}(?:FromFile|Load)\w{0,40})\s*\(|\bifstream\b")


def find_compiler() -> str | None:
    """Among the programs that a sandbox sees."""
    return shutil.which("g++", path="/usr/bin") or shutil.which("clang++", path="/usr/bin")


def launcher(script: Script, profile: Profile, timeout: float, caps: Caps) -> Script:
    native = profile.running.native
    arguments = (
        *(script.source, script.language, find_compiler(), profile.module),
        *(list(native.includes), list(native.libraries)),
        *(timeout * _SHARE_FOR_BUILDING, int(caps.memory * _SHARE_FOR_BUILDING)),
    )
    source = f"from reprobot_guest.snippet import Program\nprogram = Program{arguments!r}\nprogram.main()\n"
    return replace(script, source=source, language="python", requested_packages=())


def without_launcher(verdict: Verdict, snippet: Script) -> Verdict:
    """The launcher's lines are not the reporter's, and its one call tells no crash from another."""
    runs = []
    for run in verdict.runs:
        signature = None if (run.signature or "").endswith(" in main") else run.signature
        runs.append(run.model_copy(update={"python_line": None, "python_code": None, "signature": signature}))
    verdict = verdict.model_copy(update={"runs": runs, "difference": None, "records": None, "script": None})
    # In C a file that is missing raises nothing, so the code may have ended cleanly without getting to its fault.
    if verdict.verdict == "not-reproduced" and _OPENS_A_FILE.search(snippet.source):
        verdict = verdict.model_copy(update={"verdict": "cannot-run", "reason": "needs-file"})
        verdict = verdict.model_copy(update={"evidence": evidence_of(verdict)})
    return verdict
