"""What the rules want, before it is compared with what is there."""

from dataclasses import dataclass, field

from bot.reports.model import ChecklistHit
from bot.triage.facts import RunRequest
from bot.triage.plan import Action, SuggestedLabel, SuggestedOwner


@dataclass(frozen=True)
class Why:
    rule: str
    reason: str


@dataclass(frozen=True)
class Claim:
    """People of whom one should be assigned."""

    people: tuple[str, ...]
    why: Why
    displaces: bool = False  # strong enough to replace Reprobot's earlier choice


@dataclass(frozen=True)
class Message:
    """A comment of its own, posted once."""

    key: str
    body: str
    why: Why


@dataclass
class Draft:
    checklist: list[ChecklistHit] = field(default_factory=list)
    is_crash_report: bool = False
    routes: dict[str, str] = field(default_factory=dict)  # each with why it was taken
    is_security_report: bool = False  # the reporter says so, and the public may hear of it
    is_memory_corruption: bool = False  # a run showed it, and the public may not
    claims: list[Claim] = field(default_factory=list)  # the strongest first
    labels: dict[str, Why] = field(default_factory=dict)
    spent_labels: list[str] = field(default_factory=list)  # ours, to come off even on a quiet issue
    assignees: dict[str, Why] = field(default_factory=dict)
    unassign: dict[str, Why] = field(default_factory=dict)
    reviewers: dict[str, Why] = field(default_factory=dict)
    diagnosis: str | None = None
    asks_reporter: bool = False
    awaiting_reporter: bool = False
    runs: list[RunRequest] = field(default_factory=list)
    approved_runs: list[str] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)  # of the main comment
    comment_can_wait: bool = False  # a run will soon give it more to say
    news: list[Message] = field(default_factory=list)  # of a change in the main comment
    notices: list[Message] = field(default_factory=list)  # of the repository, so even on a quiet issue
    replies: list[Message] = field(default_factory=list)
    firm_labels: set[str] = field(default_factory=set)  # by a run or the repository's own config: no guesses
    likely_labels: list[str] = field(default_factory=list)  # sure enough to route by, if not to add
    withheld_labels: dict[str, str] = field(default_factory=dict)  # each with why
    suggested_labels: list[SuggestedLabel] = field(default_factory=list)
    handled_similar: dict[str, float] = field(default_factory=dict)  # confidence by login, best first
    suggested_owners: dict[str, SuggestedOwner] = field(default_factory=dict)  # by lower-case login
    belongs_in: str | None = None
    questions: list[str] = field(default_factory=list)  # to the reporter, as `sections` has them
    closing: Action | None = None  # only ever by a maintainer's command
    refusals: dict[str, str] = field(default_factory=dict)  # by the key of the request
    lifts_restriction: bool = False
    suspects: dict[str, bool] = field(default_factory=dict)  # source paths, and whether each is nearly sure

    @property
    def is_private(self) -> bool:
        """Whether what the runs found must not be said on GitHub."""
        return self.is_security_report or self.is_memory_corruption

    @property
    def symptoms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(hit.checklist for hit in self.checklist))
