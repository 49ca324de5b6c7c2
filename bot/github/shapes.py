"""The parts of GitHub's JSON that we read. Webhooks and the REST API share these shapes."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from bot import clock

Id = Annotated[int, Field(ge=0, lt=2**63)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]
FULL_NAME = r"^[\w.-]+/[\w.-]+$"
GHOST = "ghost"  # GitHub's name for a deleted account


def _those_with(key: str) -> BeforeValidator:
    """Reads a list as loosely as GitHub describes it: it may be null, and an item null, bare text or keyless."""

    def read(items: object) -> object:
        if not isinstance(items, list | None):
            return items
        objects = ({key: item} if isinstance(item, str) else item for item in items or () if item is not None)
        return [item for item in objects if not isinstance(item, dict) or key in item]

    return BeforeValidator(read)


def _now() -> datetime:
    return clock.now()


class User(BaseModel):
    login: str = GHOST
    type: str = "User"


def login_of(user: User | None) -> str:
    return user.login if user else GHOST


class Label(BaseModel):
    name: str


class Team(BaseModel):
    slug: str = ""


class Branch(BaseModel):
    ref: str = ""
    sha: str = ""


class RepositoryData(BaseModel):
    id: Id
    full_name: str = Field(pattern=FULL_NAME)
    html_url: str = ""
    private: bool = False
    archived: bool = False
    has_issues: bool = True
    node_id: str = ""
    default_branch: str = "main"
    pushed_at: Time | None = None


class IssueData(BaseModel):
    """An issue, or a pull request in either of its two forms."""

    number: Id
    node_id: str = ""
    title: str = ""
    body: str | None = None
    user: User | None = None
    state: Literal["open", "closed"] = "open"
    state_reason: str | None = None
    closed_at: Time | None = None
    locked: bool = False
    draft: bool | None = None
    labels: Annotated[list[Label], _those_with("name")] = []
    assignees: Annotated[list[User], _those_with("login")] = []
    comments: int | None = None
    html_url: str = ""
    repository_url: str = ""
    created_at: Time = Field(default_factory=_now)
    updated_at: Time = Field(default_factory=_now)
    pull_request: dict[str, Any] | None = None
    base: Branch | None = None
    head: Branch | None = None
    requested_reviewers: Annotated[list[User], _those_with("login")] = []
    requested_teams: Annotated[list[Team], _those_with("slug")] = []
    changed_files: int = 0
    additions: int = 0
    deletions: int = 0

    @property
    def is_pull_request(self) -> bool:
        return self.pull_request is not None or self.head is not None

    def is_in(self, full_name: str) -> bool:
        return self.repository_url.lower().endswith(f"/{full_name.lower()}")


class CommentData(BaseModel):
    id: Id
    user: User | None = None
    body: str | None = None
    created_at: Time = Field(default_factory=_now)
    updated_at: Time = Field(default_factory=_now)


class ChangeData(BaseModel):
    """Whom or what an entry of an issue's history is about."""

    label: Label | None = None
    assignee: User | None = None
    requested_reviewer: User | None = None
    requested_team: Team | None = None

    def subject(self, organisation: str) -> str | None:
        if self.label:
            return self.label.name
        if self.requested_team and self.requested_team.slug:
            return f"{organisation}/{self.requested_team.slug}"
        person = self.assignee or self.requested_reviewer
        return person.login if person else None


class EventData(ChangeData):
    event: str
    actor: User | None = None
    assigner: User | None = None
    created_at: Time


class Reference(BaseModel):
    id: Id


class Payload(ChangeData):
    action: str = ""
    ref: str = ""  # of a push
    sender: User | None = None
    installation: Reference | None = None
    repository: RepositoryData | None = None
    repositories: list[RepositoryData] = []  # of a new installation
    repositories_added: list[RepositoryData] = []
    repositories_removed: Annotated[list[Reference], _those_with("id")] = []
    issue: IssueData | None = None
    pull_request: IssueData | None = None
    comment: CommentData | None = None
