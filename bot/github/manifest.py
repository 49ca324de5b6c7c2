"""GitHub's manifest flow, by which a person creates our App with two clicks."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import SecretStr

from bot.github.account import Account
from bot.github.client import Client
from bot.github.transport import Transport
from bot.settings import Settings

CALLBACK_PATH = "/auth/callback"  # GitHub compares it exactly, and every App that exists holds it
PERMISSIONS = {"metadata": "read", "contents": "read", "issues": "write", "pull_requests": "write"}
EVENTS = ("issues", "issue_comment", "pull_request", "push", "label", "repository")


@dataclass(frozen=True)
class NewApp:
    id: int
    html_url: str
    pem: str
    webhook_secret: str | None
    client_id: str
    client_secret: str
    owner: str | None = None


def manifest(
    name: str, public_url: str, redirect_url: str, *, teams: bool, public: bool = False
) -> dict[str, Any]:
    return {
        "name": name,
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": redirect_url,
        "callback_urls": [public_url + CALLBACK_PATH],
        "public": public,
        # Asking a team for a review needs the right to see that it exists.
        "default_permissions": PERMISSIONS | ({"members": "read"} if teams else {}),
        "default_events": EVENTS,
    }


def creation_page(settings: Settings, organisation: str | None) -> str:
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{settings.github_site}{owner}/settings/apps/new"


def redeem(settings: Settings, code: str) -> NewApp:
    """GitHub gives the App's secrets once, for this code."""
    anyone = Client(Transport(settings.github_url, settings.github_timeout), lambda renew: None)
    app = anyone.send("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    given = ("id", "html_url", "pem", "webhook_secret", "client_id", "client_secret")
    return NewApp(**{key: app.get(key) for key in given}, owner=app.get("owner", {}).get("login"))


def set_webhook_secret(settings: Settings, app: NewApp, secret: str) -> None:
    signed_in = Account(settings.model_copy(update={"app_id": app.id, "private_key": SecretStr(app.pem)}))
    signed_in.as_app().send("PATCH", "/app/hook/config", {"secret": secret})
