"""What routes ask FastAPI for."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Request

from bot.jobs.context import Context
from bot.store import issues, runs, sign_ins
from bot.store.database import Session
from bot.store.sign_ins import SessionRow
from bot.store.tables import IssueRow
from bot.triage.commands.requests import MAINTAINER
from bot.triage.facts import Role
from bot.web import cookies
from bot.web.viewer import Viewer, viewer_of


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]


def has_api_token(request: Request, context: Context) -> bool:
    token = context.settings.api_token
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return (
        token is not None
        and scheme.lower() == "bearer"
        and hmac.compare_digest(given.strip().encode(), token.get_secret_value().encode())
    )


def _unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def require_api_token(request: Request, context: AppContext) -> None:
    if not has_api_token(request, context):
        raise _unauthorised("Send `Authorization: Bearer` and the API token.")


def signed_in(request: Request, context: Context) -> SessionRow | None:
    with context.database.reading() as session:
        return sign_ins.find(session, cookies.read(request, cookies.SESSION))


def _identify(request: Request, context: Context, *, afresh: bool) -> Viewer:
    """With `afresh`, asks GitHub again about the repository that the path names, or about all if it names none."""
    login, path = None, request.path_params
    if not has_api_token(request, context):
        if (found := signed_in(request, context)) is None:
            raise _unauthorised("Sign in, or send `Authorization: Bearer` and the API token.")
        login = found.login
    name = f"{path['owner']}/{path['repo']}".lower() if "repo" in path else None
    viewer = viewer_of(context, login, lambda one: afresh and name in {None, one.full_name.lower()})
    request.state.viewer = viewer
    return viewer


def _is_from_here(request: Request) -> bool:
    return request.headers.get("sec-fetch-site", "same-origin") == "same-origin"


def require_own_form(request: Request, context: Context, token: str) -> None:
    """No browser adds the API token by itself, so a request that has it is not forged."""
    has_form_token = hmac.compare_digest(token.encode(), cookies.form_token(request).encode())
    if not (has_api_token(request, context) or (_is_from_here(request) and has_form_token)):
        raise HTTPException(403, "That form is from another site or an earlier sign-in. Reload the page.")


def _looking(request: Request, context: AppContext) -> Viewer:
    return _identify(request, context, afresh=False)


def _acting(request: Request, context: AppContext, token: Annotated[str, Form()] = "") -> Viewer:
    if signed_in(request, context):  # or else the cause is that the session has ended
        require_own_form(request, context, token)
    return _identify(request, context, afresh=True)


def _calling(request: Request, context: AppContext) -> Viewer:
    """For an API call that changes something. A browser sends JSON to another site only if that site agrees."""
    viewer = _identify(request, context, afresh=True)
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    if not (has_api_token(request, context) or (_is_from_here(request) and is_json)):
        raise HTTPException(403, "With a session, send `Content-Type: application/json` from this site.")
    return viewer


Looking = Annotated[Viewer, Depends(_looking)]
Acting = Annotated[Viewer, Depends(_acting)]
Calling = Annotated[Viewer, Depends(_calling)]


def is_visible(session: Session, viewer: Viewer, issue: IssueRow) -> bool:
    # A run may have found memory corruption a moment before the Plan takes it in.
    is_security = issue.security or runs.found_corruption(session, issue.id)
    return issue.plan is not None and viewer.scope.allows(issue.repository_id, is_security)


@dataclass(frozen=True)
class _IssueInPath:
    """The issue that a route's path names."""

    context: AppContext
    owner: str
    repo: str
    number: int

    def seen_by(self, viewer: Viewer) -> IssueRow:
        """One that is hidden gets the same answer as one that is not there."""
        with self.context.database.reading() as session:
            issue = issues.by_name(session, f"{self.owner}/{self.repo}", self.number)
            if issue is not None and is_visible(session, viewer, issue):
                return issue
        raise HTTPException(404, "No such issue has been triaged, or your role does not let you see it.")

    def acted_on_by(self, viewer: Viewer, role: Role = MAINTAINER) -> IssueRow:
        issue = self.seen_by(viewer)
        if not viewer.has(role, issue.repository_id):
            raise HTTPException(403, f"That needs the {role} role in this repository, or a higher one.")
        return issue


IssueInPath = Annotated[_IssueInPath, Depends()]
