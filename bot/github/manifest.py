"""GitHub's manifest flow, by which a person creates our App with two clicks."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from bot.github.client import Client
from bot.github.transport import Transport
from bot.settings import Settings

CALLBACK_PATH = "/auth/callback"  # GitHub compares it exactly, and every App that exists holds it
_PERMISSIONS = {"metadata": "read", "contents": "read", "issues": "write", "pull_requests": "write"}
_EVENTS = ("issues", "issue_comment", "pull_request", "push", "label", "repository")


@dataclass(frozen=True)
class NewApp:
    id: int
    html_url: str
    pem: str
    webhook_secret: str
    client_id: str
    client_secret: str


def manifest(name: str, public_url: str, redirect_url: str, *, teams: bool) -> dict[str, Any]:
    return {
        "name": name,
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": redirect_url,
        "callback_urls": [public_url + CALLBACK_PATH],
        "public": False,
        # Asking a team for a review needs the right to see that it exists.
        "default_permissions": _PERMISSIONS | ({"members": "read"} if teams else {}),
        "default_events": _EVENTS,
    }


def creation_page(settings: Settings, organisation: str | None) -> str:
    owner = f"/organizations/{quote(organisation, safe='')}" if organisation else ""
    return f"{settings.github_site}{owner}/settings/apps/new"


def redeem(settings: Settings, code: str) -> NewApp:
    """GitHub gives the App's secrets once, for this code."""
    anyone = Client(Transport(settings.github_url, settings.github_timeout), lambda renew: None)
    app = anyone.send("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    return NewApp(
        app["id"], app["html_url"], app["pem"], app["webhook_secret"], app["client_id"], app["client_secret"]
    )
