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
# GitHub gives gists only to callers with no token, 60 an hour for an address.
_MINUTES_BETWEEN_TRIES = (5, 20, 60, 240)
_COMMANDS_THAT_REFRESH = {"repro", "retriage"}


class Fetched(BaseModel):
    linked: Linked
    at: datetime
    tries: int = 1

    @property
    def next_try(self) -> datetime | None:
        waits = _MINUTES_BETWEEN_TRIES[self.tries - 1 :] if self.linked.may_pass else ()
        return self.at + timedelta(minutes=waits[0]) if waits else None


def linked_scripts(context: Context, issue: IssueRow, case: Case, client: Client) -> tuple[Linked, ...]:
    stored = {url: Fetched.model_validate(entry) for url, entry in issue.linked.items()}
    current = {}
    for url in case.report.links_to_fetch:
        known = stored.get(url)
        if known is None or _is_due(known, case):
            linked = fetch_linked(url, client, context.settings)
            # A script that was had once outlives an outage or a deleted gist, as its verdict does.
            keeps_old = known and known.linked.files and linked.fault
            tries = known.tries + 1 if known else 1
            known = Fetched(
                linked=known.linked if known and keeps_old else linked, at=clock.now(), tries=tries
            )
        current[url] = known
    if current != stored:
        with context.database.writing() as session:
            row = session.get_one(IssueRow, issue.id)
            row.linked = {url: entry.model_dump(mode="json") for url, entry in current.items()}
    return tuple(entry.linked for entry in current.values())


def fetched_for(context: Context, issue_id: int) -> list[Fetched]:
    with context.database.reading() as session:
        issue = session.get(IssueRow, issue_id)
        return [Fetched.model_validate(entry) for entry in issue.linked.values()] if issue else []


def next_fetch(context: Context, issue_id: int) -> datetime | None:
    """When to try again for a script that GitHub has failed to hand over."""
    return min(filter(None, (one.next_try for one in fetched_for(context, issue_id))), default=None)


def _is_due(known: Fetched, case: Case) -> bool:
    """GitHub sends no event when a gist is edited, so a command is how to ask for its new text."""
    if known.linked.fault and clock.now() >= (known.next_try or known.at + _RETRY_AFTER):
        return True
    return any(
        name in _COMMANDS_THAT_REFRESH
        for request in case.requests
        if request.pending and (request.is_maintainer or case.issue.is_by(request.by))
        for name, _ in request.commands
    )
