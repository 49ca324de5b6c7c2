"""What should be true of an issue, and the writes that would make it so."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter

from bot.reports.model import ChecklistHit, Environment
from bot.triage.facts import Commanded, Correction, RunRequest

ActionKind = Literal[
    "add-label",
    "remove-label",
    "assign",
    "unassign",
    "request-review",
    "close",
    "comment",
    "delete-comment",
    "transfer",
]
MAIN_COMMENT = "main"
COMMAND_RULE = "command"  # the rule of every action that a person asked for


@dataclass(frozen=True)
class Action:
    """One difference between GitHub and what should be. Actions are applied in order."""

    kind: ActionKind
    # A label, a login or a repository; the key of a comment to edit, or else to post; the id of one to delete.
    value: str
    reason: str
    rule: str
    body: str | None = None  # a comment's Markdown, without its marker
    original: int | None = None  # of a `close`, whose `value` is GitHub's state reason, as a duplicate


@dataclass(frozen=True)
class SuggestedLabel:
    label: str
    confidence: float
    words: tuple[str, ...] = ()  # the report's, that weigh most for it
    settled: bool = False  # a person has added it or taken it off


@dataclass(frozen=True)
class SuggestedOwner:
    login: str
    reason: str


@dataclass(frozen=True)
class Plan:
    fields: dict[str, str]  # the form's answers, by each field's id or else its label
    environment: Environment
    kind: str | None = None  # one of bug, build/install, performance, support, feature or docs
    symptoms: tuple[str, ...] = ()  # the checklists that match
    checklist: tuple[ChecklistHit, ...] = ()  # where each matches
    routes: tuple[str, ...] = ()
    # What Reprobot stands behind, already there or not; so too assignees and reviewers.
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()
    diagnosis: str | None = None  # the id of a known problem, or of what the report lacks
    script: str | None = None
    repairs: tuple[str, ...] = ()  # what pasting broke in the script, and was mended
    comment: str | None = None  # the main comment, as Markdown
    security: bool = False  # only people with write access and the security owners may see its details
    security_report: bool = False  # the reporter said so, and not a run alone
    security_owners: tuple[str, ...] = ()
    awaiting_reporter: bool = False
    duplicate_of: int | None = None
    commanded: tuple[Commanded, ...] = ()
    actions: tuple[Action, ...] = ()  # the writes that are still needed
    runs: tuple[RunRequest, ...] = ()  # to start, before the actions: a command is done once it is answered
    approved_runs: tuple[str, ...] = ()  # keys of runs that awaited approval, also to start
    completed_at: datetime | None = None  # the issue's, for the release watch
    suggested_labels: tuple[SuggestedLabel, ...] = ()  # best first, whether applied or not
    suggested_owners: tuple[SuggestedOwner, ...] = ()
    withheld_labels: dict[str, str] = field(default_factory=dict)  # that a rule would add, and why not
    belongs_in: str | None = None  # another repository
    likely_duplicate_of: int | None = None
    questions: tuple[str, ...] = ()  # the parts of the comment that ask something of the reporter
    verdict_outdated: bool = False  # its script, version or statement has changed since the verdict's run
    statement: str | None = None
    corrections: tuple[Correction, ...] = ()  # oldest first
    restricted_at: datetime | None = None  # as it was when this was made
    lifts_restriction: bool = False
    refusals: dict[str, str] = field(default_factory=dict)  # why a request is not carried out, by its key

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = _PLAN.dump_python(self, mode="json")
        return result

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Plan":
        return _PLAN.validate_python(data)


_PLAN = TypeAdapter(Plan)
