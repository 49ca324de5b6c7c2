"""Reads a repository's past issues, and tells what people did on each from what Reprobot did."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from bot import clock
from bot.github.records import issue_of
from bot.github.repository import RepositoryFiles, RepositoryReader
from bot.github.shapes import IssueData
from bot.jobs.context import Context
from bot.learning.examples import MOST_EXAMPLES
from bot.store import actions, issues
from bot.store.tables import ActionRow, RepositoryRow
from bot.triage.facts import Repository
from bot.triage.history import PastIssue

_MOST_LISTED = 30_000  # 300 requests. Pull requests are in the same list.
_DAY = 86_400


def past_issues(
    context: Context, repository: RepositoryRow, reader: RepositoryReader, before_each: Callable[[], None]
) -> list[PastIssue]:
    """The newest ones. `before_each` may wait, or raise to stop."""
    listed = list(islice(_listed(reader, before_each), MOST_EXAMPLES))
    ours: defaultdict[int, list[ActionRow]] = defaultdict(list)
    with context.database.reading() as session:
        for number, action in actions.unasked_additions(session, repository.id):
            ours[number].append(action)
        stored = issues.numbers(session, repository.id)
    forgotten_before = clock.ago(context.limits.keep_closed_days * _DAY)
    return [
        _past_issue(data, ours[data.number])
        for data in listed
        # The log of our writes goes with a pruned issue, and then nothing tells whose its labels are.
        if data.number in stored or not repository.first_seen_at <= data.created_at < forgotten_before
    ]


def facts_for_learning(stored_files: dict[str, Any]) -> Repository:
    files = RepositoryFiles.model_validate(stored_files)
    return Repository(labels=files.labels, forms=files.forms)


def _listed(reader: RepositoryReader, before_each: Callable[[], None]) -> Iterator[IssueData]:
    seen = set()  # a list that grows while it is paged through repeats an issue
    pages = reader.client.pages(f"{reader.path}/issues", state="all", sort="created", direction="desc")
    for data in map(IssueData.model_validate, islice(pages, _MOST_LISTED)):
        before_each()
        if not data.is_pull_request and data.number not in seen:
            seen.add(data.number)
            yield data


def _past_issue(data: IssueData, ours: list[ActionRow]) -> PastIssue:
    issue = issue_of(data)
    labels = [action for action in ours if action.kind == "add-label"]
    return PastIssue(
        issue,
        our_labels=frozenset(action.value for action in labels),
        removed_labels=frozenset(action.value for action in labels if action.undone_by) - set(issue.labels),
        our_assignees=frozenset(
            login
            for login in issue.assignees
            if any(action.kind == "assign" and action.value.lower() == login.lower() for action in ours)
        ),
    )
