"""What routes ask FastAPI for."""

import hmac
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Request

from bot.jobs.context import Context
from bot.store import issues, runs, sign_ins
from bot.store.database import Session
from bot.store.tables import IssueRow, RepositoryRow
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


async def require_api_token(request: Request, context: AppContext) -> None:
    if not has_api_token(request, context):
        raise HTTPException(
            401, "Send `Authorization: Bearer` and the API token.", {"WWW-Authenticate": "Bearer"}
        )


def _identify(request: Request, context: Context, afresh: Callable[[RepositoryRow], bool]) -> Viewer:
    login = None
    if not has_api_token(request, context):
        with context.database.reading() as session:
            signed_in = sign_ins.find(session, cookies.read(request, cookies.SESSION))
        if signed_in is None:
            raise HTTPException(
                401,
                "Sign in, or send `Authorization: Bearer` and the API token.",
                {"WWW-Authenticate": "Bearer"},
            )
        login = signed_in.login
    viewer = request.state.viewer = viewer_of(context, login, afresh)
    return viewer


def _looking(request: Request, context: AppContext) -> Viewer:
    return _identify(request, context, lambda _: False)


def require_own_form(request: Request, context: Context, token: str) -> None:
    """No browser adds the API token by itself, so a request that has it is not forged."""
    if has_api_token(request, context):
        return
    from_here = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (from_here and hmac.compare_digest(token.encode(), cookies.form_token(request).encode())):
        raise HTTPException(403, "That form is from another site or an earlier sign-in. Reload the page.")


def _acting(request: Request, context: AppContext, token: Annotated[str, Form()] = "") -> Viewer:
    if is_signed_in(request, context):  # or else the cause is that the session has ended
        require_own_form(request, context, token)
    return _identify_afresh(request, context)


def is_signed_in(request: Request, context: Context) -> bool:
    with context.database.reading() as session:
        return sign_ins.find(session, cookies.read(request, cookies.SESSION)) is not None


def _calling(request: Request, context: AppContext) -> Viewer:
    """For an API call that changes something. A browser sends JSON to another site only if that site agrees."""
    viewer = _identify_afresh(request, context)
    from_here = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    if not (has_api_token(request, context) or (from_here and is_json)):
        raise HTTPException(403, "With a session, send `Content-Type: application/json` from this site.")
    return viewer


def _identify_afresh(request: Request, context: Context) -> Viewer:
    """Asks GitHub again about the repository that the path names, or about all if it names none."""
    path = request.path_params
    name = f"{path['owner']}/{path['repo']}".lower() if "repo" in path else None
    return _identify(request, context, lambda repository: name in {None, repository.full_name.lower()})


Looking = Annotated[Viewer, Depends(_looking)]
Acting = Annotated[Viewer, Depends(_acting)]
Calling = Annotated[Viewer, Depends(_calling)]


def is_visible(session: Session, viewer: Viewer, issue: IssueRow) -> bool:
    # A run may have found memory corruption a moment before the Plan takes it in.
    is_security = issue.security or runs.found_corruption(session, issue.id)
    return issue.plan is not None and viewer.scope.allows(issue.repository_id, is_security)


def visible_issue(session: Session, viewer: Viewer, owner: str, repo: str, number: int) -> IssueRow:
    """One that is hidden gets the same answer as one that is not there."""
    issue = issues.by_name(session, f"{owner}/{repo}", number)
    if issue is not None and is_visible(session, viewer, issue):
        return issue
    raise HTTPException(404, "No such issue has been triaged, or your role does not let you see it.")


def issue_to_act_on(
    context: Context, viewer: Viewer, owner: str, repo: str, number: int, role: Role = MAINTAINER
) -> IssueRow:
    with context.database.reading() as session:
        issue = visible_issue(session, viewer, owner, repo, number)
    if not viewer.has(role, issue.repository_id):
        raise HTTPException(403, f"That needs the {role} role in this repository, or a higher one.")
    return issue
