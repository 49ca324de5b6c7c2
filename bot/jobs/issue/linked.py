"""Gives triage the scripts that a report links to, and stores them so that each is fetched once."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from bot import clock
from bot.github.client import Client
from bot.github.linked import fetch_linked
from bot.jobs.context import Context
from bot.reports.model import Linked
from bot.store.tables import IssueRow
from bot.triage.case import Case

_RETRY_AFTER = timedelta(hours=1)
_COMMANDS_THAT_REFRESH = {"repro", "retriage"}


class _Fetched(BaseModel):
    linked: Linked
    at: datetime


def linked_scripts(context: Context, issue: IssueRow, case: Case, client: Client) -> tuple[Linked, ...]:
    stored = {url: _Fetched.model_validate(entry) for url, entry in issue.linked.items()}
    current = {}
    for url in case.report.links_to_fetch:
        known = stored.get(url)
        if known is None or _is_due(known, case):
            linked = fetch_linked(url, client, context.settings)
            # A script that was had once outlives an outage or a deleted gist, as its verdict does.
            keeps_old = known and known.linked.files and linked.fault
            known = _Fetched(linked=known.linked if known and keeps_old else linked, at=clock.now())
        current[url] = known
    if current != stored:
        with context.database.writing() as session:
            row = session.get_one(IssueRow, issue.id)
            row.linked = {url: entry.model_dump(mode="json") for url, entry in current.items()}
    return tuple(entry.linked for entry in current.values())


def _is_due(known: _Fetched, case: Case) -> bool:
    """GitHub sends no event when a gist is edited, so a command is how to ask for its new text."""
    if known.linked.fault and clock.now() - known.at > _RETRY_AFTER:
        return True
    return any(
        name in _COMMANDS_THAT_REFRESH
        for request in case.requests
        if request.pending and (request.is_maintainer or case.issue.is_by(request.by))
        for name, _ in request.commands
    )
