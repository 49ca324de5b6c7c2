"""Checks what an App or a token may do in a repository."""

from typing import Any

from bot.checkup import Check
from bot.github.account import Account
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


def repository(reader: RepositoryReader) -> Check:
    data = reader.data
    if data.archived:
        return Check("repository", "failed", f"{data.full_name} is archived. Unarchive it in its settings.")
    if not data.has_issues:
        only = "so only pull requests are triaged. Switch them on in its settings."
        return Check("repository", "note", f"{data.full_name} has issues switched off, {only}")
    return Check("repository", "ok", f"{data.full_name} is {'private' if data.private else 'public'}.")


def of_app(app: dict[str, Any], installation: dict[str, Any]) -> Check:
    """An installation keeps its old permissions until its owner accepts the App's new ones."""
    accept = f"accept the change at {installation['html_url']}"
    if lacking := _lacking(installation["permissions"]):
        grant = (
            "Grant them in the App's settings, and" if _lacking(app["permissions"]) else "The App has them:"
        )
        return Check("permissions", "failed", f"The installation lacks {lacking}. {grant} {accept}")
    in_organisation = (installation["account"] or {}).get("type") == "Organization"
    if in_organisation and "members" not in installation["permissions"]:
        grant = f"Grant `members: read` in the App's settings, and {accept}"
        return Check("permissions", "note", f"The App cannot ask a team for a review. {grant}")
    return Check("permissions", "ok", "The installation has all that Reprobot needs.")


def transfers(installation: dict[str, Any]) -> Check:
    """A new App does not ask for the right to change code, which nothing else needs."""
    if installation["permissions"].get("contents") == "write":
        return Check("transfers", "ok", "The installation can move issues.")
    grant = "To use it, grant `contents: write`, which also lets the App change code."
    return Check("transfers", "note", f"GitHub will refuse `/transfer`. {grant}")


def _lacking(granted: dict[str, str]) -> str:
    return ", ".join(
        f"`{name}: {level}`"
        for name, level in PERMISSIONS.items()
        if _LEVELS.index(granted.get(name)) < _LEVELS.index(level)
    )


def of_token(reader: RepositoryReader, login: str) -> Check:
    """GitHub tells the role of a token's owner, and not what the token itself was granted."""
    unseen = "Only a write would show whether the token has `issues: write` and `pull_requests: write`."
    if login.endswith("[bot]"):
        return Check("permissions", "note", unseen)
    if not reader.client.get(reader.path).get("permissions", {}).get("push"):
        mend = "Give that account the write role. A sweep without --apply works as it is."
        return Check("permissions", "failed", f"{login} has no push access here. {mend}")
    return Check("permissions", "note", f"{login} has push access. {unseen}")


def owners(account: Account, app: dict[str, Any], reader: RepositoryReader, settings: Settings) -> Check:
    """Checks whose repositories the App serves, and so who can run scripts here and sign in."""
    if not settings.allows(reader.data.full_name):
        mend = f"Add {reader.data.full_name.partition('/')[0]} to REPROBOT_ALLOWED_OWNERS."
        return Check("owners", "failed", f"This repository's events are ignored. {mend}")
    if settings.allowed_owners:
        return Check("owners", "ok", f"Only repositories of {', '.join(settings.allowed_owners)} are served.")
    owner = app["owner"].get("login")
    installed = {(one["account"] or {}).get("login") for one in account.as_app().pages("/app/installations")}
    if owner and (others := sorted(filter(None, installed - {owner}))):
        risk = "Whoever installs it runs scripts on your workers. Name your own in REPROBOT_ALLOWED_OWNERS."
        return Check(
            "owners", "note", f"The App is public, and installed by {', '.join(others[:10])}. {risk}"
        )
    if app["owner"].get("type") == "User":
        mend = "For others, set REPROBOT_ALLOWED_OWNERS and make it public in its advanced settings."
        return Check("owners", "note", f"While the App is private, only {owner} can sign in. {mend}")
    return Check("owners", "ok", "Only the App's owner has installed it.")
