"""The Report of an issue, with what its author added in later comments."""

from dataclasses import replace

from bot.config.profile import Profile
from bot.reports.model import Report
from bot.reports.read import read_report
from bot.triage.facts import Facts

_FOLLOW_UPS_READ = 5


def report_of(facts: Facts, profile: Profile) -> Report:
    """People who are asked for a script or a version answer in a comment more often than by an edit."""
    issue = facts.issue
    report = read_report(issue.title, issue.body, profile, facts.repository.forms)
    if issue.is_pull_request:
        return report
    follow_ups = [comment for comment in facts.comments if issue.is_by(comment.author) and not comment.key]
    for comment in reversed(follow_ups[-_FOLLOW_UPS_READ:]):
        if report.script and report.environment.version:
            break
        more = read_report("", comment.body, profile)
        environment = report.environment
        if not environment.version and more.environment.version:
            environment = replace(
                environment, version=more.environment.version, nightly=more.environment.nightly
            )
        report = replace(report, script=report.script or more.script, environment=environment)
    return report
