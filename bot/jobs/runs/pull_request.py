"""Reads, with no more than read access, the reports that a pull request says it fixes."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from bot.comments.marker import unmark
from bot.config.profile import Profile
from bot.config.schema import Config
from bot.errors import InputError, ReprobotError
from bot.github.faults import Missing, Refused
from bot.github.linked import fetch_linked
from bot.github.repository import RepositoryReader, role_of
from bot.github.shapes import IssueData
from bot.github.thread import read_thread
from bot.reports.closing import closed_by
from bot.settings import Settings
from bot.triage.case import Case, open_case
from bot.triage.commands.requests import MAINTAINER
from bot.triage.facts import Comment, Facts, Repository, at_least

MOST_ISSUES = 100  # that `check-fix` runs for one pull request
_LINKED_ISSUES = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    closingIssuesReferences(first: 100) { totalCount nodes { number repository { nameWithOwner } } }
  } }
}"""


def issues_fixed_by(reader: RepositoryReader, number: int) -> tuple[int, ...]:
    """From its title, description, commits' messages and sidebar. An issue's number stands for itself."""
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
    named = (one for one in numbers if not _is_pull_request(reader, one))
    return tuple(dict.fromkeys([*named, *_linked_in_the_sidebar(reader, number)]))


def _is_pull_request(reader: RepositoryReader, number: int) -> bool:
    with suppress(Missing):
        return IssueData.model_validate(reader.client.get(f"{reader.path}/issues/{number}")).is_pull_request
    return False


def _linked_in_the_sidebar(reader: RepositoryReader, number: int) -> list[int]:
    """Only GraphQL knows them, and it answers nobody without a token."""
    owner, _, name = reader.data.full_name.partition("/")
    try:
        answer = reader.client.graphql(_LINKED_ISSUES, owner=owner, name=name, number=number)
    except Refused as refusal:
        cure = "Set REPROBOT_GITHUB_TOKEN, or name the issue in place of the pull request."
        raise ReprobotError(f"The issues that #{number} links to cannot be read. {cure} {refusal}") from None
    linked = answer["repository"]["pullRequest"]["closingIssuesReferences"]
    if linked["totalCount"] > MOST_ISSUES:
        raise InputError(f"#{number} names {linked['totalCount']:,} issues. The limit is {MOST_ISSUES}.")
    here = reader.data.full_name
    return [one["number"] for one in linked["nodes"] if one and one["repository"]["nameWithOwner"] == here]


def read_issue(
    reader: RepositoryReader,
    number: int,
    forms: tuple[str, ...],
    config: Config,
    profile: Profile,
    settings: Settings,
) -> Case | None:
    """As triage reads it, with its author's replies, linked scripts and corrections. None if there is no such issue."""
    try:
        thread = read_thread(reader, number, "")
    except Missing:
        return None
    if thread is None or thread.issue.is_pull_request:
        return None
    no_commands = datetime.max.replace(tzinfo=UTC)
    comments = tuple(_keyed(reader, comment) for comment in thread.comments)
    facts = Facts(thread.issue, Repository(forms=forms), comments=comments, commands_since=no_commands)
    case = open_case(facts, config, profile)
    linked = tuple(fetch_linked(url, reader.client, settings) for url in case.report.links_to_fetch)
    return open_case(replace(facts, linked=linked), config, profile) if linked else case


def _keyed(reader: RepositoryReader, comment: Comment) -> Comment:
    """This token may not be Reprobot's, so any bot's or maintainer's comment with our marker counts as ours."""
    key, body = unmark(comment.body)
    is_ours = key and (
        comment.by_bot or at_least(role_of(reader.client, reader.data.full_name, comment.author), MAINTAINER)
    )
    return replace(comment, key=key, body=body) if is_ours else comment
