"""Learns who someone is from GitHub's web flow. Their token is used once, and never stored."""

import base64
import hashlib
from urllib.parse import urlencode

import httpx

from bot.connection import http_client
from bot.deadline import within
from bot.github.client import Client
from bot.github.faults import Refused, Unavailable
from bot.github.transport import Transport
from bot.settings import Settings


def authorization_url(settings: Settings, redirect_uri: str, state: str, verifier: str) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")  # RFC 7636
    query = {
        "response_type": "code",
        "client_id": settings.client_id,
        "redirect_uri": redirect_uri,
        "state": state,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
    }
    return f"{settings.github_site}/login/oauth/authorize?{urlencode(query)}"


def login_for(settings: Settings, transport: Transport, redirect_uri: str, code: str, verifier: str) -> str:
    form = {
        "client_id": settings.client_id,
        "client_secret": settings.client_secret and settings.client_secret.get_secret_value(),
        "redirect_uri": redirect_uri,
        "code": code,
        "code_verifier": verifier,
    }

    def exchange() -> httpx.Response:
        with http_client(settings.github_timeout) as http:
            address = f"{settings.github_site}/login/oauth/access_token"
            return http.post(address, data=form, headers={"Accept": "application/json"})

    try:
        granted = within(settings.github_timeout, exchange).raise_for_status().json()
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise Unavailable(f"GitHub did not complete the sign-in: it answered {status}. Try again.") from None
    except (httpx.HTTPError, TimeoutError, ValueError):
        raise Unavailable("GitHub did not complete the sign-in: no usable answer came. Try again.") from None
    if "access_token" not in granted:  # a failed exchange answers 200 too
        raise Refused(f"GitHub refused the sign-in: {granted.get('error', 'no reason given')}.")
    return str(Client(transport, lambda renew: granted["access_token"]).get("/user")["login"])
