"""Reads what triage needs to know of a repository."""

import base64
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, get_args
from urllib.parse import quote

from pydantic import BaseModel

from bot import clock
from bot.github.cache import Cache
from bot.github.client import Client
from bot.github.faults import AccessLost, Missing, Refused
from bot.github.lookups import Lookups
from bot.github.shapes import RepositoryData, Time, User
from bot.logs import log
from bot.triage.facts import Repository, Role, at_least

_CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_CODEOWNERS_LIMIT = 3_000_000  # GitHub ignores a larger one
_FORMS_FOLDER = ".github/ISSUE_TEMPLATE"
_FORMS_LIMIT = 30
_RECENT_SECONDS, _RECENT_COMMITS = 2 * 365 * 86_400, 20
_MOST_COUNTED = 1000  # of someone's open issues; each hundred costs a request
_ROLES: dict[str, Role] = {role: role for role in get_args(Role)} | {"push": "write", "pull": "read"}


class RepositoryFiles(BaseModel):
    """What changes seldom, and so is stored between jobs."""

    pushed_at: Time | None = None
    default_branch: str | None = None
    archived: bool = False
    labels: tuple[str, ...] | None = None
    codeowners: str | None = None
    forms: tuple[str, ...] = ()
    private_reporting: bool | None = None


def role_of(client: Client, full_name: str, login: str) -> Role:
    """Someone's role, or "none" for a token that may never ask. Any other refusal says nothing of the role."""
    try:
        for _ in range(2):  # a 404 is rare, and a false one would refuse a maintainer
            with suppress(Missing):
                return read_role(client, full_name, login)
    except Refused as refusal:
        if refusal.status != 403 or "push access" not in str(refusal):
            raise
        unknown = (
            f"Nobody counts as a maintainer of {full_name}: only a token with push access may ask for roles."
        )
        log.warning(unknown, extra={"cause": str(refusal)})
    return "none"


def read_role(client: Client, full_name: str, login: str) -> Role:
    found = client.get(f"/repos/{full_name}/collaborators/{quote(login, safe='')}/permission")
    # A custom role's name says nothing, and `permission` calls triage "read". The flags tell what it builds on.
    flags = (found.get("user") or {}).get("permissions") or {}
    names = [found.get("role_name"), found.get("permission"), *(name for name, has in flags.items() if has)]
    return max((_ROLES.get(name, "none") for name in names), key=get_args(Role).index)


def _grants_nothing(role: Role) -> bool:
    return not at_least(role, "triage")


class RepositoryReader:
    """Lives for one job, so nobody is taken for a maintainer on an earlier job's word."""

    def __init__(self, client: Client, data: RepositoryData) -> None:
        self.client, self.data = client, data
        self.path = f"/repos/{data.full_name}"
        self.lookups = Lookups(Cache())

    @classmethod
    def find(cls, client: Client, full_name: str, github_id: int | None = None) -> "RepositoryReader":
        """Finds the present name, since a write to an old one does nothing and a name can be taken over."""
        for path in [f"/repos/{full_name}", *([f"/repositories/{github_id}"] if github_id else [])]:
            try:
                data = RepositoryData.model_validate(client.get(path))
            except Missing:
                continue
            if github_id in {None, data.id}:
                return cls(client, data)
        raise AccessLost(f"There is no repository {full_name}, or these credentials cannot see it.")

    def recall(self, number: int, occasion: str) -> None:
        """Goes on with the lookups of the issue's last triage, if that had the same occasion."""
        self.lookups = Lookups(self.client.threads, (self.data.id, number), occasion)

    def read_files(self) -> RepositoryFiles:
        return RepositoryFiles(
            pushed_at=self.data.pushed_at,
            default_branch=self.data.default_branch,
            archived=self.data.archived,
            labels=tuple(label["name"] for label in self.client.pages(f"{self.path}/labels")),
            codeowners=self.codeowners(),
            forms=self._forms(),
            private_reporting=self._private_reporting(),
        )

    def facts(self, files: RepositoryFiles) -> Repository:
        return Repository(
            full_name=self.data.full_name,
            url=self.data.html_url,
            private=self.data.private,
            labels=files.labels,
            codeowners=files.codeowners,
            forms=files.forms,
            private_reporting=files.private_reporting,
            role_of=cache(lambda login: self.lookups.get(self._role_of, login, _grants_nothing)),
            is_assignable=lambda login: self.lookups.get(self._is_assignable, login),
            has_issue=cache(self._has_issue),
            path_exists=cache(lambda path: self._contents(path) is not None),
            sibling=cache(self._sibling),
            recent_authors=lambda path: self.lookups.get(self._recent_authors, path),
        )

    def text(self, path: str, ref: str | None = None) -> str | None:
        found = self._contents(path, ref)
        if not isinstance(found, dict) or found.get("type", "file") != "file":
            return None
        if not found.get("content") and found.get("size"):  # above 1 MB only the blob has the bytes
            if found["size"] > _CODEOWNERS_LIMIT:
                return None
            found = self.client.get(f"{self.path}/git/blobs/{found['sha']}")
        return base64.b64decode(found.get("content", "")).decode("utf-8-sig", errors="replace")

    def codeowners(self, ref: str | None = None) -> str | None:
        texts = (self.text(path, ref) for path in _CODEOWNERS_PATHS)
        return next((text for text in texts if text is not None), None)

    def open_count(self, login: str) -> int:
        """Counts someone's open issues and pull requests. The list pages by cursor, and tells no total."""
        listed = self.client.pages(f"{self.path}/issues", state="open", assignee=login)
        try:
            return sum(1 for _ in islice(listed, _MOST_COUNTED))
        except Refused:  # 422 for a login that does not exist
            return 0

    def _role_of(self, login: str) -> Role:
        return role_of(self.client, self.data.full_name, login)

    def _sibling(self, full_name: str) -> Repository | None:
        try:
            data = self.find(self.client, full_name).data
        except Refused:
            return None
        role_there = cache(lambda login: role_of(self.client, data.full_name, login))
        return Repository(full_name=data.full_name, private=data.private, role_of=role_there)

    def _recent_authors(self, path: str) -> tuple[str, ...]:
        since = f"{clock.ago(_RECENT_SECONDS):%Y-%m-%d}T00:00:00Z"  # the same all day, for its ETag
        try:
            commits = self.client.get(
                f"{self.path}/commits", path=path, since=since, per_page=_RECENT_COMMITS
            )
        except Refused:  # 409 for an empty repository
            return ()
        authors = (User.model_validate(commit["author"]) for commit in commits if commit.get("author"))
        return tuple(author.login for author in authors if author.type == "User")

    def _contents(self, path: str, ref: str | None = None) -> Any:
        return self._get(f"contents/{quote(path.strip('/'))}", **({"ref": ref} if ref else {}))

    def _forms(self) -> tuple[str, ...]:
        entries = self._contents(_FORMS_FOLDER)
        paths = [
            entry["path"]
            for entry in (entries if isinstance(entries, list) else [])
            if entry["name"].lower().endswith((".yml", ".yaml")) and not entry["name"].startswith("config.")
        ]
        return tuple(filter(None, map(self.text, paths[:_FORMS_LIMIT])))

    def _private_reporting(self) -> bool | None:
        try:
            return bool(self.client.get(f"{self.path}/private-vulnerability-reporting")["enabled"])
        except Refused:
            return None

    def _is_assignable(self, login: str) -> bool:
        # A server without this API, such as an emulator, says 404 of everyone. The write's answer then decides.
        return self._get(f"assignees/{quote(login, safe='')}") is not None or self._get("assignees") is None

    def _has_issue(self, number: int) -> bool:
        found = self._get(f"issues/{number}")
        return found is not None and "pull_request" not in found

    def _get(self, path: str, /, **query: str) -> Any:
        """Reads a path below the repository's. Gives None if it is not there, and `{}` if it has no content."""
        try:
            content = self.client.get(f"{self.path}/{path}", **query)
        except Missing:
            return None
        return {} if content is None else content
