"""Says how the runs differed from the reporter's set-up, where that could matter to an all-clear."""

import re
from pathlib import Path

from bot.findings import Run
from bot.reports.model import Report
from bot.reports.versions import series

_VERSION = re.compile(r"\d{1,4}\.\d{1,4}(\.\d{1,4})?")
_FEATURES = {"AVX-512": ("avx512f", r"(?i)\bavx[-_]?512"), "AMX": ("amx_tile", r"\bAMX(_|\b)")}


def caveats(report: Report, runs: list[Run]) -> list[str]:
    """Sentences of our own. Of the report's text, they repeat only version numbers."""
    environment, notes = report.environment, []
    judged = [run for run in runs if not run.reason]
    if not judged or any(run.failed for run in runs):
        return []
    version = _VERSION.match(environment.version or "")
    if version and (environment.nightly or series(version[0]) not in {series(run.version) for run in judged}):
        which = f"{version[0]} nightly" if environment.nightly else version[0]
        notes.append(
            f"The reported version, {which}, is not among those judged, so this says nothing about it."
        )
    python = _VERSION.match(environment.python or "")
    if python and series(python[0]) not in {run.python for run in judged}:
        notes.append(f"The report is from Python {series(python[0])}, which was not run.")
    for name, (flag, pattern) in _FEATURES.items():
        if (
            re.search(pattern, f"{report.log}\n{report.prose}")
            and flag not in Path("/proc/cpuinfo").read_text()
        ):
            notes.append(f"The reporter's CPU has {name}, and this one does not.")
    return notes
