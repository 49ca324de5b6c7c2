"""Issues stored as the service stores them."""

from datetime import UTC, datetime, timedelta

from bot.reports.model import Environment
from bot.store import issues, runs
from bot.store.run_records import record_of
from bot.store.tables import IssueRow, RepositoryRow
from bot.triage.facts import RunRequest
from bot.triage.plan import Plan

START = datetime(2026, 1, 1, tzinfo=UTC)


def add_repository(session, github_id=1):
    repository = RepositoryRow(github_id=github_id, full_name=f"acme/r{github_id}")
    session.add(repository)
    session.flush()
    return repository


def issue_columns(number, **columns):
    at = START + timedelta(hours=number)
    texts = {
        "title": f"Issue {number}",
        "body": "",
        "author": "reporter",
        "url": "",
        "labels": [],
        "assignees": [],
    }
    flags = {"is_pull_request": False, "draft": False, "open": True, "locked": False}
    return (
        {"number": number, "created_at": at, "updated_at": at, "commands_since": at} | texts | flags | columns
    )


def add_issue(session, repository, number, verdict=None, plan=None, **columns):
    issue = IssueRow(repository=repository, **issue_columns(number, **columns))
    session.add(issue)
    session.flush()
    if verdict:
        runs.ask(session, issue, RunRequest("auto:1"), {})
        (run,) = runs.of_issue(session, issue.id)
        run.state, run.verdict = "done", verdict.model_dump(mode="json")
        run.verdict_at = run.created_at + timedelta(seconds=number)
    save(session, issue, **plan or {})
    return issue


def save(session, issue, **plan):
    standing = next((record_of(run) for run in runs.of_issue(session, issue.id) if run.verdict), None)
    issues.save_plan(
        session, issue, Plan(**{"fields": {}, "environment": Environment()} | plan), standing, pending=False
    )
