"""A report with somebody else's script in place of its own."""

from dataclasses import replace

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.reports.model import Report, Script
from bot.reports.read import report_from_script
from bot.reports.suggestions import with_suggestions


def with_script(report: Report, source: str | None, config: Config, profile: Profile) -> Report:
    """The script is judged by what the report claims. With no `source`, the report stays as it is."""
    if source is None:
        return report
    script = report_from_script(source, profile, "script.py").script or Script(source)
    return with_suggestions(replace(report, script=script), config, profile)
