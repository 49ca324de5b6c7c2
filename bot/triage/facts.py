"""All that is known about an issue. A Plan is a pure function of this and the config."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from bot.findings import Device, SuiteRun, Verdict
from bot.reports.model import Linked

if TYPE_CHECKING:  # NumPy would be a tenth of the start-up of `reprobot repro`
    from bot.learning.model import Model

Role = Literal["none", "read", "triage", "write", "maintain", "admin"]
ChangeKind = Literal[
    "labeled",
    "unlabeled",
    "assigned",
    "unassigned",
    "review_requested",
    "review_request_removed",
    "closed",
    "reopened",
    "unmarked_as_duplicate",
]
Origin = Literal["triage", "command", "watch", "sweep"]  # what asked for a run
CorrectionName = Literal["expect", "adopt", "withdraw"]
RunState = Literal["awaiting-approval", "queued", "running", "done", "cancelled", "failed"]

_ROLE_ORDER: tuple[Role, ...] = get_args(Role)
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def at_least(role: Role, needed: Role) -> bool:
    return _ROLE_ORDER.index(role) >= _ROLE_ORDER.index(needed)


@dataclass(frozen=True)
class Issue:
    """An issue or pull request as it stands now."""

    title: str
    body: str = ""
    number: int = 0
    author: str = ""
    open: bool = True
    locked: bool = False
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    created_at: datetime = LONG_AGO
    is_pull_request: bool = False
    draft: bool = False
    reviewers: tuple[str, ...] = ()  # asked for now; a team is `org/slug`
    changed_paths: tuple[str, ...] = ()  # a rename gives both its names
    changed_paths_complete: bool = True  # GitHub lists at most 3,000 files
    changed_lines: int | None = None
    proposed_config: str | None = None  # the config's new text, when a pull request changes it
    completed_at: datetime | None = None  # when it was closed, unless as not planned or as a duplicate

    def is_by(self, login: str) -> bool:
        return bool(login) and login.lower() == self.author.lower()


@dataclass(frozen=True)
class Repository:
    """None means unknown, as on the command line. The lookups may cost a request, so ask only when needed."""

    full_name: str = ""
    url: str = ""
    private: bool = False
    labels: tuple[str, ...] | None = None
    codeowners: str | None = None
    forms: tuple[str, ...] = ()  # the YAML text of its issue forms
    private_reporting: bool | None = None
    load: Mapping[str, int] = field(default_factory=dict)  # open items for each lower-case login
    role_of: Callable[[str], Role] = lambda login: "none"
    is_assignable: Callable[[str], bool] = lambda login: True
    path_exists: Callable[[str], bool | None] = lambda path: None  # a file or folder of the default branch
    recent_authors: Callable[[str], tuple[str, ...]] = lambda path: ()  # a login for each change to the path
    sibling: Callable[[str], "Repository | None"] = lambda full_name: None  # another that Reprobot can reach
    labels_in_use: tuple[str, ...] = ()  # those that people have put on past issues
    has_issue: Callable[[int], bool] = lambda number: True  # by that number, and no pull request
    original_of: Callable[[int], int | None] = lambda number: None  # if that issue is a duplicate itself


@dataclass(frozen=True)
class Change:
    """One entry of the issue's history."""

    kind: ChangeKind
    value: str  # a label, a login, or GitHub's state reason
    actor: str
    ours: bool
    at: datetime


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    at: datetime
    key: str | None = None  # set on Reprobot's own comments alone; the body is then without its marker
    by_bot: bool = False


@dataclass(frozen=True)
class Order:
    """A command, such as `/label bug`, that a signed-in maintainer gave outside the thread."""

    id: int
    by: str
    role: Role
    text: str
    at: datetime
    done: bool = False


@dataclass(frozen=True)
class Commanded:
    """A maintainer's commands as they were answered. The comment may since have been edited or deleted."""

    comment_id: int
    by: str
    at: datetime
    commands: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Correction:
    """One that a maintainer has made, by the command of that name."""

    key: str
    name: CorrectionName
    value: str | None  # the statement, the script, or nothing for a withdrawal; None undoes the last one
    by: str
    at: datetime


@dataclass(frozen=True)
class RunRequest:
    key: str  # asking again under the same key starts nothing
    kind: Literal["repro", "suite"] = "repro"
    versions: tuple[str, ...] = ()  # empty: the usual ones
    device: Device = "cpu"
    areas: tuple[str, ...] = ()
    requested_by: str | None = None  # None: Reprobot itself
    needs_approval: bool = False
    reason: str = ""
    origin: Origin | None = None  # if not given, it and the next two are read from the key
    script: str | None = None  # the `script_key` of the report that is run
    command: str | None = None  # the key of the comment or order that asked for it
    supplied: str | None = None  # somebody else's script, run in place of the report's
    expected: str | None = None  # a statement that is only tried, and not made

    def __post_init__(self) -> None:
        if self.origin is None:
            for name, value in _told_by_key(self.key).items():
                object.__setattr__(self, name, value)

    @property
    def is_proposal(self) -> bool:
        """Its result becomes the report's only once a maintainer takes up its script or its statement."""
        return bool(self.supplied or self.expected)

    @property
    def is_usual(self) -> bool:
        """It runs the script on a CPU, on the reported, latest and nightly builds."""
        return self.kind == "repro" and self.device == "cpu" and not (self.versions or self.is_proposal)

    @property
    def is_automatic(self) -> bool:
        """It is the usual run, and no person asked for it."""
        return self.is_usual and self.origin != "command"

    def repeats(self, earlier: "RunRequest") -> bool:
        """Whether it does the same as a run that triage or a sweep asked for."""
        same = ("kind", "device", "versions", "script")
        return earlier.origin in {"triage", "sweep"} and all(
            getattr(self, name) == getattr(earlier, name) for name in same
        )


def _told_by_key(key: str) -> dict[str, str]:
    """What a request that release 0.1.0 stored holds in its key alone."""
    prefix, _, rest = key.partition(":")
    if prefix in {"comment", "order"}:
        return {"origin": "command", "command": f"{prefix}:{rest.partition(':')[0]}"}
    if prefix in {"auto", "gpu"}:
        return {"origin": "triage", "script": rest}
    return {"origin": prefix if prefix in {"watch", "sweep"} else "triage"}


@dataclass(frozen=True)
class RunRecord:
    request: RunRequest
    state: RunState
    at: datetime = LONG_AGO
    verdict: Verdict | None = None  # as far as the run got
    suite: tuple[SuiteRun, ...] = ()
    has_worker: bool = True  # whether any live worker serves its queue

    @property
    def goes_on(self) -> bool:
        return self.state in {"queued", "running"}

    @property
    def final_verdict(self) -> Verdict | None:
        """The only verdict that may stand, or be said on GitHub.

        One with steps to come is shown beside its run in the dashboard, and nowhere else. A run that has
        seen the fault stores a final verdict at once, and a fuller one at its end.
        """
        return self.verdict if self.verdict and not self.verdict.pending else None


@dataclass(frozen=True)
class Facts:
    issue: Issue
    repository: Repository = field(default_factory=Repository)
    history: tuple[Change, ...] = ()  # oldest first, as are comments, orders and runs
    comments: tuple[Comment, ...] = ()
    posted_keys: frozenset[str] = frozenset()  # of every comment we ever posted here, deleted ones too
    orders: tuple[Order, ...] = ()
    commanded: tuple[Commanded, ...] = ()  # from the last Plan, as is the next
    was_security_report: bool = False
    runs: tuple[RunRecord, ...] = ()
    can_run: bool = False  # whether a requested run will really be started
    same_crash_as: tuple[int, ...] = ()  # earlier issues with the same signature
    likely_duplicate_of: int | None = None  # a confident match by text
    config_fault: str | None = None  # set for the one issue that is to say the config broke
    commands_since: datetime = LONG_AGO  # older comments were not written to Reprobot
    runtimes: Path | None = None  # the operator's own profiles, which a proposed config may name
    dashboard_url: str | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    unserved_devices: frozenset[Device] = frozenset()  # on which a new run would wait for a worker
    linked: tuple[Linked, ...] = ()  # what was fetched from the report's `links_to_fetch`
    refused_transfers: frozenset[str] = frozenset()  # repositories, in lower case
    model: "Model | None" = None  # learned from the repository's past issues
    fixes: tuple[tuple[int, Verdict], ...] = ()  # by number, the public issues that a pull request fixes
    corrections: tuple[Correction, ...] = ()  # from the last Plan
    restricted_at: datetime | None = None  # when its text was last seen to be a security report
    restricted_mentions: frozenset[int] = frozenset()  # restricted issues that our comment here names

    @property
    def talk(self) -> list[Comment]:
        """The comments that people wrote."""
        return [comment for comment in self.comments if not comment.key and not comment.by_bot]

    @property
    def said_keys(self) -> frozenset[str]:
        """Of our comments, whether the log has them or only the thread."""
        return self.posted_keys | {comment.key for comment in self.comments if comment.key}
