"""Signing in, through GitHub or by a one-time link, and signing out."""

import hmac
import re
import secrets
from typing import Annotated
from urllib.parse import parse_qsl, quote, unquote, urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from bot.github import oauth
from bot.github.faults import GitHubFault
from bot.github.manifest import CALLBACK_PATH
from bot.jobs.context import Context
from bot.logs import log
from bot.store import sign_ins
from bot.store.database import Database
from bot.web import cookies
from bot.web.dependencies import AppContext, require_own_form, signed_in
from bot.web.formats import address
from bot.web.rendering import render
from bot.web.viewer import viewer_of

router = APIRouter()

_SIGNING_IN_SECONDS = 600
_OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")  # browsers read a backslash as a slash, and drop tabs


def offers_github(context: Context) -> bool:
    """Roles are asked for with Reprobot's own credentials, so it needs those too."""
    return bool(context.account and context.settings.client_id and context.settings.client_secret)


def one_time_link(database: Database, site: str) -> str:
    with database.writing() as session:
        return f"{site.rstrip('/')}/auth/link?key={sign_ins.new_link(session)}"


def _own_path(wanted: str) -> str:
    return wanted if _OWN_PATH.fullmatch(wanted) else "/"


def _callback_url(request: Request, context: Context) -> str:
    return (context.settings.public_url or str(request.base_url)).rstrip("/") + CALLBACK_PATH


def _page(request: Request, context: Context, status: int, fault: str | None, wanted: str = "/") -> Response:
    github = offers_github(context) and address("/auth/github", next=_own_path(wanted))
    private_app = context.settings.app_id and not context.settings.allowed_owners
    return render(request, "sign_in.html", status, github=github, private_app=private_app, fault=fault)


def _admit(request: Request, context: Context, login: str | None, wanted: str) -> Response:
    with context.database.writing() as session:
        sign_ins.end(session, cookies.read(request, cookies.SESSION))
        secret = sign_ins.begin(session, login)
    log.info("signed in", extra={"login": login})
    response = RedirectResponse(_own_path(wanted), 303)
    cookies.write(request, response, cookies.SESSION, secret, sign_ins.SESSION_SECONDS)
    for spent in (cookies.SIGNING_IN, cookies.WANTED):
        cookies.write(request, response, spent, "", 0)
    return response


@router.get("/sign-in")
def sign_in(request: Request, context: AppContext, next: str = "/", lost: bool = False) -> Response:
    fault = "Your session had ended, so nothing was done. Sign in, and do it again." if lost else None
    response = _page(request, context, 200, fault, next)
    if next != "/":  # a one-time link cannot know it
        cookies.write(
            request, response, cookies.WANTED, quote(_own_path(next), safe=""), sign_ins.LINK_SECONDS
        )
    return response


@router.get("/auth/link")
def by_link(request: Request, context: AppContext, key: str = "") -> Response:
    with context.database.writing() as session:
        is_good = sign_ins.use_link(session, key)
    if is_good:
        return _admit(request, context, None, unquote(cookies.read(request, cookies.WANTED)))
    if signed_in(request, context):
        return RedirectResponse("/", 303)
    return _page(request, context, 403, "That link has been used, or is more than an hour old.")


@router.get("/auth/github")
def to_github(request: Request, context: AppContext, next: str = "/") -> Response:
    if not offers_github(context):
        return _page(request, context, 404, "Signing in with GitHub is not set up here.")
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    url = oauth.authorization_url(context.settings, _callback_url(request, context), state, verifier)
    response = RedirectResponse(url, 303)
    begun = urlencode({"state": state, "verifier": verifier, "next": _own_path(next)})
    cookies.write(request, response, cookies.SIGNING_IN, begun, _SIGNING_IN_SECONDS)
    return response


@router.get(CALLBACK_PATH)
def from_github(request: Request, context: AppContext, state: str = "", code: str = "") -> Response:
    begun = dict(parse_qsl(cookies.read(request, cookies.SIGNING_IN)))
    began_here = state and hmac.compare_digest(state.encode(), begun.get("state", "").encode())
    if not (began_here and context.account and offers_github(context)):
        return _page(request, context, 400, "That sign-in took too long, or began in another browser.")
    wanted = begun.get("next", "/")
    if not code:
        return _page(request, context, 403, "The sign-in was cancelled on GitHub.", wanted)
    callback, verifier = _callback_url(request, context), begun.get("verifier", "")
    try:
        login = oauth.login_for(context.settings, context.account.transport, callback, code, verifier)
    except GitHubFault as fault:
        return _page(request, context, 502, str(fault), wanted)
    viewer = viewer_of(context, login, signing_in=True)
    if viewer.repositories:
        return _admit(request, context, login, wanted)
    if viewer.unconfirmed:
        return _page(request, context, 502, "GitHub did not say what your roles are. Try again.", wanted)
    refusal = (
        f"{login} has no triage or higher role in a repository that Reprobot is installed in. "
        "A new role counts within five minutes."
    )
    return _page(request, context, 403, refusal, wanted)


@router.post("/sign-out")
def sign_out(request: Request, context: AppContext, token: Annotated[str, Form()] = "") -> Response:
    if not signed_in(request, context):  # another tab has done it
        return RedirectResponse("/sign-in", 303)
    require_own_form(request, context, token)
    with context.database.writing() as session:
        sign_ins.end(session, cookies.read(request, cookies.SESSION))
    response = RedirectResponse("/sign-in", 303)
    cookies.write(request, response, cookies.SESSION, "", 0)
    return response
