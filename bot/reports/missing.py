"""Asks for what a report lacks, when it gives nothing to act on or no script to run."""

import re

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.model import Diagnosis, Report

MISSING_INFO = "missing-info"
MISSING_SCRIPT = "missing-script"
UNREADABLE_LINK = "unreadable-link"

_A_SCRIPT = "a short script that shows the problem and needs none of your own data"
_OFFERS_FILES = re.compile(
    r"https?://\S{0,200}?(?:/files/\d|\.zip\b|drive\.google)|\brepro\w*+.{0,80}https?://"
)
_OWN_TESTS = re.compile(
    r"\b(?:unit|lit|some|the) tests?\b|\btests? fail|Test\.test|_test\b|static analy", re.I
)
_CITES_SOURCE = re.compile(r"/blob/\S{1,300}#L\d|\.(?:cc|h|cpp):\d++:\d++: (?:runtime )?error")
_QUOTES_A_FAULT = re.compile(
    r"\w(?:Error|Exception)\b:? \S|[Ee]rror:\s\S|: Failed to|\w/[\w-]{1,80}+\.(?:cc|h|py|proto)\b"
    r"|`[\w.]{1,80}+\([^`\n]{1,200}+`"
)
_SOMETHING_FAILS = re.compile(r"(?i)error|fail|n[o']t (?:work|install|import)|cannot|unable|can't")
_A_REAL_ANALYSIS = 1200  # characters of prose: so much is no empty report, even without code
_A_BARE_COMPLAINT = 300
_A_REMARK = 40


def _says_something(log: str) -> bool:
    """People type "see title" or "error" where a form asks for a log."""
    return len(log) > _A_REMARK or bool(re.search(r"[:\d\[]", log)) or shapes.is_output(log)


def missing_info(report: Report, profile: Profile) -> Diagnosis | None:
    words = report.title_and_prose
    has_code = report.script is not None or bool(report.script_links)
    if has_code or _says_something(report.log) or report.has_other_evidence or _QUOTES_A_FAULT.search(words):
        return _missing_script(report)
    if report.kind == "bug" and len(report.prose) < _A_REAL_ANALYSIS:
        wanted = [_A_SCRIPT, "what it prints, with the full error if there is one"]
    elif (
        report.kind == "build/install"
        and len(report.prose) < _A_BARE_COMPLAINT
        and _SOMETHING_FAILS.search(words)
    ):
        wanted = ["the commands that you ran", "what they print, with the full error"]
    else:
        return None
    if report.environment.version is None and not report.environment.nightly:
        wanted.append(f"your {profile.title} version")
    if report.environment.os is None:
        wanted.append("your operating system")
    items = "\n".join(f"- {item}" for item in wanted)
    return Diagnosis(
        MISSING_INFO, f"So that someone can look into this, please edit the report to add:\n\n{items}"
    )


def _missing_script(report: Report) -> Diagnosis | None:
    """Only where a script could be judged: a bug that claims a failure, off phones, and with no other steps."""
    if (
        report.script
        or report.kind != "bug"
        or not report.claims
        or report.environment.os in {"android", "ios"}
    ):
        return None
    if report.link_fault:
        return Diagnosis(
            UNREADABLE_LINK,
            f"Reprobot could not take a script from your link: {report.link_fault}. "
            "Paste the code into the report or a reply, and it can be tried on several releases.",
        )
    has_steps = _OFFERS_FILES.search(report.prose) or any(
        line.part == "script" or shapes.is_shell(line.text.lstrip("`")) for line in report.lines
    )
    is_analysis = not report.log and len(report.prose) >= _A_REAL_ANALYSIS
    is_about_source = _OWN_TESTS.search(report.title) or _CITES_SOURCE.search(f"{report.prose}\n{report.log}")
    if report.script_links or has_steps or is_analysis or is_about_source:
        return None
    return Diagnosis(
        MISSING_SCRIPT, f"So that this can be reproduced, please add {_A_SCRIPT}. A reply will do."
    )
