"""Finds the known problem that a report shows."""

from bot.config.profile import Profile
from bot.reports.model import Diagnosis, Report


def diagnose(report: Report, profile: Profile) -> Diagnosis | None:
    if report.kind == "bug" and not (report.script or report.log or report.script_links):
        return Diagnosis("missing-info", "Please add a short script that shows the problem.")
    return None
