"""Our cookies: out of scripts' reach, and over HTTPS bound to this very host."""

import hmac

from fastapi import Request, Response

SESSION = "reprobot_session"
SIGNING_IN = "reprobot_signing_in"
WANTED = "reprobot_wanted"  # the page that led to signing in


def _is_secure(request: Request) -> bool:
    public_url = request.app.state.context.settings.public_url or ""
    return request.url.scheme == "https" or public_url.lower().startswith("https:")


def _named(request: Request, name: str) -> str:
    return f"__Host-{name}" if _is_secure(request) else name


def read(request: Request, name: str) -> str:
    return request.cookies.get(_named(request, name), "")


def write(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    response.set_cookie(
        _named(request, name), value, seconds, secure=_is_secure(request), httponly=True, samesite="lax"
    )


def form_token(request: Request) -> str:
    """Proves that a form came from a page of this session, and says nothing of the session's secret."""
    return hmac.new(read(request, SESSION).encode(), b"form", "sha256").hexdigest()
