"""What a report's fault needs that a release wheel on a Linux CPU may lack."""

import re
from collections.abc import Mapping

from bot.config.profile import Profile
from bot.reports.claims.model import Need
from bot.reports.claims.passages import LONGEST_LINE
from bot.reports.keywords import Sighting
from bot.reports.model import Report

_GPU = re.compile(r"(?<![\w-])(gpus?|cuda|cudnn|rocm)(?![\w-])|\b(gpu-only|multi-gpus?)\b", re.IGNORECASE)
_NOT_ABOUT_THE_GPU = re.compile(
    r"\b(no|without( a| the| any)?|not (on|with|using|use|have)( a| the)?|disabl\w+( the)?) (gpu|cuda)"
    r"|\b(gpu|cuda)\b[^,;]{0,30}\b(works|is fine|is ok|no difference|irrelevant|unaffected"
    r"|(not|n't) (crash|matter|used))"
    r"|\b(works|fine|ok)\b( \w+)? (on|with)( a| the)? gpu",
    re.IGNORECASE,
)
_ON_BOTH = re.compile(
    r"\b(cpus? ?(and|or|/|&|as well as)( on)?( the| a)? ?gpu|gpus? ?(and|or|/|&)( on)?( the| a)? ?cpu)",
    re.IGNORECASE,
)
_COMPARES = re.compile(r"\b(differ|inconsisten|discrepan|mismatch|between|disagree)", re.IGNORECASE)


def needs_of(
    report: Report, said: Mapping[str, list[Sighting]], profile: Profile
) -> tuple[Need | None, bool]:
    """The need, and whether the report itself puts the fault there. `said` has the config's `claims` that it makes."""
    source = report.script.source if report.script else ""
    code_and_log = [line[:LONGEST_LINE] for line in f"{source}\n{report.log}".splitlines()]

    def shows(patterns: tuple[re.Pattern[str], ...]) -> bool:
        return any(pattern.search(line) for pattern in patterns for line in code_and_log)

    if any(sighting.line.number == 0 for sighting in said["platform"]):
        return "platform", True
    if _names_the_gpu(f"{report.title}\n{report.prose}") or shows(profile.running.gpu_evidence):
        return "gpu", True
    if said["debug-build"]:
        return "debug-build", False
    if said["platform"] or report.environment.os not in {None, "linux", "wsl"}:
        return "platform", False
    return ("gpu" if shows(profile.judging.gpu_in_use) else None), False


def _names_the_gpu(words: str) -> bool:
    for sentence in re.split(r"(?<=[.!?])\s+|\n", words):
        rest = _NOT_ABOUT_THE_GPU.sub("", sentence[:LONGEST_LINE])
        if _GPU.search(rest if _COMPARES.search(rest) else _ON_BOTH.sub("", rest)):
            return True
    return False
