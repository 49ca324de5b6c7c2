"""Gives triage the scripts that a report links to, and stores them so that each is fetched once."""

from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel

from bot import clock
from bot.config.schema import Config
from bot.github.linked import fetch_linked
from bot.github.repository import RepositoryReader
from bot.jobs.context import Context
from bot.reports.model import Linked
from bot.store.tables import IssueRow
from bot.triage.case import Case, open_case
from bot.triage.facts import Facts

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


def open_with_links(
    context: Context, issue: IssueRow, facts: Facts, config: Config, reader: RepositoryReader | None
) -> Case:
    """Reads the report with the stored scripts, and a second time only if its links now give others."""
    stored = {url: Fetched.model_validate(entry) for url, entry in issue.linked.items()}
    facts = replace(facts, linked=tuple(entry.linked for entry in stored.values()))
    case = open_case(facts, config, context.profile(config))
    if reader is None or facts.issue.is_pull_request:
        return case
    current = {}
    for url in case.report.links_to_fetch:
        known = stored.get(url)
        if known is None or _is_due(known, case):
            linked = fetch_linked(url, reader.client, context.settings)
            # A script that was had once outlives an outage or a deleted gist, as its verdict does.
            keeps_old = known and known.linked.files and linked.fault
            tries = known.tries + 1 if known else 1
            known = Fetched(
                linked=known.linked if known and keeps_old else linked, at=clock.now(), tries=tries
            )
        current[url] = known
    if current != stored:
        issue.linked = {url: entry.model_dump(mode="json") for url, entry in current.items()}
        with context.database.writing() as session:
            session.get_one(IssueRow, issue.id).linked = issue.linked
    scripts = tuple(entry.linked for entry in current.values())
    return (
        case if scripts == facts.linked else open_case(replace(facts, linked=scripts), config, case.profile)
    )


def next_fetch(issue: IssueRow) -> datetime | None:
    """When to try again for a script that GitHub has failed to hand over."""
    tries = (Fetched.model_validate(entry).next_try for entry in issue.linked.values())
    return min(filter(None, tries), default=None)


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
