"""What people have decided on an issue, and so what is left to Reprobot."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.config.schema import Config
from bot.triage.commands import arguments
from bot.triage.commands.requests import Request
from bot.triage.facts import Change, Facts
from bot.triage.label_names import label_names, plain

MAX_ASSIGNEES = 10  # GitHub's limit
MAX_LABEL_LENGTH = 50

Said = list[tuple[Request, str, str]]  # maintainers' commands, oldest first


@dataclass(frozen=True)
class Decisions:
    settled_labels: frozenset[str]  # in their plain spelling: a person added or removed each
    their_labels: tuple[str, ...]  # once pending commands are carried out
    our_labels: tuple[str, ...]
    commanded_labels: dict[str, tuple[bool, str]]  # by pending commands: whether to add, and who said so
    assignee_settled: bool
    our_assignees: tuple[str, ...]  # the latest last
    quiet: bool
    duplicate_of: int | None


def decisions_in(facts: Facts, config: Config, requests: tuple[Request, ...]) -> Decisions:
    issue = facts.issue
    said = [
        (request, *command) for request in requests if request.is_maintainer for command in request.commands
    ]
    label_history = [change for change in facts.history if change.kind in {"labeled", "unlabeled"}]
    assignee_history = [change for change in facts.history if change.kind in {"assigned", "unassigned"}]

    labels = {plain(label) for label in _by_people(issue.labels, label_history)}
    commanded = {}
    for request, label, add in _labels_named(said, facts, config):
        labels.add(plain(label))
        if request.pending and not overtaken(request, label, label_history):
            commanded[label] = (add, request.by)
    people = _by_people(issue.assignees, assignee_history) | set(_people_named(said, facts, assignee_history))

    named = {label.lower() for label in commanded}
    staying = [label for label in issue.labels if plain(label) in labels and label.lower() not in named]
    order = {change.value.lower(): index for index, change in enumerate(assignee_history)}
    ours = (login for login in issue.assignees if login.lower() not in people)
    return Decisions(
        settled_labels=frozenset(labels),
        their_labels=(*staying, *(label for label, (add, _) in commanded.items() if add)),
        our_labels=tuple(label for label in issue.labels if plain(label) not in labels),
        commanded_labels=commanded,
        assignee_settled=bool(people),
        our_assignees=tuple(sorted(ours, key=lambda login: order[login.lower()])),
        quiet=_is_quiet(said),
        duplicate_of=_duplicate_of(said, facts, config),
    )


def overtaken(request: Request, value: str, history: Iterable[Change]) -> bool:
    """Whether a person changed this label or assignee on GitHub while the command waited."""
    return any(
        not change.ours and change.at > request.at and change.value.lower() == value.lower()
        for change in history
    )


def original(argument: str, facts: Facts) -> int | None:
    number = arguments.issue_number(argument, facts.repository.url)
    return None if number == facts.issue.number else number


def why_no_original(number: int, facts: Facts) -> str | None:
    """Two issues must not be each other's duplicates."""
    first = facts.repository.original_of(number)
    return f"#{number} is itself a duplicate of #{first}" if first else None


def _duplicate_of(said: Said, facts: Facts, config: Config) -> int | None:
    """The last mark, unless a person has since undone it on GitHub."""
    marks = {plain(label) for label in config.labels.duplicate}
    undone = [
        change.at
        for change in facts.history
        if change.kind in {"reopened", "unmarked_as_duplicate"}
        or (change.kind == "unlabeled" and plain(change.value) in marks)
    ]
    for request, name, argument in reversed(said):
        is_mark = name == "duplicate" or (name == "close" and not facts.issue.open)
        if is_mark and (number := original(arguments.without_duplicate(argument), facts)):
            if any(at > request.at for at in undone):
                return None
            if facts.repository.original_of(number) != facts.issue.number and not (
                request.pending and why_no_original(number, facts)
            ):
                return number
    return None


def existing_label(typed: str, facts: Facts) -> str | None:
    if len(typed) > MAX_LABEL_LENGTH:
        return None
    return label_names(facts.issue.labels).find([typed]) or label_names(facts.repository.labels).find([typed])


def _by_people(present: Iterable[str], history: list[Change]) -> set[str]:
    """In lower case. Where the issue differs from what our own writes left, someone else was at work."""
    last = {change.value.lower(): change.kind in {"labeled", "assigned"} for change in history}
    left_by_us = {value for value, added in last.items() if added}
    theirs = {change.value.lower() for change in history if not change.ours}
    return theirs | (left_by_us ^ {value.lower() for value in present})


def _labels_named(said: Said, facts: Facts, config: Config) -> Iterator[tuple[Request, str, bool]]:
    names = label_names(facts.repository.labels)
    for request, name, argument in said:
        if name == "label":
            for typed, add in arguments.labels(argument, names):
                # One that Reprobot only plans to create can be turned down too.
                if label := existing_label(typed, facts) or (None if add else typed):
                    yield request, label, add
        elif (
            name == "duplicate"
            and (number := original(argument, facts))
            and not (request.pending and why_no_original(number, facts))
            and (label := names.find(config.labels.duplicate))
        ):
            yield request, label, True


def _people_named(said: Said, facts: Facts, history: list[Change]) -> Iterator[str]:
    """In lower case. An `/assign` that had to be refused has decided nothing."""
    once_assigned = {change.value.lower() for change in history}
    for request, name, argument in said:
        logins = arguments.logins(argument, request.by) if name in {"assign", "unassign"} else None
        for login in (logins or ())[:MAX_ASSIGNEES]:
            if name == "unassign" or login.lower() in once_assigned or facts.repository.is_assignable(login):
                yield login.lower()


def _is_quiet(said: Said) -> bool:
    quiet = False
    for _, name, argument in said:
        if name in {"quiet", "retriage"}:
            quiet = name == "quiet" and argument.lower() != "off"
    return quiet
