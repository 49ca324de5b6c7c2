"""Reads the Report of an issue from all that its author wrote and linked to."""

from dataclasses import replace

from bot.config.profile import Profile
from bot.reports.model import Report
from bot.reports.read import read_report
from bot.triage.commands.parsing import find_commands
from bot.triage.facts import LONG_AGO, Facts


def report_of(facts: Facts, profile: Profile) -> Report:
    """People who are asked for a script or a version answer in a comment more often than by an edit."""
    issue = facts.issue
    replies = [
        _without_commands(comment.body)
        for comment in facts.comments
        if issue.is_by(comment.author) and not comment.key and not issue.is_pull_request
    ]
    report = read_report(issue.title, issue.body, profile, facts.repository.forms, replies, facts.linked)
    return replace(report, filed=None if issue.created_at == LONG_AGO else issue.created_at)


def _without_commands(body: str) -> str:
    """The version in `/repro 2.19` is no part of the report."""
    commands = tuple(f"/{name}" for name, _ in find_commands(body))
    return "\n".join(
        line for line in body.split("\n") if not line.lower().lstrip("\ufeff \xa0").startswith(commands)
    )
