"""Signing in to GitHub, as an App or with a token."""

import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot import clock
from bot.errors import InputError
from bot.github.cache import Cache
from bot.github.client import Client
from bot.github.faults import AccessLost, Missing, Refused
from bot.github.repository import RepositoryReader
from bot.github.transport import Transport
from bot.settings import Settings

_RENEW_EARLY_SECONDS = 300


def _app_signer(settings: Settings) -> Callable[[], str] | None:
    """Gives the function that makes the App's own short-lived tokens."""
    if settings.app_id is None and settings.private_key is None:
        return None
    if settings.app_id is None or settings.private_key is None:
        raise InputError("A GitHub App needs both REPROBOT_APP_ID and REPROBOT_PRIVATE_KEY.")
    key = settings.private_key.get_secret_value().replace("\\n", "\n")
    try:
        pem = key if "-----" in key else Path(key).expanduser().read_text()
        # Parsed once. PyJWT would check its primes for every request, at 50 times the cost of signing.
        sign = partial(_sign, settings.app_id, load_pem_private_key(pem.encode(), password=None))
        sign()
    except OSError as error:
        raise InputError(
            f"REPROBOT_PRIVATE_KEY is neither a PEM key nor a readable file: {error.strerror}."
        ) from None
    except Exception:  # PyJWT and cryptography each have errors of their own
        raise InputError("REPROBOT_PRIVATE_KEY is not an RSA private key in PEM form.") from None
    return sign


def _sign(app_id: int, key: Any) -> str:
    now = int(time.time())  # with room on both sides, for a clock that differs from GitHub's
    return jwt.encode({"iss": str(app_id), "iat": now - 60, "exp": now + 300}, key, "RS256")


class Account:
    """Our identity on GitHub. One is shared by all threads."""

    def __init__(self, settings: Settings) -> None:
        self.transport = Transport(settings.github_url, settings.github_timeout)
        self._app = _app_signer(settings)
        self._token = settings.github_token.get_secret_value().strip() if settings.github_token else None
        self._tokens: dict[int, tuple[str, datetime]] = {}
        self._minting = threading.Lock()
        self._answers, self._threads = Cache(), Cache()

    @property
    def is_app(self) -> bool:
        return self._app is not None

    @cached_property
    def login(self) -> str:
        if self.is_app:
            return f"{self.as_app().get('/app')['slug']}[bot]"
        client = self.client(None)
        try:
            return str(client.get("/user")["login"])
        except Refused as refusal:
            if refusal.status != 403:
                raise
        # An installation's token, such as a workflow's, belongs to no user. Only GraphQL names its App.
        login = client.graphql("query { viewer { login } }")["viewer"]["login"]
        return f"{login.removesuffix('[bot]')}[bot]"

    def as_app(self) -> Client:
        return Client(self.transport, lambda renew: self._app() if self._app else None)

    def client(self, installation_id: int | None) -> Client:
        def token(renew: bool) -> str | None:
            if self.is_app and installation_id is not None:
                return self._installation_token(installation_id, renew)
            return self._token

        caches = self._answers.of(installation_id), self._threads.of(installation_id)
        return Client(self.transport, token, *caches)

    def installation_of(self, full_name: str) -> int | None:
        if not self.is_app:
            return None
        try:
            return int(self.as_app().get(f"/repos/{full_name}/installation")["id"])
        except Missing:
            raise AccessLost(f"The App is not installed on {full_name}.") from None

    def repository(self, full_name: str) -> RepositoryReader:
        """Finds a repository of which only the name is known."""
        return RepositoryReader.find(self.client(self.installation_of(full_name)), full_name)

    def budget_name(self, installation_id: int | None) -> str:
        return f"installation {installation_id}" if self.is_app else "token"

    def _installation_token(self, installation_id: int, renew: bool) -> str:
        with self._minting:
            known = self._tokens.get(installation_id)
            if renew or known is None or known[1] < clock.after(_RENEW_EARLY_SECONDS):
                known = self._tokens[installation_id] = self._mint(installation_id)
            return known[0]

    def _mint(self, installation_id: int) -> tuple[str, datetime]:
        try:
            # Naming no permissions asks for all that the installation has.
            minted = self.as_app().send("POST", f"/app/installations/{installation_id}/access_tokens", {})
        except Refused as refusal:
            if refusal.status in {403, 404}:
                raise AccessLost(f"Installation {installation_id} is removed or suspended.") from None
            raise
        return minted["token"], datetime.fromisoformat(minted["expires_at"])
