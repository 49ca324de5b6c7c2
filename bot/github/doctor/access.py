"""Checks what an App or a token may do in a repository."""

from typing import Any

from bot.github.account import Account
from bot.github.doctor.finding import Finding
from bot.github.manifest import PERMISSIONS
from bot.github.repository import RepositoryReader
from bot.settings import Settings

_LEVELS = (None, "read", "write", "admin")


def how_to_reach(account: Account) -> str:
    if account.is_app:
        return "Check the name, and give the App this repository under Settings, GitHub Apps, Configure."
    return (
        "Check the name, and that the token was made for this repository and authorised for its organisation."
    )


def repository(reader: RepositoryReader) -> Finding:
    data = reader.data
    if data.archived:
        return Finding("repository", "failed", f"{data.full_name} is archived. Unarchive it in its settings.")
    if not data.has_issues:
        only = "so only pull requests are triaged. Switch them on in its settings."
        return Finding("repository", "note", f"{data.full_name} has issues switched off, {only}")
    return Finding("repository", "ok", f"{data.full_name} is {'private' if data.private else 'public'}.")


def of_app(app: dict[str, Any], installation: dict[str, Any]) -> Finding:
    """An installation keeps its old permissions until its owner accepts the App's new ones."""
    accept = f"accept the change at {installation['html_url']}"
    if lacking := _lacking(installation["permissions"]):
        grant = (
            "Grant them in the App's settings, and" if _lacking(app["permissions"]) else "The App has them:"
        )
        return Finding("permissions", "failed", f"The installation lacks {lacking}. {grant} {accept}")
    in_organisation = (installation["account"] or {}).get("type") == "Organization"
    if in_organisation and "members" not in installation["permissions"]:
        grant = f"Grant `members: read` in the App's settings, and {accept}"
        return Finding("permissions", "note", f"The App cannot ask a team for a review. {grant}")
    return Finding("permissions", "ok", "The installation has all that Reprobot needs.")


def transfers(installation: dict[str, Any]) -> Finding:
    """A new App does not ask for the right to change code, which nothing else needs."""
    if installation["permissions"].get("contents") == "write":
        return Finding("transfers", "ok", "The installation can move issues.")
    grant = "To use it, grant `contents: write`, which also lets the App change code."
    return Finding("transfers", "note", f"GitHub will refuse `/transfer`. {grant}")


def _lacking(granted: dict[str, str]) -> str:
    return ", ".join(
        f"`{name}: {level}`"
        for name, level in PERMISSIONS.items()
        if _LEVELS.index(granted.get(name)) < _LEVELS.index(level)
    )


def of_token(reader: RepositoryReader, login: str) -> Finding:
    """GitHub tells the role of a token's owner, and not what the token itself was granted."""
    unseen = "Only a write would show whether the token has `issues: write` and `pull_requests: write`."
    if login.endswith("[bot]"):
        return Finding("permissions", "note", unseen)
    if not reader.client.get(reader.path).get("permissions", {}).get("push"):
        mend = "Give that account the write role. A sweep without --apply works as it is."
        return Finding("permissions", "failed", f"{login} has no push access here. {mend}")
    return Finding("permissions", "note", f"{login} has push access. {unseen}")


def owners(account: Account, app: dict[str, Any], reader: RepositoryReader, settings: Settings) -> Finding:
    """Checks whose repositories the App serves, and so who can run scripts here and sign in."""
    if not settings.allows(reader.data.full_name):
        mend = f"Add {reader.data.full_name.partition('/')[0]} to REPROBOT_ALLOWED_OWNERS."
        return Finding("owners", "failed", f"This repository's events are ignored. {mend}")
    if settings.allowed_owners:
        return Finding(
            "owners", "ok", f"Only repositories of {', '.join(settings.allowed_owners)} are served."
        )
    owner = app["owner"].get("login")
    installed = {(one["account"] or {}).get("login") for one in account.as_app().pages("/app/installations")}
    if owner and (others := sorted(filter(None, installed - {owner}))):
        risk = "Whoever installs it runs scripts on your workers. Name your own in REPROBOT_ALLOWED_OWNERS."
        return Finding(
            "owners", "note", f"The App is public, and installed by {', '.join(others[:10])}. {risk}"
        )
    if app["owner"].get("type") == "User":
        mend = "For others, set REPROBOT_ALLOWED_OWNERS and make it public in its advanced settings."
        return Finding("owners", "note", f"While the App is private, only {owner} can sign in. {mend}")
    return Finding("owners", "ok", "Only the App's owner has installed it.")
