"""Checks that GitHub sends the events that Reprobot needs, and that the service takes them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from bot.checkup import Check
from bot.github.client import PAGE_SIZE, Client
from bot.github.faults import Refused
from bot.github.manifest import EVENTS
from bot.github.repository import RepositoryReader
from bot.settings import Settings

_FOUND_BY_CATCHING_UP = {"label", "repository"}
_ADVICE_BY_STATUS = {
    401: "The webhook's secret on GitHub is not the service's REPROBOT_WEBHOOK_SECRET. Make them the same.",
    404: "The webhook's URL must be the service's address, and end in /webhook.",
    413: "Let your proxy pass bodies of up to 25 MB.",
    503: "The service is down, or cannot write to its database. See its log and /readyz.",
}
_ADVICE = "Check that `reprobot serve` runs, and that GitHub can reach it at the webhook's URL."


def of_app(app: Client, installation: dict[str, Any], settings: Settings) -> Iterator[Check]:
    yield _events(installation["events"], "the App's settings")
    try:
        config = app.get("/app/hook/config")
    except Refused as refusal:
        yield Check("webhook", "failed", f"{refusal} Make the webhook active in the App's settings.")
    else:
        yield _config(config, settings, "the App's settings")
        yield _deliveries(app, "/app/hook/deliveries")


def of_repository(reader: RepositoryReader, settings: Settings) -> Iterator[Check]:
    """With a token the webhook is the repository's or its organisation's, and only `serve` needs one."""
    page = f"{reader.data.html_url}/settings/hooks"
    try:
        hooks = list(reader.client.pages(f"{reader.path}/hooks"))
    except Refused:
        yield Check("webhook", "note", f"Only an admin's token may see webhooks. Check them at {page}")
        return
    url = _own_url(settings)
    ours = [hook for hook in hooks if hook["config"].get("url", "").endswith(url or "/webhook")]
    if not ours:
        mend = f"Unless its organisation has one, `serve` needs one: add it at {page}"
        yield Check("webhook", "note", f"The repository has no webhook to {url or '/webhook'}. {mend}")
        return
    hook = max(ours, key=lambda hook: hook["active"])
    yield _events(hook["events"], page)
    if hook["active"]:
        yield _config(hook["config"], settings, page)
        yield _deliveries(reader.client, f"{reader.path}/hooks/{hook['id']}/deliveries")
    else:
        yield Check("webhook", "failed", f"The webhook is switched off. Make it active in {page}")


def _own_url(settings: Settings) -> str | None:
    return settings.public_url and f"{settings.public_url.rstrip('/')}/webhook"


def _events(subscribed: list[str], place: str) -> Check:
    lacking = [event for event in EVENTS if event not in subscribed and "*" not in subscribed]
    if lacking:
        told = f"GitHub does not send {', '.join(lacking)}. Subscribe in {place}"
        return Check("events", "note" if set(lacking) <= _FOUND_BY_CATCHING_UP else "failed", told)
    return Check("events", "ok", f"GitHub sends {', '.join(EVENTS)}.")


def _config(config: dict[str, Any], settings: Settings, place: str) -> Check:
    url, own_url = config.get("url", ""), _own_url(settings)
    if not url.endswith(own_url or "/webhook"):
        fault = (
            f"Events go to {url or 'no address'}. Change that to {own_url or 'PUBLIC_URL/webhook'} in {place}"
        )
    elif not config.get("secret"):
        fault = (
            f"The webhook has no secret, so all is refused. Enter REPROBOT_WEBHOOK_SECRET's value in {place}"
        )
    elif not settings.webhook_secret:
        return Check("webhook", "note", "`serve` needs the webhook's secret in REPROBOT_WEBHOOK_SECRET.")
    else:
        return Check("webhook", "ok", f"Signed events go to {url}")
    return Check("webhook", "failed", fault)


def _deliveries(client: Client, path: str) -> Check:
    try:
        recent = list(islice(client.pages(path), PAGE_SIZE))  # newest first
    except Refused as refusal:
        return Check("deliveries", "note", f"They cannot be listed. {refusal}")
    if not recent:
        return Check("deliveries", "note", "There has been none lately. Edit an issue, and check again.")
    failed = [one for one in recent if not 200 <= (one["status_code"] or 0) < 300]
    if not failed:
        return Check("deliveries", "ok", f"The service took all of the last {len(recent)}.")
    last = failed[0]
    count = f"{len(failed)} of the last {len(recent)} failed, the latest at {last['delivered_at']}"
    told = f"{count}: {last['status']}."
    if last is recent[0]:
        return Check("deliveries", "failed", f"{told} {_ADVICE_BY_STATUS.get(last['status_code'], _ADVICE)}")
    return Check("deliveries", "note", f"{told} Later ones were taken, and the service catches up by itself.")
