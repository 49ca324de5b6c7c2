"""Compares a report's environment with the tested builds."""

from bot.config.profile import Profile
from bot.reports.model import Report


def build_notes(report: Report, profile: Profile) -> tuple[str, ...]:
    return ()
