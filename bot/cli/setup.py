"""`reprobot setup`: create the GitHub App in a browser, and save its secrets."""

import ipaddress
import re
import secrets
import shlex
import threading
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer
from dotenv import dotenv_values, set_key

from bot.cli._options import flag
from bot.cli._output import out
from bot.errors import InputError, ReprobotError
from bot.github import manifest
from bot.settings import Settings, load_settings
from bot.web.app_creation import CreationServer

_FLOW_SECONDS = 3600  # GitHub's own limit
_HOST_NAME = re.compile(r"(?:[^\W_](?:[\w-]*[^\W_])?\.)+[^\W\d_][\w-]*\.?")


def command(
    url: Annotated[
        str, typer.Option(prompt="The service's public URL", help="Where GitHub will reach the service.")
    ],
    org: Annotated[str | None, typer.Option(help="The organisation that owns the App, if not you.")] = None,
    name: Annotated[str, typer.Option(help="The App's name. GitHub lets you change it.")] = "Reprobot",
    public: Annotated[
        bool, flag("--public", "Let maintainers outside the App's organisation sign in too.")
    ] = False,
    env_file: Annotated[Path, typer.Option(help="Where to save the secrets.")] = Path(".env"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="The local port, if you must forward it.")] = 0,
) -> None:
    """Create the GitHub App in your browser, and save its secrets."""
    settings, public_url = load_settings(Settings), _public(url)
    known = _prepare(env_file)
    own_secret = secrets.token_urlsafe(32)  # for an App that GitHub gives no webhook secret

    def describe(redirect_url: str) -> object:
        return manifest.manifest(name, public_url, redirect_url, teams=bool(org), public=public)

    def redeem_and_save(code: str) -> manifest.NewApp:
        app = manifest.redeem(settings, code)
        values = {
            "PUBLIC_URL": public_url,
            "GITHUB_URL": settings.github_url,
            "APP_ID": str(app.id),
            "PRIVATE_KEY": "\\n".join(app.pem.splitlines()),
            "WEBHOOK_SECRET": app.webhook_secret or own_secret,
            "CLIENT_ID": app.client_id,
            "CLIENT_SECRET": app.client_secret,
            "API_TOKEN": known.get("REPROBOT_API_TOKEN") or secrets.token_urlsafe(32),
        }
        if public:  # anyone can install such an App
            values["ALLOWED_OWNERS"] = known.get("REPROBOT_ALLOWED_OWNERS") or app.owner or org or ""
        for key, value in values.items():
            set_key(env_file, f"REPROBOT_{key}", value, quote_mode="never")  # `docker run` would keep quotes
        return app

    try:
        server = CreationServer(port, manifest.creation_page(settings, org), describe, redeem_and_save)
    except OSError as error:
        raise ReprobotError(f"Cannot listen on port {port}: {error.strerror}.") from None
    out.print(f"Open this link in a browser where you are signed in to GitHub:\n\n  {server.link}\n")
    with server:
        serving = threading.Thread(target=server.serve_forever, daemon=True)
        serving.start()
        serving.join(_FLOW_SECONDS)
    if server.app is None:
        raise ReprobotError("No App was created within an hour. Run `reprobot setup` again.")
    out.print(f"Saved the App's secrets in {env_file}, which only you can read.")
    if not server.app.webhook_secret:
        try:
            manifest.set_webhook_secret(settings, server.app, own_secret)
        except ReprobotError as error:
            out.print(f"The App has no webhook secret yet. {error}")
            out.print(f"Copy REPROBOT_WEBHOOK_SECRET from {env_file} into the App's settings on GitHub.")
    if not public:
        who = f"members of {org}" if org else "you"
        out.print(f"The App is private, so only {who} can sign in to the dashboard with GitHub.")
    out.print(f"Install it on your repositories: {server.app.html_url}/installations/new")
    reading = "" if env_file == Path(".env") else f"REPROBOT_ENV_FILE={shlex.quote(str(env_file))} "
    out.print(f"Then start with `{reading}reprobot serve --dry-run`, to see what it would do.")
    out.print(f"`{reading}reprobot doctor --repo OWNER/REPO` checks that all is connected.")


def _public(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
    except ValueError as error:
        raise InputError(f"{url!r} is not a URL: {error}.") from None
    try:
        is_host, is_local = True, ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_host, is_local = bool(_HOST_NAME.fullmatch(host)), host.rpartition(".")[2] == "localhost"
    if is_local:
        raise InputError("GitHub cannot send webhooks to localhost. Give a public address, or a tunnel's.")
    has_more = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    if parts.scheme not in {"http", "https"} or not is_host or port == 0 or has_more:
        raise InputError(f"{url!r} is not a site's address. Write it like https://reprobot.example.com.")
    return f"{parts.scheme}://{parts.netloc}"


def _prepare(env_file: Path) -> dict[str, str | None]:
    """GitHub gives the secrets only once, so make sure beforehand that they can be saved."""
    try:
        env_file.touch(mode=0o600)
        known = {key.upper(): value for key, value in dotenv_values(env_file, encoding="utf-8-sig").items()}
        if known.get("REPROBOT_APP_ID"):
            raise InputError(
                f"{env_file} already holds an App. Move it away, or name another with --env-file."
            )
        env_file.chmod(0o600)
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot keep secrets in {env_file}: {error}") from None
    return known
