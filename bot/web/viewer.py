"""Who is looking, and what their role in each repository lets them see and do."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

from fastapi import HTTPException

from bot import clock
from bot.errors import InputError
from bot.github.faults import AccessLost, GitHubFault
from bot.github.repository import RepositoryReader, role_of
from bot.jobs.context import Context
from bot.jobs.issue.repository_state import config_in_force, with_current_config
from bot.logs import log
from bot.store import sign_ins
from bot.store.dashboard.scope import Scope
from bot.store.repositories import listed
from bot.store.sign_ins import RoleRow
from bot.store.tables import RepositoryRow
from bot.triage.commands.requests import MAINTAINER
from bot.triage.facts import Role, at_least

OPERATOR = "the operator"  # no login has a space
RECHECK_SECONDS = 300  # after which GitHub is asked for a role again
RETRY_SECONDS = 30  # for a role that GitHub has not confirmed
TRUST_SECONDS = 900  # how long a role outlasts GitHub's silence

_asking = ThreadPoolExecutor(8, "roles")


@dataclass(frozen=True)
class Viewer:
    login: str | None  # None: the operator
    repositories: Sequence[RepositoryRow]  # those in which they may see anything
    roles: Mapping[int, RoleRow] = field(default_factory=dict)
    unconfirmed: bool = False  # GitHub has been silent so long that a role was set aside

    @property
    def name(self) -> str:
        return self.login or OPERATOR

    def role(self, repository_id: int) -> Role:
        if self.login is None:
            return "admin"
        return self.roles[repository_id].role if repository_id in self.roles else "none"

    def has(self, needed: Role, repository_id: int) -> bool:
        return at_least(self.role(repository_id), needed)

    def _with(self, needed: Role) -> frozenset[int]:
        return frozenset(one for one in self.roles if self.has(needed, one))

    @cached_property
    def scope(self) -> Scope:
        owned = {one for one in self._with("read") if self.roles[one].owns_security}
        # A name can pass from one repository to another, as in `issues.repository_by_name`.
        by_claim = sorted(self.repositories, key=lambda one: (one.active, one.id))
        names = {one.full_name.lower(): one.id for one in by_claim}
        return Scope(self._with(MAINTAINER), self._with("write") | owned, self.login is None, names)

    def scope_in(self, repo: str) -> Scope:
        """Narrows the scope to a page's `?repo=`, unless that is empty."""
        if not repo:
            return self.scope
        repository_id = self.scope.names.get(repo.strip().lower())
        if repository_id is None:
            raise HTTPException(404, "There is no such repository, or your role does not let you see it.")
        return self.scope.within(repository_id)

    @cached_property
    def operated(self) -> Scope:
        """Where they may see and retry jobs."""
        return Scope(self._with("write"), self._with("write"), everything=self.login is None)


def viewer_of(
    context: Context,
    login: str | None,
    afresh: Callable[[RepositoryRow], bool] = lambda _: False,
    *,
    signing_in: bool = False,
) -> Viewer:
    """`afresh` picks the repositories in which a role that was stored a moment ago will not do."""
    with context.database.reading() as session:
        repositories = listed(session, reachable_only=login is not None)
        if login is None:
            return Viewer(None, repositories)
        roles = sign_ins.roles_of(session, login)
    due = [one for one in repositories if afresh(one) or _is_due(roles.get(one.id), signing_in)]
    if due:
        answers = list(_asking.map(lambda repository: _ask(context, repository, login), due))
        with context.database.writing() as session:
            for repository, answer in zip(due, answers, strict=True):
                sign_ins.note_role(session, login, repository.id, answer)
            roles = sign_ins.roles_of(session, login)
    trusted = {
        one.id: roles[one.id] for one in repositories if roles[one.id].confirmed_at > clock.ago(TRUST_SECONDS)
    }
    scope = Viewer(login, (), trusted).scope
    seen = [one for one in repositories if one.id in scope.ordinary | scope.security]
    return Viewer(login, seen, trusted, unconfirmed=len(trusted) < len(repositories))


def _is_due(role: RoleRow | None, signing_in: bool) -> bool:
    if role is None:
        return True
    if role.confirmed_at <= clock.ago(TRUST_SECONDS):
        return signing_in or role.asked_at <= clock.ago(RETRY_SECONDS)
    return role.asked_at <= clock.ago(RECHECK_SECONDS)


def _ask(context: Context, repository: RepositoryRow, login: str) -> dict[str, object]:
    """What to store. Nothing, if GitHub gave no answer."""
    role: Role = "none"
    try:
        if context.account:
            repository = with_current_config(context, repository)
            # By its id too, since the stored name may by now be another repository's.
            client = context.account.client(repository.installation_id)
            reader = RepositoryReader.find(client, repository.full_name, repository.github_id)
            role = role_of(client, reader.data.full_name, login)
    except AccessLost:
        pass
    except GitHubFault as fault:
        log.warning("cannot check a role", extra={"repository": repository.full_name, "cause": str(fault)})
        return {}
    return {
        "role": role,
        "owns_security": _owns_security(context, repository, login),
        "confirmed_at": clock.now(),
    }


def _owns_security(context: Context, repository: RepositoryRow, login: str) -> bool:
    try:
        owners = config_in_force(context, repository).security_owners
    except InputError:  # the config names a runtime that the operator has since removed
        return False
    return login.lower() in {owner.lower() for owner in owners}
