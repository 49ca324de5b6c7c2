"""What the fake GitHub holds, and what people can do there. Each change leaves a webhook in `outbox`."""

import itertools
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bot import clock
from bot.github.manifest import manifest

APP_ID = 77
APP_LOGIN = "reprobot[bot]"
WORKFLOWS = "github-actions[bot]"
ROLES = ("none", "read", "triage", "write", "maintain", "admin")
CAN_BE_ASSIGNED = {"triage", "write", "maintain", "admin"}

_PERMISSION_BY_PART = {
    "contents": "contents",
    "commits": "contents",
    "issues": "issues",
    "pulls": "pull_requests",
}
new_id = itertools.count(1000).__next__
_MANIFEST = manifest("Reprobot", "https://bot.example.com", "", teams=True)


def timestamp(time=None):
    return f"{time or clock.now():%Y-%m-%dT%H:%M:%SZ}"


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Delivery:
    event: str
    payload: dict
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))


@dataclass
class App:
    """As `reprobot setup --org acme` creates it. `granted` is what its installations have accepted."""

    owner: dict = field(default_factory=lambda: {"login": "acme", "type": "Organization"})
    permissions: dict = field(default_factory=_MANIFEST["default_permissions"].copy)
    granted: dict = field(default_factory=_MANIFEST["default_permissions"].copy)
    events: list = field(default_factory=lambda: list(_MANIFEST["default_events"]))
    hook: dict = field(
        default_factory=lambda: _MANIFEST["hook_attributes"] | {"content_type": "json", "secret": "hook"}
    )
    suspended_at: str | None = None

    def may(self, method, path):
        """Whether its installations may make this request under `/repos/OWNER/NAME`."""
        needed = _PERMISSION_BY_PART.get([*path.split("/"), ""][4], "metadata")
        return self.granted.get(needed) in ({"read", "write"} if method == "GET" else {"write"})


class Repo:
    def __init__(self, github, full_name, *, labels=(), roles=None, files=None, private=False):
        self.github, self.full_name, self.private = github, full_name, private
        self.id, self.installation_id = new_id(), github.installation_id
        self.labels, self.roles = list(labels), dict(roles or {})
        self.branches = {"main": dict(files or {})}
        self.issues, self.old_names, self.pushed_at = {}, [], int(clock.now().timestamp())
        self.custom_roles = {}  # each name, to the role that it builds on
        self.hooks = []  # the repository's own webhooks, as GitHub lists them
        self.private_reporting, self.archived = True, False
        self.silently_dropped = set()  # said to be assignable, and then not assigned
        self.authors = {}  # of the commits to each path, newest first; None has no account
        self._numbers = itertools.count(1)

    def json(self):
        return {
            "id": self.id,
            "node_id": f"R_{self.id}",
            "name": self.full_name.split("/")[1],
            "full_name": self.full_name,
            "html_url": f"https://github.com/{self.full_name}",
            "private": self.private,
            "archived": self.archived,
            "default_branch": "main",
            "pushed_at": timestamp(datetime.fromtimestamp(self.pushed_at, UTC)),
            "has_issues": True,
            "open_issues_count": len(self.issues),
        }

    def emit(self, event, by, **payload):
        common = {"repository": self.json(), "sender": user(by), "installation": {"id": self.installation_id}}
        self.github.deliver(Delivery(event, common | payload))

    def role(self, login):
        role = self.roles.get(login, "none" if self.private else "read")
        return self.custom_roles.get(role, role)

    def permissions(self, login):
        rank = ROLES.index(self.role(login))
        flags = ("pull", "triage", "push", "maintain", "admin")
        return {flag: rank > place for place, flag in enumerate(flags)}

    def open_issue(self, title, body="", by="reporter", **more):
        number = next(self._numbers)
        issue = self.issues[number] = Issue(self, number, title, body, by, **more)
        issue.emit("opened", by)
        return issue

    def open_pull(self, title, files, by="contributor", **more):
        """A file is a path, or a pair of its old and new paths."""
        return self.open_issue(title, by=by, files=list(files), **more)

    def push(self, path, text, by="admin", branch="main"):
        self.branches.setdefault(branch, dict(self.branches["main"]))[path] = text
        self.pushed_at = max(self.pushed_at + 1, int(clock.now().timestamp()))
        in_seconds = self.json() | {"pushed_at": self.pushed_at}  # as only this event has it
        self.emit("push", by, ref=f"refs/heads/{branch}", repository=in_seconds)

    def rename(self, full_name):
        self.old_names.append(self.full_name)
        self.full_name = full_name


@dataclass(eq=False)
class Issue:
    repo: Repo
    number: int
    title: str
    body: str
    author: str
    files: list | None = None  # only a pull request has them
    commits: tuple = ()  # their messages
    sidebar: tuple = ()  # the issues that are linked there
    draft: bool = False
    base: str = "main"
    head: str = "main"
    state: str = "open"
    state_reason: str | None = None
    closed_at: str | None = None
    duplicate_of: "Issue | None" = None
    locked: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = None
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    reviewers: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    unlisted_comments: int = 0  # of blocked accounts
    events: list = field(default_factory=list)
    created_at: str = field(default_factory=timestamp)
    updated_at: str = field(default_factory=timestamp)

    @property
    def path(self):
        return f"/repos/{self.repo.full_name}/issues/{self.number}"

    @property
    def bot_comments(self):
        return [comment["body"] for comment in self.comments if comment["body"].startswith("<!-- reprobot:")]

    def json(self):
        return {
            "id": self.repo.id * 100_000 + self.number,
            "node_id": f"I_{self.repo.id}_{self.number}",
            "number": self.number,
            "title": self.title,
            "body": self.body or None,
            "user": user(self.author),
            "state": self.state,
            "state_reason": self.state_reason,
            "closed_at": self.closed_at,
            "locked": self.locked,
            "labels": [{"name": name} for name in self.labels],
            "assignees": [user(login) for login in self.assignees],
            "comments": len(self.comments) + self.unlisted_comments,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "html_url": f"https://github.com/{self.repo.full_name}/issues/{self.number}",
            "repository_url": f"{self.repo.github.url}/repos/{self.repo.full_name}",
        } | ({} if self.files is None else {"pull_request": {}, "draft": self.draft})

    def pull_json(self):
        only_an_issues = {"state_reason", "repository_url", "pull_request"}
        return {key: value for key, value in self.json().items() if key not in only_an_issues} | {
            "base": {"ref": self.base},
            "head": {"ref": self.head, "sha": self.head},
            "requested_reviewers": [user(login) for login in self.reviewers if "/" not in login],
            "requested_teams": [{"slug": team.split("/")[1]} for team in self.reviewers if "/" in team],
            "changed_files": len(self.files),
            "additions": 3 * len(self.files),
            "deletions": len(self.files),
        }

    def short_pull_json(self):
        counts = {"comments", "changed_files", "additions", "deletions"}
        return {key: value for key, value in self.pull_json().items() if key not in counts}

    def emit(self, action, by, **payload):
        self.updated_at = timestamp()
        if "comment" in payload:
            self.repo.emit("issue_comment", by, action=action, issue=self.json(), **payload)
        elif self.files is None:
            self.repo.emit("issues", by, action=action, issue=self.json(), **payload)
        else:
            self.repo.emit("pull_request", by, action=action, pull_request=self.pull_json(), **payload)

    def _record(self, event, by, **subject):
        entry = {"id": new_id(), "event": event, "actor": user(by), "created_at": timestamp()}
        self.events.append(entry | subject)
        self.emit(event, by, **subject)

    def edit(self, by=None, action="edited", **values):
        vars(self).update(values)
        self.emit(action, by or self.author)

    def close(self, by, reason="completed"):
        if self.state == "open":
            self.state, self.state_reason, self.closed_at = "closed", reason, timestamp()
            self._record("closed", by)

    def reopen(self, by):
        if self.state == "closed":
            self.state, self.state_reason, self.closed_at, self.duplicate_of = "open", "reopened", None, None
            self._record("reopened", by)

    def label(self, name, by):
        known = next((label for label in self.repo.labels if label.lower() == name.lower()), None)
        if known is None:
            self.repo.labels.append(known := name)
        if known not in self.labels:
            self.labels.append(known)
            self._record("labeled", by, label={"name": known})

    def unlabel(self, name, by):
        self.labels.remove(name)
        self._record("unlabeled", by, label={"name": name})

    def assign(self, login, by):
        if login not in self.assignees:
            self.assignees.append(login)
            self._record("assigned", by, assignee=user(login))

    def unassign(self, login, by):
        self.assignees.remove(login)
        self._record("unassigned", by, assignee=user(login))

    def request_review(self, name, by, event="review_requested"):
        (self.reviewers.append if event == "review_requested" else self.reviewers.remove)(name)
        team = {"requested_team": {"slug": name.split("/")[-1]}}
        self._record(event, by, **(team if "/" in name else {"requested_reviewer": user(name)}))

    def comment(self, body, by):
        now = timestamp()
        comment = {"id": new_id(), "user": user(by), "body": body, "created_at": now, "updated_at": now}
        self.comments.append(comment)
        self.emit("created", by, comment=dict(comment))
        return comment

    def edit_comment(self, comment, body, by):
        comment.update(body=body, updated_at=timestamp())
        self.emit("edited", by, comment=dict(comment))

    def delete_comment(self, comment, by):
        self.comments.remove(comment)
        self.emit("deleted", by, comment=comment)

    def transfer(self, repo, by):
        self.moved_to = repo.open_issue(self.title, self.body, self.author)
        self.moved_to.comments = list(self.comments)
        self.emit("transferred", by)
        return self.moved_to

    def can_be_assigned(self, login):
        spoke = {self.author, *(comment["user"]["login"] for comment in self.comments)}
        return login in spoke or self.repo.role(login) in CAN_BE_ASSIGNED
