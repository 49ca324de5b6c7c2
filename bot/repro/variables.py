"""The pinned variables to which a report gives another value."""

import re

from bot.reports.model import Report


def variables_set_by(report: Report, pinned: dict[str, str]) -> dict[str, str]:
    """Only a command or the script sets one. A log's advice, or "it works with X=0", does not."""
    found = {}
    for name in pinned:
        value = r"""["']?(\w{1,20})["']?"""
        pattern = (
            rf"""(?m)^[ \t]*(?:os\.)?environ(?:\[["']{name}["']\] *=|\.setdefault\(["']{name}["'],) *{value}"""
            rf"|^[ \t$!>]*(?:export|%env|set) +{name}={value}[ \t\r]*$|^[ \t$!>]*{name}={value} +python"
        )
        source = report.script.source if report.script else ""
        values = {
            "".join(groups) for groups in re.findall(pattern, source) or re.findall(pattern, report.body)
        }
        if len(values) == 1:
            found[name] = values.pop()
    return found
