"""Says how the runs differed from the reporter's set-up, where that could matter to an all-clear."""

import re
from pathlib import Path

from bot.findings import Verdict
from bot.reports.model import Report
from bot.repro.reporters_python import python_not_run

_FEATURES = {"AVX-512": ("avx512f", r"(?i)\bavx[-_]?512"), "AMX": ("amx_tile", r"\bAMX(_|\b)")}


def caveats(report: Report, verdict: Verdict) -> list[str]:
    """Sentences of our own. Of the report's text, they repeat only version numbers."""
    notes = []
    judged = [run for run in verdict.runs if not run.reason]
    if verdict.newest_failure:
        is_of_a_gpu = report.claims and report.claims.needs == "gpu" and judged[-1].device == "cpu"
        return ["The report speaks of a GPU, and these runs had none."] if is_of_a_gpu else []
    if python := python_not_run(report, verdict):
        notes.append(f"The report is from Python {python}, which was not run.")
    for name, (flag, pattern) in _FEATURES.items():
        if (
            re.search(pattern, f"{report.log}\n{report.prose}")
            and flag not in Path("/proc/cpuinfo").read_text()
        ):
            notes.append(f"The reporter's CPU has {name}, and this one does not.")
    return notes
