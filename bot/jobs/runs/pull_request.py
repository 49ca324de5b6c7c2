"""Reads, with no more than read access, the reports that a pull request says it fixes."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from bot.config.profile import Profile
from bot.config.schema import Config
from bot.errors import InputError
from bot.github.faults import Missing
from bot.github.linked import fetch_linked
from bot.github.repository import RepositoryReader
from bot.github.shapes import IssueData
from bot.github.thread import read_thread
from bot.reports.closing import closed_by
from bot.reports.model import Report
from bot.settings import Settings
from bot.triage.case import open_case
from bot.triage.facts import Facts, Repository

MOST_ISSUES = 100


def issues_fixed_by(reader: RepositoryReader, number: int) -> tuple[int, ...]:
    """From its title, its description and its commits' messages. An issue's number stands for itself."""
    try:
        data = IssueData.model_validate(reader.client.get(f"{reader.path}/issues/{number}"))
    except Missing:
        raise InputError(f"{reader.data.full_name} has no pull request or issue {number}.") from None
    if not data.is_pull_request:
        return (number,)
    texts = [data.title, data.body or ""]
    with suppress(Missing):  # a server without this API, such as an emulator
        texts += (
            one["commit"]["message"] for one in reader.client.pages(f"{reader.path}/pulls/{number}/commits")
        )
    numbers = closed_by(reader.data.full_name, *texts)
    if len(numbers) > MOST_ISSUES:
        raise InputError(f"#{number} names {len(numbers):,} issues. The limit is {MOST_ISSUES}.")
    return numbers


def read_issue(
    reader: RepositoryReader,
    number: int,
    forms: tuple[str, ...],
    config: Config,
    profile: Profile,
    settings: Settings,
) -> Report | None:
    """As triage reads it, with its author's replies and linked scripts. None if there is no such issue."""
    try:
        thread = read_thread(reader, number, "")
    except Missing:
        return None
    if thread is None or thread.issue.is_pull_request:
        return None
    no_commands = datetime.max.replace(tzinfo=UTC)
    facts = Facts(thread.issue, Repository(forms=forms), comments=thread.comments, commands_since=no_commands)
    links = open_case(facts, config, profile).report.links_to_fetch
    linked = tuple(fetch_linked(url, reader.client, settings) for url in links)
    return open_case(replace(facts, linked=linked), config, profile).report
