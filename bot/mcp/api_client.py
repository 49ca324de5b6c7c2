"""Calls the JSON API: a service's, or the same routes in this process over the local database."""

import secrets
from functools import cached_property
from typing import Any

import httpx
from pydantic import SecretStr

from bot.connection import route_to
from bot.errors import InputError, ReprobotError
from bot.jobs.context import open_context
from bot.settings import Settings
from bot.web.app import create_app

_TIMEOUT_SECONDS = 30


class NotFound(InputError):
    pass


class ApiClient:
    def __init__(self, settings: Settings, url: str | None) -> None:
        if url and not url.lower().startswith(("http://", "https://")):
            raise InputError(f"The service's address must begin with http:// or https://, unlike {url!r}.")
        if url and settings.api_token is None:
            raise InputError("Set REPROBOT_API_TOKEN to the service's API token.")
        self.url, self._settings = url, settings

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        """Made on first use, so that running a script alone opens no database."""
        token = self._settings.api_token
        transport: httpx.AsyncBaseTransport
        if self.url is None or token is None:
            token = SecretStr(secrets.token_urlsafe())
            context = open_context(self._settings.model_copy(update={"api_token": token}), dry_run=True)
            transport = httpx.ASGITransport(create_app(context, secrets.token_urlsafe()))
        else:
            transport = httpx.AsyncHTTPTransport(**route_to(httpx.URL(self.url)))
        return httpx.AsyncClient(
            base_url=f"{(self.url or 'http://in-process').rstrip('/')}/api",
            headers={"Authorization": f"Bearer {token.get_secret_value()}"},
            transport=transport,
            timeout=_TIMEOUT_SECONDS,
        )

    async def call(self, method: str, path: str, **options: Any) -> Any:
        """Returns the answer's JSON. Raises `ReprobotError`, with the service's own words if it refused."""
        try:
            answer = await self._http.request(method, path, **options)
            content = answer.json()
        except httpx.HTTPError as error:
            raise ReprobotError(f"The service at {self.url} does not answer: {error!r}") from None
        except ValueError:
            raise ReprobotError(f"{self.url} answered {answer.status_code}, and not with JSON.") from None
        if not answer.is_success:
            raise (NotFound if answer.status_code == 404 else ReprobotError)(content.get("detail", ""))
        return content
