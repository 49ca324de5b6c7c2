"""A release runs with a Python of its time. A fault may need the reporter's, which is often a later one."""

import re
from dataclasses import replace

from bot.builds.pythons import MINORS
from bot.findings import Verdict
from bot.reports.model import Report, Script
from bot.reports.outcomes import says_it_fails, says_it_works, sentences
from bot.reports.versions import numbers, series

_NAMED = re.compile(r"(?i)\bpy(?:thon)? ?v?(?:[<>]=? ?)?3\.\d")


def _blames_a_python(report: Report) -> bool:
    """Whether the title names one, or a sentence says that the script fails or works on one."""
    naming = filter(_NAMED.search, sentences(report.prose))
    return bool(_NAMED.search(report.title)) or any(
        says_it_fails(one) or says_it_works(one) for one in naming
    )


def python_not_run(report: Report, verdict: Verdict) -> str | None:
    """Gives the reporter's series, unless the build that the others were compared with had it."""
    python = series((report.environment.python or "")[:10])
    ran = [run for run in verdict.runs if run.python]
    deciding = [run for run in ran if run.version == verdict.anchor] or ran[:1]
    return python if python and deciding and deciding[0].python != python else None


def with_reporters_python(script: Script, report: Report, verdict: Verdict) -> Script | None:
    """Gives None where the further installs are unlikely to change the verdict."""
    python = python_not_run(report, verdict)
    may_matter = verdict.verdict == "not-reproduced" or (
        verdict.verdict != "reproduced" and _blames_a_python(report)
    )
    minor = next((one for one in MINORS if f"3.{one}" == python), None)
    if not (minor and may_matter) or verdict.outage or all(run.own for run in verdict.runs):
        return None
    return replace(script, python=minor, repairs=(*script.repairs, f"used the reporter's Python, {python}"))


def rests_on_another_python(report: Report, verdict: Verdict) -> bool:
    """Whether an all-clear may be owed to the Python that ran. A release may rightly have dropped the reporter's."""
    if verdict.verdict == "not-reproduced":
        return _blames_a_python(report) and python_not_run(report, verdict) is not None
    minor, newest = report.script and report.script.python, [run for run in verdict.runs if run.passed][-1]
    used = numbers(newest.python or "3.0")[1]
    return bool(minor and (used < minor or (used > minor and newest.own)))
