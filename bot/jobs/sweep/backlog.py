"""Brings a backlog into the store, from an export or from GitHub."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from itertools import islice, takewhile
from typing import TypeVar

from bot.callbacks import Progress
from bot.config.load import load_with_source
from bot.config.schema import CONFIG_PATH
from bot.errors import InputError
from bot.github.account import Account
from bot.github.records import Record
from bot.github.repository import RepositoryReader
from bot.github.shapes import IssueData, Payload, RepositoryData
from bot.jobs.context import Context
from bot.jobs.issue import payload_facts
from bot.jobs.issue.intake import remember_issue, remember_repository
from bot.jobs.issue.repository_state import config_in_force, reach
from bot.jobs.issue.screening import screen
from bot.jobs.projects import HOW_TO_NAME_IT, project_of_reports
from bot.jobs.retry import retrying
from bot.jobs.sweep.export import Export
from bot.jobs.sweep.selection import Selection
from bot.store import issues, sweeps
from bot.store.database import OneTransaction, Session
from bot.store.tables import GITHUB, IssueRow, RepositoryRow
from bot.triage.results import digest

_BATCH = 100  # on SQLite a service's webhook waits while a batch is written
_ISSUE_ADDRESS = re.compile(r"/([\w.-]+/[\w.-]+)/(?:issues|pull)/\d+$", re.ASCII)
Item = TypeVar("Item")


@dataclass(frozen=True)
class Entry:
    issue_id: int
    number: int
    digest: str  # changes when the issue does
    is_the_services: bool  # a service looks after it, and the sweep only reports what that found


@dataclass
class Backlog:
    repository: RepositoryRow
    entries: list[Entry] = field(default_factory=list)  # by number


def stored_issues(context: Context, backlog: Backlog) -> Iterator[tuple[Entry, IssueRow, Context]]:
    """The issues that are still there, each with a context that reads in the transaction that found it."""
    for batch in batches(backlog.entries):
        with context.database.reading() as session:
            found = issues.by_ids(session, [entry.issue_id for entry in batch])
            together = replace(context, database=OneTransaction(context.database, session))
            yield from (
                (entry, found[entry.issue_id], together) for entry in batch if entry.issue_id in found
            )


def from_export(context: Context, export: Export, selection: Selection, say: Progress) -> Backlog:
    records = [record for _, record in sorted(export.records.items(), reverse=True)]
    if selection.since or selection.until:
        _require(records, "created_at", "--since and --until need dates", "createdAt")
    if selection.labels:
        _require(records, "labels", "--label needs labels", "labels")
    repository = export_repository(context, export)
    _require_same_issues(context, repository, export)
    settle_project(context, repository, [record.issue for record in records], say)
    chosen = (record for record in records if selection.takes(record.issue))
    return _stored(context, repository, islice(chosen, selection.limit))


def from_github(
    context: Context, account: Account, full_name: str, selection: Selection, say: Progress
) -> Backlog:
    def read() -> tuple[RepositoryRow, list[IssueData]]:
        repository, reader = github_repository(context, account, full_name)
        say(f"Listing the issues of {repository.full_name}")
        return repository, list(islice(_listed(reader, selection), selection.limit))

    repository, listed = retrying(context, read, say)
    settle_project(context, repository, listed, say)
    return _stored(context, repository, map(Record, {issue.number: issue for issue in listed}.values()))


def settle_project(
    context: Context, repository: RepositoryRow, listed: Sequence[IssueData], say: Progress
) -> None:
    """Finds the library that the issues are about, unless someone has named it, and says which it is."""
    project = repository.project
    text = context.config_text if context.config else repository.config_text
    loaded = load_with_source(text, CONFIG_PATH, context.settings.runtimes, context.runtime)
    if not loaded.names_runtime:
        if not project:
            homes = Counter(found[1] for issue in listed if (found := _ISSUE_ADDRESS.search(issue.html_url)))
            home = max(homes, key=homes.__getitem__, default=None)
            project = project_of_reports([issue.body or "" for issue in listed], home, context.settings)
        say(
            f"Taking these for reports on {project}. --runtime names another library."
            if project
            else f"Nothing says which library these reports are about. {HOW_TO_NAME_IT}"
        )
    elif repository.source != GITHUB:
        project = loaded.config.runtime  # for the dashboard's reruns
    with context.database.writing() as session:
        session.get_one(RepositoryRow, repository.id).project = repository.project = project


def export_repository(context: Context, export: Export) -> RepositoryRow:
    with context.database.writing(lock="exports") as session:
        data = RepositoryData(id=0, full_name=sweeps.export_name(session, export.source, export.name))
        return remember_repository(session, data, None, export.source)


def github_repository(
    context: Context, account: Account, full_name: str
) -> tuple[RepositoryRow, RepositoryReader]:
    """Stores the repository, with its labels and config as they are now."""
    installation_id = account.installation_of(full_name)
    found = RepositoryReader.find(account.client(installation_id), full_name)
    with context.database.writing(lock="intake") as session:
        repository = remember_repository(session, found.data, installation_id)
    repository.files_read_at = None  # whoever runs a command again has often just added a label
    reader = reach(context, account, repository)
    if repository.config_fault and context.config is None:
        raise InputError(repository.config_fault)
    return repository, reader


def _listed(reader: RepositoryReader, selection: Selection) -> Iterator[IssueData]:
    query = {"state": selection.state, "sort": "created", "direction": "desc"}
    if labels := [name for name in selection.labels if "," not in name]:
        query["labels"] = ",".join(labels)
    listed: Iterable[IssueData] = map(
        IssueData.model_validate, reader.client.pages(f"{reader.path}/issues", **query)
    )
    if since := selection.since:
        listed = takewhile(lambda issue: issue.created_at.astimezone(UTC).date() >= since, listed)
    return filter(selection.takes, listed)


def _require(records: list[Record], key: str, need: str, gh_name: str) -> None:
    if records and not any(key in record.issue.model_fields_set for record in records):
        raise InputError(f"{need}, and this export has none. With `gh`, add {gh_name} to --json.")


def _require_same_issues(context: Context, repository: RepositoryRow, export: Export) -> None:
    """An export takes nothing away, so another repository's cannot take its place under the same numbers."""
    with context.database.reading() as session:
        for number, url in issues.addresses(session, repository.id):
            now = export.records[number].issue.html_url if number in export.records else ""
            if url and now and url.lower() != now.lower():
                raise InputError(
                    f"An earlier sweep of this file had {url[:200]} as #{number}, and now it is {now[:200]}. "
                    "Give another repository's export another name."
                )


def _stored(context: Context, repository: RepositoryRow, records: Iterable[Record]) -> Backlog:
    backlog = Backlog(repository)
    for batch in batches(sorted(records, key=lambda record: record.issue.number)):
        with context.database.writing(lock="intake") as session:
            current = session.get_one(RepositoryRow, repository.id)
            numbers = [record.issue.number for record in batch]
            rows = {row.number: row for row in issues.by_numbers(session, repository.id, numbers)}
            for record in batch:
                if entry := _store(context, session, current, record, rows.get(record.issue.number)):
                    backlog.entries.append(entry)
    return backlog


def _store(
    context: Context, session: Session, repository: RepositoryRow, record: Record, row: IssueRow | None
) -> Entry | None:
    """A new issue that a service has yet to see is left out: the service would take it for seen."""
    data, is_followed = record.issue, repository.caught_up_at is not None
    if row is None and is_followed and data.created_at >= repository.first_seen_at:
        return None
    is_the_services = row is not None and issues.is_the_services(row)
    if row is None or not is_the_services:
        was_adopted = row is not None and row.adopted
        text = row and (row.title, row.body)
        row = remember_issue(session, repository, data, row)
        if text and text != (row.title, row.body):
            screen(context, session, row, config_in_force(context, repository))
        row.adopted, row.thread = was_adopted, {}
        for comment in record.comments:
            payload_facts.note(row, "issue_comment", Payload(comment=comment))
    given = [one.model_dump(exclude_unset=True) for one in (data, *record.comments)]
    return Entry(row.id, row.number, digest(given), is_the_services)


def batches(items: Iterable[Item], size: int = _BATCH) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
